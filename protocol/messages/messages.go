// Package messages passes whole messages over a websocket, for the daemon and its clients alike.
package messages

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/coder/websocket"
)

// A buffer that one large message has grown is not kept for the small ones that follow.
const keptBufferBytes = 64 << 10

// ErrTooLarge leaves the connection open, so that the peer can be told why it is about to be closed.
var ErrTooLarge = errors.New("the message is too large")

// Conn has one reader, and any number of senders.
type Conn struct {
	*websocket.Conn

	received bytes.Buffer
	limit    io.LimitedReader
	maxBytes int64

	sending  sync.Mutex
	patience time.Duration
	stalled  *time.Timer // one for the connection: a context for each message costs more than the write
}

// Over takes messages of up to maxBytes, and closes the connection when sending one takes longer than patience.
func Over(conn *websocket.Conn, maxBytes int64, patience time.Duration) *Conn {
	conn.SetReadLimit(-1)
	c := &Conn{Conn: conn, maxBytes: maxBytes, patience: patience, stalled: time.AfterFunc(patience, func() { _ = conn.CloseNow() })}
	c.stalled.Stop()
	return c
}

// Send writes one text message.
func (c *Conn) Send(message []byte) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.stalled.Reset(c.patience)
	defer c.stalled.Stop()
	return c.Write(context.Background(), websocket.MessageText, message)
}

// Receive waits for the next message, which is valid until the next call.
func (c *Conn) Receive() (*bytes.Buffer, error) {
	c.received.Reset()
	if c.received.Cap() > keptBufferBytes {
		c.received = bytes.Buffer{}
	}
	_, message, err := c.Reader(context.Background())
	if err != nil {
		return nil, err
	}
	c.limit = io.LimitedReader{R: message, N: c.maxBytes + 1}
	_, err = c.received.ReadFrom(&c.limit)
	if c.limit.N == 0 {
		return nil, ErrTooLarge
	}
	return &c.received, err
}
