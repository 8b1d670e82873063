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

func (k *socket) subscribe(request rpcRequest) {
	k.endSubscription()
	var sub protocol.Subscription
	if err := protocol.Unmarshal(request.Params, &sub); err != nil {
		k.reply(k.answer(request, err))
		return
	}
	ctx, cancel := context.WithCancel(k.ctx)
	started, stream, err := k.server.Streamer(ctx, &k.caller, sub)
	if err != nil {
		cancel()
		k.reply(k.answer(request, err))
		return
	}
	k.reply(k.result(request, started))
	ended := make(chan struct{})
	k.unsubscribe = func() {
		cancel()
		<-ended
	}
	k.workers.Go(func() {
		defer close(ended)
		err := stream(k.notify)
		// A stream that cannot go on must not look idle. A revoked caller's connection is being closed already.
		if ctx.Err() == nil && protocol.CodeOf(err) != protocol.Unauthenticated {
			_ = k.conn.Close(websocket.StatusTryAgainLater, "the event stream broke; subscribe again")
		}
	})
}

func (k *socket) endSubscription() {
	if k.unsubscribe != nil {
		k.unsubscribe()
		k.unsubscribe = nil
	}
}

func (k *socket) notify(method string, params []byte) error {
	message := make([]byte, 0, len(params)+64)
	message = append(append(append(message, `{"jsonrpc":"2.0","method":"`...), method...), `","params":`...)
	return k.conn.Send(append(append(message, params...), '}'))
}
