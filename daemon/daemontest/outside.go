package daemontest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"delta/protocol"
)

// IngressTask makes an untrusted task, as an outside sender would. content must hold no template.
func (d *Daemon) IngressTask(content string) protocol.Task {
	d.T.Helper()
	source := Call(d.Operator, protocol.SourcesCreate, protocol.NewSource{SourceSettings: protocol.SourceSettings{
		Name: string(protocol.NewID()), Scheme: protocol.SchemeAlertmanager, Template: protocol.TaskTemplate{Content: protocol.Template(content)},
	}})
	_, reply := d.HTTP(http.MethodPost, source.IngestPath, "{}", "Authorization", "Bearer "+source.Secret)
	var made protocol.Task
	Must(d.T, protocol.Unmarshal([]byte(reply), &struct {
		ID *protocol.ID `json:"task_id"`
	}{&made.ID}))
	return d.Operator.Get(made.ID).Task
}

// Receiver is a server on loopback that stands for a webhook's or a channel's other end.
type Receiver struct {
	URL string
	// Status is what it answers.
	Status atomic.Int32

	t        testing.TB
	requests chan Received
}

// Received is a request that a [Receiver] got.
type Received struct {
	Path   string
	Header http.Header
	Body   string
}

// NewReceiver starts a receiver that answers 200. headers alternate the names and values of those that it sends.
func NewReceiver(t testing.TB, headers ...string) *Receiver {
	const backlog = 1000
	r := &Receiver{t: t, requests: make(chan Received, backlog)}
	r.Status.Store(http.StatusOK)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body) // a body that was cut off fails the test that reads it
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(int(r.Status.Load()))
		r.requests <- Received{request.URL.Path, request.Header, string(body)}
	}))
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// Next waits for the next request, and decodes its body into each of the values.
func (r *Receiver) Next(into ...any) (got Received) {
	r.t.Helper()
	select {
	case got = <-r.requests:
	case <-time.After(Patience):
		r.t.Fatal("no request came")
	}
	for _, value := range into {
		Must(r.t, protocol.Unmarshal([]byte(got.Body), value))
	}
	return got
}

// Unread counts the requests that have come and that [Receiver.Next] has not returned.
func (r *Receiver) Unread() int { return len(r.requests) }
