package api

import (
	"bytes"
	"context"
	"net/http"
	"slices"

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
func (ws *socket) receive(message []byte) {
	if jsontext.Value(message).Kind() == '[' {
		ws.receiveBatch(message)
		return
	}
	var request rpcRequest
	if err := protocol.Unmarshal(message, &request); err != nil {
		ws.refuseUnreadable(err)
		return
	}
	switch request.Method {
	case protocol.MethodCancel:
		err := ws.cancel(request.Params)
		ws.reply(ws.answer(request, err))
	case protocol.MethodSubscribe:
		ws.subscribe(request)
	case protocol.MethodUnsubscribe:
		ws.endSubscription()
		ws.reply(ws.answer(request, nil))
	default:
		ctx, done := ws.track(request.ID)
		started := ws.start(func() {
			answer := ws.call(ctx, request)
			done()
			ws.deliver(answer)
		})
		if !started {
			done()
		}
	}
}

func (ws *socket) receiveBatch(message []byte) {
	var requests []rpcRequest
	if err := protocol.Unmarshal(message, &requests); err != nil {
		ws.refuseUnreadable(err)
		return
	}
	if err := protocol.CheckRange("the number of calls in a batch", len(requests), 1, maxRPCBatch); err != nil {
		ws.refuseUnreadable(err)
		return
	}
	ws.start(func() { ws.serveBatch(requests) })
}

func (ws *socket) serveBatch(requests []rpcRequest) {
	var answers [][]byte
	size := 0
	for _, request := range requests {
		answer := ws.call(ws.ctx, request)
		if answer != nil {
			answers = append(answers, answer)
			size += len(answer)
		}
	}
	if len(answers) == 0 {
		return
	}
	list := bytes.Join(answers, []byte(","))
	ws.reply(slices.Concat([]byte("["), list, []byte("]")))
	ws.unsent.Add(-int64(size))
}

// deliver sends an answer that call returned.
func (ws *socket) deliver(answer []byte) {
	ws.reply(answer)
	ws.unsent.Add(-int64(len(answer)))
}

// checkUnsent keeps a client that asks for much and reads little from filling the daemon's memory.
func (ws *socket) checkUnsent() error {
	if ws.unsent.Load() > maxUnsentBytes {
		return protocol.RateLimited.Errorf("more than %d bytes of answers are waiting on this connection; read them, or ask for less at once", maxUnsentBytes)
	}
	return nil
}

func (ws *socket) refuseUnreadable(err error) {
	code := rpcInvalidRequest
	if protocol.CodeOf(err) == protocol.Malformed {
		code = rpcParseError
	}
	ws.reply(refusalMessage(nil, code, ws.server.Explain("reading a message", err)))
}

func (ws *socket) reply(message []byte) {
	if message != nil {
		_ = ws.conn.Send(message) // a failed write closes the connection, which the reader notices
	}
}

func (ws *socket) track(id jsontext.Value) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancel(ws.ctx)
	name := string(id)
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.cancels[name] = cancel
	return ctx, func() {
		cancel()
		ws.mu.Lock()
		defer ws.mu.Unlock()
		delete(ws.cancels, name)
	}
}

func (ws *socket) cancel(params jsontext.Value) error {
	var target rpcRequest
	if err := protocol.Unmarshal(params, &target); err != nil {
		return err
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if cancel := ws.cancels[string(target.ID)]; cancel != nil {
		cancel()
	}
	return nil
}

// call returns the answer to a request, which counts as unsent until it has been delivered.
func (ws *socket) call(ctx context.Context, request rpcRequest) []byte {
	answer := ws.dispatch(ctx, request)
	ws.unsent.Add(int64(len(answer)))
	return answer
}

func (ws *socket) dispatch(ctx context.Context, request rpcRequest) []byte {
	b := ws.server.bindings[request.Method]
	switch {
	case request.Method == "":
		return refusalMessage(request.ID, rpcInvalidRequest, protocol.Invalid.Errorf("method is required"))
	case b == nil && request.ID == nil:
		return nil
	case b == nil:
		return refusalMessage(request.ID, rpcUnknownMethod, protocol.NotFound.Errorf("there is no operation %.80q", request.Method))
	}
	call := ws.caller
	call.By = nil
	call.idempotencyKey = request.IdempotencyKey
	out, refusal := ws.server.dispatch(ctx, b, &call, func(in any) error { return ws.decodeParams(&call, request.Params, in) })
	if refusal != nil {
		return ws.answer(request, refusal)
	}
	if err := ws.checkUnsent(); err != nil && !b.op.Writes() {
		return ws.answer(request, err)
	}
	return ws.result(&call, request, out)
}

func (ws *socket) decodeParams(call *Call, params jsontext.Value, in any) error {
	if err := ws.checkUnsent(); err != nil {
		return err
	}
	if err := call.Op.CheckSize(len(params)); err != nil {
		return err
	}
	if call.idempotencyKey == "" && bytes.Contains(params, []byte(`"idempotency_key"`)) {
		var inside struct {
			Key string `json:"idempotency_key"`
		}
		if err := protocol.Unmarshal(params, &inside); err != nil {
			return err
		}
		call.idempotencyKey = inside.Key
	}
	return protocol.Unmarshal(params, in)
}

// answer reports a failure, or plain success.
func (ws *socket) answer(request rpcRequest, err error) []byte {
	if err == nil || request.ID == nil {
		return ws.result(&ws.caller, request, protocol.Done)
	}
	refusal, known := err.(*protocol.Error) //nolint:errorlint // one that dispatch has explained must not be logged twice
	if !known {
		refusal = ws.server.Explain(request.Method, err)
	}
	if refusal.Status == http.StatusBadRequest {
		return refusalMessage(request.ID, rpcInvalidParams, refusal)
	}
	return refusalMessage(request.ID, refusal.Status, refusal)
}

func (ws *socket) result(call *Call, request rpcRequest, out any) []byte {
	if request.ID == nil {
		return nil
	}
	message, err := call.encode(&rpcResponse{JSONRPC: "2.0", ID: request.ID, Result: out})
	if err != nil {
		return ws.answer(request, err)
	}
	return message
}
