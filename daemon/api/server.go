// Package api serves the operation catalogue, as REST and as JSON-RPC over a websocket.
//
// Both transports meet in one place, which authenticates, checks the role, validates and calls the one handler that
// was bound with [Read], [Write] or [Handle].
package api

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"delta/protocol"
	"delta/store"
)

// Server holds the handlers. Set its fields and bind every handler before it serves.
type Server struct {
	DB  *store.DB
	Log *slog.Logger
	// Streamer feeds websocket subscriptions.
	Streamer Streamer
	// Replay rebuilds the answer of a repeated write from the task that it referred to.
	Replay Replayer
	// Confine holds a run's command to its claim.
	Confine Confiner
	// ExpandTaskIDs finds the tasks that a caller named by the start of their id.
	ExpandTaskIDs TaskIDExpander
	// BehindProxy says that a proxy names each caller's address.
	BehindProxy bool

	bindings  map[string]*binding
	mux       *http.ServeMux
	routes    []string
	observers []Observer
	callers   callers

	stopping context.Context
	stop     context.CancelFunc
	sockets  sync.WaitGroup
}

// Observer is told of each call once it has been answered or refused. It must be quick.
type Observer func(call *Call, err error, took time.Duration)

type binding struct {
	op    *protocol.Spec
	input func() any
	exact []string // the members of its answer that are never masked
	run   func(ctx context.Context, call *Call) (any, error)
}

// Call is one request, with who made it.
type Call struct {
	Op    *protocol.Spec
	By    *store.Actor // nil where the operation is open to anyone
	Input any          // a pointer to the operation's input; nil if the call was refused before it was read
	// Local says that the call came over the unix socket.
	Local bool
	// Credential is the hash of the key or token that was presented.
	Credential string
	// Run is the claim that the key was narrowed to, if the caller is a run's command.
	Run *protocol.Fence

	server         *Server
	idempotencyKey string
	sparse         bool
	secret         string   // the key or token itself
	exact          []string // see [binding]
	remote         string   // see [Call.Origin]
	forwarded      []string
}

// encode gives an answer the form that the caller asked for, and may see.
func (c *Call) encode(out any) ([]byte, error) {
	marshal := protocol.Marshal
	if c.sparse {
		marshal = protocol.MarshalSparse
	}
	encoded, err := marshal(out)
	if err != nil {
		return nil, err
	}
	return c.maskReply(encoded, c.exact)
}

// New returns a server with no operations.
func New(db *store.DB, log *slog.Logger, limits Limits) *Server {
	s := &Server{DB: db, Log: log, bindings: map[string]*binding{}, mux: http.NewServeMux(), callers: callers{limits: limits}}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.mux.HandleFunc("/", s.serveUnknown)
	s.Mount("GET "+protocol.WebsocketPath, http.HandlerFunc(s.serveSocket))
	return s
}

// Observe adds an observer.
func (s *Server) Observe(observer Observer) { s.observers = append(s.observers, observer) }

// Unbound lists the operations in the catalogue that have no handler.
func (s *Server) Unbound() []string {
	var names []string
	for _, op := range protocol.Catalogue() {
		if s.bindings[op.Name] == nil {
			names = append(names, op.Name)
		}
	}
	return names
}

// Stop ends every wait and every websocket, and returns when the calls on those have been answered.
func (s *Server) Stop() {
	s.callers.mu.Lock()
	s.stop()
	s.callers.mu.Unlock()
	s.sockets.Wait()
}

// Handle binds an operation that does more than one read or one write, such as waiting. It writes with [Commit].
func Handle[In, Out any](s *Server, op protocol.Op[In, Out], handler func(context.Context, *Call, In) (Out, error)) {
	b := &binding{
		op:    op.Spec,
		input: func() any { return new(In) },
		exact: exactMembers(op.Out),
		run: func(ctx context.Context, call *Call) (any, error) {
			out, err := handler(ctx, call, *call.Input.(*In))
			return &out, err
		},
	}
	s.bindings[op.Name] = b
	s.route(b)
}

// Read binds an operation that reads one snapshot.
func Read[In, Out any](s *Server, op protocol.Op[In, Out], handler func(*store.Reader, *store.Actor, In) (Out, error)) {
	Handle(s, op, func(ctx context.Context, call *Call, in In) (Out, error) {
		return store.Reading(ctx, s.DB, func(r *store.Reader) (Out, error) { return handler(r, call.By, in) })
	})
}

// Write binds an operation that is one write. The rules of [store.DB.Write] apply to the handler.
func Write[In, Out any](s *Server, op protocol.Op[In, Out], handler func(*store.Tx, *store.Actor, In) (Out, error)) {
	Handle(s, op, func(ctx context.Context, call *Call, in In) (Out, error) {
		return Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (Out, error) { return handler(tx, by, in) })
	})
}

// dispatch is the path of every call. decode fills the input, and runs only for a caller that may make the call.
func (s *Server) dispatch(ctx context.Context, b *binding, call *Call, decode func(in any) error) (any, *protocol.Error) {
	call.Op = b.op
	call.exact = b.exact
	call.server = s
	began := time.Now()
	out, err := s.run(ctx, b, call, decode)
	for _, observe := range s.observers {
		observe(call, err, time.Since(began))
	}
	if err != nil {
		return nil, s.Explain(b.op.Name, err)
	}
	return out, nil
}

func (s *Server) run(ctx context.Context, b *binding, call *Call, decode func(in any) error) (_ any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if err := s.admit(ctx, call, b.op.Role); err != nil {
		return nil, err
	}
	in := b.input()
	if err := decode(in); err != nil {
		return nil, err
	}
	call.Input = in
	if err := validate(call); err != nil {
		return nil, err
	}
	if err := s.expandTaskIDs(ctx, call); err != nil {
		return nil, err
	}
	return s.maskAndRun(ctx, b, call)
}

// maskAndRun follows validation, whose limits bound the text that it reads.
func (s *Server) maskAndRun(ctx context.Context, b *binding, call *Call) (any, error) {
	if !b.op.Writes() || call.By == nil {
		return s.handle(ctx, b, call)
	}
	kinds, err := s.Mask(ctx, call.By.Number, call.Input)
	if err != nil {
		return nil, err
	}
	out, err := s.handle(ctx, b, call)
	if report, ok := out.(protocol.MaskReport); ok {
		*report.MaskedKinds() = kinds
	}
	return out, err
}

func validate(call *Call) error {
	if err := protocol.CheckText("the idempotency key", call.idempotencyKey, protocol.MaxIdempotencyKey); err != nil {
		return err
	}
	if in, ok := call.Input.(protocol.Validator); ok {
		return in.Validate()
	}
	return nil
}

// Explain turns an error into what a caller may be told, and logs those that are the daemon's fault.
func (s *Server) Explain(doing string, err error) *protocol.Error {
	refusal, ok := errors.AsType[*protocol.Error](err)
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return protocol.Unavailable.Errorf("the call was cancelled")
	case !ok:
		refusal = protocol.Internal.Errorf("the daemon failed at %s; its log has the cause", doing)
	}
	if refusal.Status >= http.StatusInternalServerError && refusal.Code != protocol.Unavailable {
		s.Log.Error("call failed", "operation", doing, "error", err)
	}
	return refusal
}
