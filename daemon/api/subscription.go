package api

import (
	"context"

	"github.com/coder/websocket"

	"delta/protocol"
)

// Streamer checks a subscription and says where it begins. Nothing that happens after it returns is missed. Its stream
// sends what follows, until ctx ends or notify fails.
type Streamer func(ctx context.Context, call *Call, sub protocol.Subscription) (started protocol.Subscribed, stream func(Notify) error, err error)

// Notify sends a notification, whose params are JSON.
type Notify func(method string, params []byte) error

func (ws *socket) subscribe(request rpcRequest) {
	ws.endSubscription()
	var sub protocol.Subscription
	if err := protocol.Unmarshal(request.Params, &sub); err != nil {
		ws.reply(ws.answer(request, err))
		return
	}
	ctx, cancel := context.WithCancel(ws.ctx)
	started, stream, err := ws.server.Streamer(ctx, &ws.caller, sub)
	if err != nil {
		cancel()
		ws.reply(ws.answer(request, err))
		return
	}
	ws.reply(ws.result(&ws.caller, request, started))
	ended := make(chan struct{})
	ws.unsubscribe = func() {
		cancel()
		<-ended
	}
	ws.workers.Go(func() {
		defer close(ended)
		err := stream(ws.notify)
		// A stream that cannot go on must not look idle. A revoked caller's connection is being closed already.
		if ctx.Err() == nil && protocol.CodeOf(err) != protocol.Unauthenticated {
			_ = ws.conn.Close(websocket.StatusTryAgainLater, "the event stream broke; subscribe again")
		}
	})
}

func (ws *socket) endSubscription() {
	if ws.unsubscribe != nil {
		ws.unsubscribe()
		ws.unsubscribe = nil
	}
}

func (ws *socket) notify(method string, params []byte) error {
	params, err := ws.caller.maskReply(params, nil)
	if err != nil {
		return err
	}
	message := make([]byte, 0, len(params)+64)
	message = append(message, `{"jsonrpc":"2.0","method":"`...)
	message = append(message, method...)
	message = append(message, `","params":`...)
	message = append(message, params...)
	message = append(message, '}')
	return ws.conn.Send(message)
}
