package api

import (
	"bytes"
	"cmp"
	"context"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
)

// JSON-RPC's own error codes. Any other refusal has its HTTP status as its code.
const (
	rpcParseError     = -32700
	rpcInvalidRequest = -32600
	rpcUnknownMethod  = -32601
	rpcInvalidParams  = -32602

	maxRPCBatch    = 100
	maxUnsentBytes = 16 << 20
)

type rpcRequest struct {
	ID             jsontext.Value `json:"id"` // absent in a notification, which gets no answer
	Method         string         `json:"method"`
	IdempotencyKey string         `json:"idempotency_key"`
	Params         jsontext.Value `json:"params"`
}

// The id comes before the result, which the Go client relies on.
type rpcResponse struct {
	JSONRPC string             `json:"jsonrpc"`
	ID      jsontext.Value     `json:"id"`
	Result  any                `json:"result,omitzero"`
	Error   *protocol.RPCError `json:"error,omitzero"`
}

func refusalMessage(id jsontext.Value, code int, refusal *protocol.Error) []byte {
	message, _ := protocol.Marshal(rpcResponse{JSONRPC: "2.0", ID: id, // holds nothing that can fail to encode
		Error: &protocol.RPCError{Code: code, Message: refusal.Message, Data: refusal}})
	return message
}

// receive runs on the reader, so that a cancellation or a change of subscription keeps its place among the calls.
func (k *socket) receive(message []byte) {
	if jsontext.Value(message).Kind() == '[' {
		k.receiveBatch(message)
		return
	}
	var request rpcRequest
	if err := protocol.Unmarshal(message, &request); err != nil {
		k.refuseUnreadable(err)
		return
	}
	switch request.Method {
	case protocol.MethodCancel:
		k.reply(k.answer(request, k.cancel(request.Params)))
	case protocol.MethodSubscribe:
		k.subscribe(request)
	case protocol.MethodUnsubscribe:
		k.endSubscription()
		k.reply(k.answer(request, nil))
	default:
		ctx, done := k.track(request.ID)
		if !k.start(func() { k.deliver(k.call(ctx, request, done)) }) {
			done()
		}
	}
}

func (k *socket) receiveBatch(message []byte) {
	var requests []rpcRequest
	err := protocol.Unmarshal(message, &requests)
	if err == nil {
		err = protocol.CheckRange("the number of calls in a batch", len(requests), 1, maxRPCBatch)
	}
	if err != nil {
		k.refuseUnreadable(err)
		return
	}
	k.start(func() {
		answers, held := []byte{'['}, 0
		for _, request := range requests {
			if answer := k.call(k.ctx, request, func() {}); answer != nil {
				answers, held = append(append(answers, answer...), ','), held+len(answer)
			}
		}
		if held > 0 {
			k.reply(append(answers[:len(answers)-1], ']'))
			k.unsent.Add(-int64(held))
		}
	})
}

// deliver sends an answer that call returned.
func (k *socket) deliver(answer []byte) {
	k.reply(answer)
	k.unsent.Add(-int64(len(answer)))
}

// checkUnsent keeps a client that asks for much and reads little from filling the daemon's memory.
func (k *socket) checkUnsent() error {
	if k.unsent.Load() > maxUnsentBytes {
		return protocol.RateLimited.Errorf("more than %d bytes of answers are waiting on this connection; read them, or ask for less at once", maxUnsentBytes)
	}
	return nil
}

func (k *socket) refuseUnreadable(err error) {
	code := rpcInvalidRequest
	if protocol.CodeOf(err) == protocol.Malformed {
		code = rpcParseError
	}
	k.reply(refusalMessage(nil, code, k.server.Explain("reading a message", err)))
}

func (k *socket) reply(message []byte) {
	if message != nil {
		_ = k.conn.Send(message) // a failed write closes the connection, which the reader notices
	}
}

func (k *socket) track(id jsontext.Value) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancel(k.ctx)
	name := string(id)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.cancels[name] = cancel
	return ctx, func() {
		cancel()
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.cancels, name)
	}
}

func (k *socket) cancel(params jsontext.Value) error {
	var target rpcRequest
	err := protocol.Unmarshal(params, &target)
	k.mu.Lock()
	defer k.mu.Unlock()
	if cancel := k.cancels[string(target.ID)]; cancel != nil && err == nil {
		cancel()
	}
	return err
}

func (k *socket) call(ctx context.Context, request rpcRequest, done func()) (answer []byte) {
	defer func() {
		k.unsent.Add(int64(len(answer)))
		done()
	}()
	b := k.server.bindings[request.Method]
	switch {
	case request.Method == "":
		return refusalMessage(request.ID, rpcInvalidRequest, protocol.Invalid.Errorf("method is required"))
	case b == nil && request.ID == nil:
		return nil
	case b == nil:
		return refusalMessage(request.ID, rpcUnknownMethod, protocol.NotFound.Errorf("there is no operation %.80q", request.Method))
	}
	call := k.caller
	call.By, call.idempotencyKey = nil, request.IdempotencyKey
	out, refusal := k.server.dispatch(ctx, b, &call, func(in any) error {
		if call.idempotencyKey == "" && bytes.Contains(request.Params, []byte(`"idempotency_key"`)) {
			var inside struct {
				Key string `json:"idempotency_key"`
			}
			if err := protocol.Unmarshal(request.Params, &inside); err != nil {
				return err
			}
			call.idempotencyKey = inside.Key
		}
		return cmp.Or(k.checkUnsent(), protocol.Unmarshal(request.Params, in))
	})
	if refusal != nil {
		return k.answer(request, refusal)
	}
	if err := k.checkUnsent(); err != nil && !b.op.Writes() {
		return k.answer(request, err)
	}
	return k.result(request, out)
}

// answer reports a failure, or plain success.
func (k *socket) answer(request rpcRequest, err error) []byte {
	if err == nil || request.ID == nil {
		return k.result(request, protocol.Done)
	}
	refusal, known := err.(*protocol.Error) //nolint:errorlint // one that dispatch has explained must not be logged twice
	if !known {
		refusal = k.server.Explain(request.Method, err)
	}
	if refusal.Status == http.StatusBadRequest {
		return refusalMessage(request.ID, rpcInvalidParams, refusal)
	}
	return refusalMessage(request.ID, refusal.Status, refusal)
}

func (k *socket) result(request rpcRequest, out any) []byte {
	if request.ID == nil {
		return nil
	}
	message, err := k.caller.encode(&rpcResponse{JSONRPC: "2.0", ID: request.ID, Result: out})
	if err != nil {
		return k.answer(request, err)
	}
	return message
}
