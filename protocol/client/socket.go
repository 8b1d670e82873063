package client

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
	"delta/protocol/messages"
)

const (
	maxReplyBytes = 256 << 20
	writeTimeout  = 10 * time.Second
	dialTimeout   = 10 * time.Second
	// A connection that dies without a word, as when a laptop changes networks, is found out by a ping.
	pingEvery, pingTimeout = 45 * time.Second, 15 * time.Second
)

// socket is one websocket with the calls that are waiting on it.
type socket struct {
	conn   *messages.Conn
	notify func(method string, params *jsontext.Decoder) error
	ended  chan struct{}
	cause  error // why it ended

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]*call
}

type call struct {
	out  any
	done chan error
}

type request struct {
	JSONRPC        string `json:"jsonrpc"`
	ID             int64  `json:"id,omitzero"`
	Method         string `json:"method"`
	IdempotencyKey string `json:"idempotency_key,omitzero"`
	Params         any    `json:"params"`
}

func (c *Client) overSocket(ctx context.Context, op *protocol.Spec, key string, in, out any) error {
	s, err := c.connected(ctx)
	if err != nil {
		return err
	}
	return s.call(ctx, op.Name, key, in, out)
}

func (c *Client) connected(ctx context.Context) (*socket, error) {
	c.mu.Lock()
	current := c.socket
	c.mu.Unlock()
	if current.alive() {
		return current, nil
	}
	fresh, err := c.dial(ctx, nil)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.socket.alive() {
		fresh.close()
	} else {
		c.socket = fresh
	}
	return c.socket, nil
}

func (c *Client) dial(ctx context.Context, notify func(string, *jsontext.Decoder) error) (*socket, error) {
	dialing, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, response, err := websocket.Dial(dialing, c.base+protocol.WebsocketPath, //nolint:bodyclose // Dial closes it
		&websocket.DialOptions{HTTPClient: c.http, HTTPHeader: c.header()})
	if err != nil {
		if response != nil && response.StatusCode != http.StatusSwitchingProtocols {
			return nil, refusal(response)
		}
		return nil, unreachable(ctx, err)
	}
	s := &socket{conn: messages.Over(conn, maxReplyBytes, writeTimeout), notify: notify, ended: make(chan struct{}), waiting: map[int64]*call{}}
	go s.read()
	if c.options.URL != "" {
		go s.ping()
	}
	return s, nil
}

func (s *socket) alive() bool {
	if s == nil {
		return false
	}
	select {
	case <-s.ended:
		return false
	default:
		return true
	}
}

func (s *socket) close() { _ = s.conn.CloseNow() }

func (s *socket) ping() {
	for {
		select {
		case <-s.ended:
			return
		case <-time.After(pingEvery):
		}
		ctx, cancel := context.WithTimeout(context.Background(), pingTimeout)
		if err := s.conn.Ping(ctx); err != nil {
			s.close()
		}
		cancel()
	}
}

func (s *socket) call(ctx context.Context, method, key string, in, out any) error {
	pending := &call{out: out, done: make(chan error, 1)}
	s.mu.Lock()
	s.lastID++
	id := s.lastID
	s.waiting[id] = pending
	s.mu.Unlock()

	err := s.send(request{ID: id, Method: method, IdempotencyKey: key, Params: in})
	if err == nil {
		select {
		case err := <-pending.done:
			return err
		case <-s.ended:
			err = unreachable(ctx, s.cause)
		case <-ctx.Done():
			err = ctx.Err()
			// A claim that went on waiting would lease a task to nobody.
			_ = s.send(request{Method: protocol.MethodCancel, Params: map[string]int64{"id": id}})
		}
	}
	unanswered := s.take(id)
	if unanswered == nil {
		return <-pending.done // the reader is already filling out
	}
	return err
}

func (s *socket) send(r request) error {
	r.JSONRPC = "2.0"
	message, err := protocol.Marshal(&r)
	if err != nil {
		return err
	}
	if len(message) > protocol.MaxBodyBytes {
		return messages.ErrTooLarge
	}
	// The call's own context is not used, because a write cancelled half-way ends the connection for every call.
	if err := s.conn.Send(message); err != nil {
		s.close()
		<-s.ended
		return unreachable(context.Background(), err)
	}
	return nil
}

func (s *socket) take(id int64) *call {
	s.mu.Lock()
	defer s.mu.Unlock()
	pending := s.waiting[id]
	delete(s.waiting, id)
	return pending
}

func (s *socket) read() {
	defer close(s.ended)
	defer s.close()
	var decoder jsontext.Decoder
	for {
		message, err := s.conn.Receive()
		if err != nil {
			s.cause = err
			return
		}
		decoder.Reset(message, replyOptions)
		if err := s.deliver(&decoder); err != nil {
			s.cause = err
			return
		}
	}
}

// deliver decodes a message in one pass, straight into the waiting call's result. It relies on the daemon sending
// id and method before result and params.
func (s *socket) deliver(dec *jsontext.Decoder) error {
	var id int64
	var method string
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for dec.PeekKind() == '"' {
		name, err := dec.ReadValue()
		if err != nil {
			return err
		}
		switch string(name) {
		case `"id"`:
			err = json.UnmarshalDecode(dec, &id)
		case `"method"`:
			err = json.UnmarshalDecode(dec, &method)
		case `"params"`:
			if s.notify == nil {
				return nil
			}
			return s.notify(method, dec)
		case `"result"`:
			if pending := s.take(id); pending != nil {
				pending.done <- json.UnmarshalDecode(dec, pending.out)
			}
			return nil
		case `"error"`:
			return s.deliverRefusal(id, dec)
		default:
			err = dec.SkipValue()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *socket) deliverRefusal(id int64, dec *jsontext.Decoder) error {
	var failure protocol.RPCError
	if err := json.UnmarshalDecode(dec, &failure); err != nil {
		return err
	}
	if failure.Data == nil {
		return errors.New(failure.Message)
	}
	if pending := s.take(id); pending != nil {
		pending.done <- failure.Data
	}
	return nil
}
