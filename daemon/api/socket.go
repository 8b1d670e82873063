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
	idlers  chan struct{}
	slots   chan struct{}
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
	var disconnect func()
	if err == nil {
		disconnect, err = s.connect(call.By)
	}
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
	k := &socket{
		server: s, conn: messages.Over(conn, protocol.MaxBodyBytes, writeTimeout), caller: *call, ctx: ctx,
		idle: make(chan func()), idlers: make(chan struct{}, 1),
		slots: make(chan struct{}, maxCallsInFlight), cancels: map[string]context.CancelFunc{},
	}
	// Returning lets go of the request and of the HTTP server's state for it.
	go func() {
		defer disconnect()
		defer context.AfterFunc(s.stopping, k.finish)()
		k.workers.Go(k.closeWhenRevoked)
		k.read()
		cancel()
		_ = conn.CloseNow()
		k.workers.Wait()
	}()
}

func (k *socket) read() {
	for {
		message, err := k.conn.Receive()
		if errors.Is(err, messages.ErrTooLarge) {
			refusal := protocol.TooLarge.Errorf("the message is larger than the limit of %d bytes", protocol.MaxBodyBytes)
			k.reply(refusalMessage(nil, rpcInvalidRequest, refusal))
			_ = k.conn.Close(websocket.StatusMessageTooBig, refusal.Message)
		}
		if err != nil {
			return
		}
		k.receive(message.Bytes())
	}
}

// start runs a job beside the reader. It returns false if the connection is being closed.
func (k *socket) start(job func()) bool {
	k.mu.Lock()
	closing := k.closing
	if !closing {
		k.answering.Add(1)
	}
	k.mu.Unlock()
	if closing {
		return false
	}
	k.slots <- struct{}{}
	select {
	case k.idle <- job:
	default:
		k.workers.Go(func() { k.work(job) })
	}
	return true
}

func (k *socket) work(job func()) {
	for {
		job()
		<-k.slots
		k.answering.Done()
		select {
		case k.idlers <- struct{}{}:
		default:
			return
		}
		select {
		case job = <-k.idle:
			<-k.idlers
		case <-k.ctx.Done():
			return
		}
	}
}

func (k *socket) closeWhenRevoked() {
	if k.caller.untilRevoked(k.ctx) != nil {
		k.closeWith(protocol.CloseRevoked, "the key or session has ended")
	}
}

func (k *socket) finish() { k.closeWith(websocket.StatusGoingAway, "the daemon is stopping") }

// closeWith first lets the calls in flight be answered: one of them may be the rotation that ended the key.
func (k *socket) closeWith(code websocket.StatusCode, reason string) {
	k.mu.Lock()
	k.closing = true
	k.mu.Unlock()
	defer time.AfterFunc(stopTimeout, func() { _ = k.conn.CloseNow() }).Stop()
	k.answering.Wait()
	_ = k.conn.Close(code, reason)
}
