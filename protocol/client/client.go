// Package client calls a Delta daemon.
//
//	daemon := client.New(client.Options{Socket: client.DefaultHome().Socket(), Key: key})
//	defer daemon.Close()
//	claim, err := protocol.TasksClaim.Call(ctx, daemon, protocol.ClaimNext{Wait: 50})
//
// A client connects on first use and again after a failure. Every write carries an idempotency key, so a call whose
// reply was lost is sent again and takes effect once.
package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/google/uuid"

	"delta/protocol"
	"delta/protocol/messages"
)

// ErrUnreachable is wrapped by errors that mean no reply came. A refusal is a [*protocol.Error] instead.
var ErrUnreachable = errors.New("the daemon cannot be reached")

// DefaultRetry is long enough to ride out a daemon's restart.
const DefaultRetry = 15 * time.Second

// Options say where the daemon is and who is calling.
type Options struct {
	Socket string // a unix socket; used when URL is empty
	URL    string // such as http://127.0.0.1:18890
	Key    string // an agent's key or an operator's token

	// REST sends calls as HTTP requests, which suits a process that makes only a few. Otherwise they share a websocket.
	REST bool
	// Retry is how long a call is tried again while the daemon is away: DefaultRetry if zero, never if negative.
	Retry time.Duration
}

// Client is safe for concurrent use.
type Client struct {
	options Options
	base    string
	http    *http.Client

	mu     sync.Mutex
	key    string
	socket *socket
}

// New returns a client. It does not connect yet.
func New(options Options) *Client {
	if options.Retry == 0 {
		options.Retry = DefaultRetry
	}
	dialer := &net.Dialer{Timeout: 10 * time.Second}
	transport := &http.Transport{DialContext: dialer.DialContext, MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute, DisableCompression: true}
	base := strings.TrimRight(options.URL, "/")
	base = strings.TrimSuffix(base, protocol.Prefix)
	base = strings.TrimSuffix(base, "/api")
	if options.URL == "" {
		base = "http://deltad"
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return dialer.DialContext(ctx, "unix", options.Socket)
		}
	}
	// A redirect would carry the key to wherever it points.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		options: options, key: options.Key, base: base + protocol.Prefix,
		http: &http.Client{Transport: transport, CheckRedirect: stay},
	}
}

// SetKey changes who is calling, as after a sign-in. Calls and streams move to a new connection.
func (c *Client) SetKey(key string) {
	c.mu.Lock()
	c.key = key
	c.mu.Unlock()
	c.Close()
}

func (c *Client) header() http.Header {
	c.mu.Lock()
	defer c.mu.Unlock()
	header := http.Header{protocol.PreferHeader: {protocol.PreferSparse}}
	if c.key != "" {
		header[protocol.KeyHeader] = []string{c.key}
	}
	return header
}

// Close drops the client's connections.
func (c *Client) Close() {
	c.mu.Lock()
	current := c.socket
	c.socket = nil
	c.mu.Unlock()
	if current != nil {
		current.close()
	}
	c.http.CloseIdleConnections()
}

type idempotencyKey struct{}

// WithIdempotencyKey chooses the key of the writes made with ctx, so that they happen once even across processes.
func WithIdempotencyKey(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, idempotencyKey{}, key)
}

type maskListener struct{}

// WithMaskListener has told called for each write made with ctx in which the daemon masked credentials.
func WithMaskListener(ctx context.Context, told func(kinds []string)) context.Context {
	return context.WithValue(ctx, maskListener{}, told)
}

// Invoke implements [protocol.Invoker]. Use an operation's Call, which is typed.
func (c *Client) Invoke(ctx context.Context, op *protocol.Spec, in, out any) error {
	if err := c.invoke(ctx, op, in, out); err != nil {
		return err
	}
	report, reports := out.(protocol.MaskReport)
	told, listens := ctx.Value(maskListener{}).(func([]string))
	if reports && listens && len(*report.MaskedKinds()) > 0 {
		told(*report.MaskedKinds())
	}
	return nil
}

func (c *Client) invoke(ctx context.Context, op *protocol.Spec, in, out any) error {
	key, chosen := ctx.Value(idempotencyKey{}).(string)
	if !chosen && op.Writes() {
		// Keys that rise with time land side by side in the daemon's index.
		key = uuid.Must(uuid.NewV7()).String()
	}
	err := c.send(ctx, op, key, in, out)
	if !IsAway(err) || c.options.Retry < 0 {
		return err
	}
	pauses := newPauses()
	deadline := time.Now().Add(c.options.Retry)
	for IsAway(err) && time.Now().Before(deadline) {
		pause(ctx, pauses)
		if ctx.Err() != nil {
			break
		}
		err = c.send(ctx, op, key, in, out)
	}
	return err
}

func (c *Client) send(ctx context.Context, op *protocol.Spec, key string, in, out any) error {
	if c.options.REST || op.Role == protocol.Anyone {
		return c.overREST(ctx, op, key, in, out)
	}
	err := c.overSocket(ctx, op, key, in, out)
	if errors.Is(err, messages.ErrTooLarge) {
		// The operation may take more than one websocket message holds.
		return c.overREST(ctx, op, key, in, out)
	}
	return err
}

// IsAway reports whether a call failed because the daemon is down or restarting. A client retries such a call by itself.
func IsAway(err error) bool {
	return err != nil && (errors.Is(err, ErrUnreachable) || protocol.CodeOf(err) == protocol.Unavailable)
}

// MayPass is [IsAway], and also holds for the refusals that a program which can wait for long should sit out.
func MayPass(err error) bool {
	code := protocol.CodeOf(err)
	return IsAway(err) || code == protocol.RateLimited || code == protocol.DiskFull
}

func newPauses() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval: 20 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 1.5, MaxInterval: time.Second,
	}
}

func pause(ctx context.Context, pauses backoff.BackOff) {
	select {
	case <-time.After(pauses.NextBackOff()):
	case <-ctx.Done():
	}
}

func unreachable(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, cause)
}
