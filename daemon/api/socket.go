package api

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"delta/protocol"
	"delta/protocol/messages"
)

const (
	maxCallsInFlight = 1024 // on one connection
	writeTimeout     = 30 * time.Second
	// After Stop, answers get this long to reach a client that is not reading.
	stopTimeout = 2 * time.Second
)

// socket is one websocket. Its calls overlap, each on a goroutine of its own.
type socket struct {
	server *Server
	conn   *messages.Conn
	caller Call
	ctx    context.Context

	// idle hands a message to the goroutine that served an earlier one, whose stack has already grown.
	idle    chan func()
	idlers  chan struct{} // holds a token while a goroutine waits on idle
	slots   chan struct{} // one for each call in flight
	workers sync.WaitGroup
	unsent  atomic.Int64 // bytes of answers

	mu          sync.Mutex
	closing     bool
	answering   sync.WaitGroup
	cancels     map[string]context.CancelFunc // by the id of a call in flight
	unsubscribe func()
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	if origin := r.Header.Get("Origin"); origin != "" {
		if page, err := url.Parse(origin); err != nil || !strings.EqualFold(page.Host, r.Host) {
			s.Refuse(w, protocol.Forbidden.Errorf("a page from the origin %.100q may not open this websocket", origin))
			return
		}
	}
	call, err := s.Admit(r, protocol.Worker)
	if err != nil {
		s.Refuse(w, err)
		return
	}
	disconnect, err := s.connect(call.By)
	if err != nil {
		s.Refuse(w, err)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		disconnect()
		return // Accept has answered
	}
	ctx, cancel := context.WithCancel(context.Background())
	ws := &socket{
		server: s, conn: messages.Over(conn, protocol.MaxBodyBytes, writeTimeout), caller: *call, ctx: ctx,
		idle: make(chan func()), idlers: make(chan struct{}, 1),
		slots: make(chan struct{}, maxCallsInFlight), cancels: map[string]context.CancelFunc{},
	}
	// Returning lets go of the request and of the HTTP server's state for it.
	go func() {
		defer disconnect()
		stopWatching := context.AfterFunc(s.stopping, ws.finish)
		defer stopWatching()
		ws.workers.Go(ws.closeWhenRevoked)
		ws.read()
		cancel()
		_ = conn.CloseNow()
		ws.workers.Wait()
	}()
}

func (ws *socket) read() {
	for {
		message, err := ws.conn.Receive()
		if errors.Is(err, messages.ErrTooLarge) {
			refusal := protocol.TooLarge.Errorf("the message is larger than the limit of %d bytes", protocol.MaxBodyBytes)
			ws.reply(refusalMessage(nil, rpcInvalidRequest, refusal))
			_ = ws.conn.Close(websocket.StatusMessageTooBig, refusal.Message)
		}
		if err != nil {
			return
		}
		ws.receive(message.Bytes())
	}
}

// start runs a job beside the reader. It returns false if the connection is being closed.
func (ws *socket) start(job func()) bool {
	ws.mu.Lock()
	closing := ws.closing
	if !closing {
		ws.answering.Add(1)
	}
	ws.mu.Unlock()
	if closing {
		return false
	}
	ws.slots <- struct{}{}
	select {
	case ws.idle <- job:
	default:
		ws.workers.Go(func() { ws.work(job) })
	}
	return true
}

func (ws *socket) work(job func()) {
	for {
		job()
		<-ws.slots
		ws.answering.Done()
		select {
		case ws.idlers <- struct{}{}:
		default:
			return
		}
		select {
		case job = <-ws.idle:
			<-ws.idlers
		case <-ws.ctx.Done():
			return
		}
	}
}

func (ws *socket) closeWhenRevoked() {
	if err := ws.caller.untilRevoked(ws.ctx); err != nil {
		ws.closeWith(protocol.CloseRevoked, "the key or session has ended")
	}
}

func (ws *socket) finish() { ws.closeWith(websocket.StatusGoingAway, "the daemon is stopping") }

// closeWith first lets the calls in flight be answered: one of them may be the rotation that ended the key.
func (ws *socket) closeWith(code websocket.StatusCode, reason string) {
	ws.mu.Lock()
	ws.closing = true
	ws.mu.Unlock()
	deadline := time.AfterFunc(stopTimeout, func() { _ = ws.conn.CloseNow() })
	defer deadline.Stop()
	ws.answering.Wait()
	_ = ws.conn.Close(code, reason)
}
