package daemontest

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"delta/protocol"
	"delta/protocol/client"
)

// Patience bounds a wait for something that should happen at once. It is long because test machines are busy.
const Patience = 60 * time.Second

// Caller is an agent or an operator with its own connection.
type Caller struct {
	*client.Client
	T    testing.TB
	ID   protocol.ID
	Name string
	Key  string
}

// Connect returns a new connection with a key, which need not be a good one.
func (d *Daemon) Connect(key string) *Caller {
	options := client.Options{Socket: d.Home.Socket(), Key: key, Retry: Patience}
	if d.rest {
		options.URL = d.URL
		options.REST = true
	}
	c := &Caller{Client: client.New(options), T: d.T, Key: key}
	d.T.Cleanup(c.Close)
	return c
}

// SignIn signs an operator in.
func (d *Daemon) SignIn(name, passphrase string) *Caller {
	d.T.Helper()
	c := d.Connect(Call(d.Connect(""), protocol.Login, protocol.SignIn{Name: name, Passphrase: passphrase}).Token)
	c.ID = Call(c, protocol.AgentsMe, protocol.None{}).Agent.ID
	c.Name = name
	return c
}

// Agent adds an agent, and saves its key file.
func (d *Daemon) Agent(name string, role protocol.Role) *Caller {
	d.T.Helper()
	agent := Call(d.Operator, protocol.AgentsCreate, protocol.NewAgent{Name: name, Role: role})
	_, err := d.Home.SaveKey(name, agent.APIKey)
	Must(d.T, err)
	c := d.Connect(agent.APIKey)
	c.ID = agent.ID
	c.Name = name
	return c
}

// Worker adds an agent with the role worker.
func (d *Daemon) Worker(name string) *Caller {
	d.T.Helper()
	return d.Agent(name, protocol.Worker)
}

// Call runs an operation that must succeed.
func Call[In, Out any](c *Caller, op protocol.Op[In, Out], in In) Out {
	c.T.Helper()
	out, err := op.Call(c.T.Context(), c, in)
	if err != nil {
		c.T.Fatalf("%s as %s: %v", op.Name, c.Name, err)
	}
	return out
}

// Refused runs an operation that must fail with the code, and with a message that holds each of the texts.
func Refused[In, Out any](c *Caller, op protocol.Op[In, Out], in In, code protocol.Code, saying ...string) *protocol.Error {
	c.T.Helper()
	_, err := op.Call(c.T.Context(), c, in)
	refusal, ok := errors.AsType[*protocol.Error](err)
	if !ok || refusal.Code != code {
		c.T.Fatalf("%s as %s: got %q (%v), want %q", op.Name, c.Name, protocol.CodeOf(err), err, code)
	}
	Contains(c.T, refusal.Message, saying...)
	return refusal
}

// NewTask creates a task, with any changes to its fields.
func (c *Caller) NewTask(content string, changes ...func(*protocol.TaskFields)) protocol.Task {
	c.T.Helper()
	in := protocol.NewTask{TaskFields: protocol.TaskFields{Content: content}}
	for _, change := range changes {
		change(&in.TaskFields)
	}
	return Call(c, protocol.TasksCreate, in)
}

// Claim claims a task, and returns it as claimed.
func (c *Caller) Claim(task protocol.Task) protocol.Task {
	c.T.Helper()
	return *Call(c, protocol.TasksClaimByID, protocol.ClaimByID{ID: task.ID}).Task
}

// Get reads a task.
func (c *Caller) Get(task protocol.ID) protocol.TaskDetail {
	c.T.Helper()
	return Call(c, protocol.TasksGet, protocol.ByID{ID: task})
}

// AwaitEvent returns the first event in the history, past or future, that has the type and passes every test.
func (c *Caller) AwaitEvent(kind protocol.EventType, tests ...func(protocol.Event) bool) (found protocol.Event) {
	c.T.Helper()
	ctx, cancel := context.WithTimeout(c.T.Context(), Patience)
	defer cancel()
	err := c.Follow(ctx, client.Follower{After: new(int64(0)), Events: func(events []protocol.Event) {
		for _, e := range events {
			matches := found.Seq == 0 && e.Type == kind
			for _, test := range tests {
				matches = matches && test(e)
			}
			if matches {
				found = e
				cancel()
			}
		}
	}})
	if found.Seq == 0 {
		c.T.Fatalf("no %s event came: %v", kind, err)
	}
	return found
}

// OnTask is a test for [Caller.AwaitEvent].
func OnTask(task protocol.ID) func(protocol.Event) bool {
	return func(e protocol.Event) bool { return e.TaskID == task }
}

// HTTP sends a raw request to a path of the daemon. headers alternate names and values.
func (d *Daemon) HTTP(method, path, body string, headers ...string) (status int, reply string) {
	d.T.Helper()
	request, err := http.NewRequestWithContext(d.T.Context(), method, d.URL+path, strings.NewReader(body))
	Must(d.T, err)
	request.Close = true
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	Must(d.T, err)
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	Must(d.T, err)
	return response.StatusCode, string(content)
}
