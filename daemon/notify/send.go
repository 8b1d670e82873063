package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"code.dny.dev/ssrf"

	"delta/protocol"
	"delta/store"
)

const (
	sendTimeout   = 10 * time.Second
	mostReplyRead = 64 << 10
)

// sender has a pool of connections for each kind of owner, so that a key's request never reuses one that an
// operator's opened to a private address.
type sender struct{ anywhere, public *http.Transport }

func newSender() sender {
	s := sender{anywhere: http.DefaultTransport.(*http.Transport).Clone(), public: http.DefaultTransport.(*http.Transport).Clone()}
	// The address is checked as it is dialled, because a name can resolve differently each time. A proxy would hide it.
	s.public.Proxy = nil
	s.public.DialContext = (&net.Dialer{Control: publicAddresses().Safe}).DialContext
	return s
}

func publicAddresses() *ssrf.Guardian { return ssrf.New(ssrf.WithAnyPort()) }

// checkAddress refuses at once what can be seen, without a look-up, to be closed to a key.
func checkAddress(by *store.Actor, address string) error {
	parsed, err := url.Parse(address)
	if err != nil || by.IsPerson() {
		return err
	}
	host := strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
	ip, notIP := netip.ParseAddr(host)
	if parsed.Scheme != "https" || strings.HasSuffix("."+host, ".localhost") || notIP == nil && publicAddresses().SafeAddr(ip) != nil {
		return protocol.Invalid.Errorf("url must be HTTPS and public; only an operator may send a webhook anywhere else")
	}
	return nil
}

// result is how an attempt ended. It holds neither the address nor the reply's body, which may hold credentials.
type result struct {
	status     int
	problem    string // empty for a success
	retryAfter time.Duration
}

// send makes one attempt, and follows no redirect.
func (s sender) send(ctx context.Context, m *message) result {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.url, bytes.NewReader(m.body))
	if err != nil {
		return result{problem: "its address is malformed"}
	}
	request.Header = m.header
	client := http.Client{Transport: s.anywhere, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if m.publicOnly {
		client.Transport = s.public
	}
	response, err := client.Do(request)
	if err != nil {
		return result{problem: explain(err)}
	}
	defer func() { _ = response.Body.Close() }()
	_, _ = io.CopyN(io.Discard, response.Body, mostReplyRead) // lets the connection be used again
	outcome := result{status: response.StatusCode}
	if outcome.status/100 != 2 {
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // zero if absent
		outcome.retryAfter = min(time.Duration(seconds)*time.Second, time.Hour)
		outcome.problem = strings.TrimSpace(fmt.Sprintf("it answered %d %s", outcome.status, http.StatusText(outcome.status)))
	}
	return outcome
}

func explain(err error) string {
	switch {
	case errors.Is(err, ssrf.ErrProhibitedIP):
		return "its host does not resolve to a public address"
	case errors.Is(err, context.DeadlineExceeded):
		return "it did not answer within " + sendTimeout.String()
	}
	cause := errors.Unwrap(err) // the outer error quotes the whole address
	return protocol.Shorten(protocol.PrintableLine(fmt.Sprint(cause)), protocol.MaxNote)
}

// rejected reports whether the receiver will never take this request.
func (r result) rejected() bool {
	return r.status/100 == 4 && r.status != http.StatusRequestTimeout && r.status != http.StatusTooManyRequests
}

func (r result) delivery(now protocol.Time, d *store.Destination, m *message) store.Delivery {
	delivery := store.Delivery{ID: protocol.NewID(), Destination: d.ID, Event: m.event, StatusCode: r.status, Error: r.problem, CreatedAt: now}
	if !d.IsChannel() {
		delivery.Payload = string(m.body)
	}
	return delivery
}

func (s sender) close() {
	s.anywhere.CloseIdleConnections()
	s.public.CloseIdleConnections()
}
