package api

import (
	"context"

	"github.com/coder/websocket"

	"delta/protocol"
)

// Streamer feeds a subscription.
type Streamer interface {
	// Start checks a subscription and says where it begins.
	Start(ctx context.Context, call *Call, sub protocol.Subscription) (protocol.Subscribed, error)
	// Stream sends what follows after, until ctx ends or notify fails. params is JSON.
	Stream(ctx context.Context, call *Call, sub protocol.Subscription, after int64, notify func(method string, params []byte) error) error
}

func (k *socket) subscribe(request rpcRequest) {
	k.endSubscription()
	var sub protocol.Subscription
	var started protocol.Subscribed
	err := protocol.Unmarshal(request.Params, &sub)
	if err == nil {
		started, err = k.server.Streamer.Start(k.ctx, &k.caller, sub)
	}
	if err != nil {
		k.reply(k.answer(request, err))
		return
	}
	k.reply(k.result(request, started))
	ctx, cancel := context.WithCancel(k.ctx)
	ended := make(chan struct{})
	k.unsubscribe = func() {
		cancel()
		<-ended
	}
	k.workers.Go(func() {
		defer close(ended)
		err := k.server.Streamer.Stream(ctx, &k.caller, sub, started.After, k.notify)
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
	return k.send(append(append(message, params...), '}'))
}
