// Package mcp serves Delta's tools to one client of the Model Context Protocol.
//
// The server does the bookkeeping that a model forgets: it renews the leases that it took, names their generation in
// every write, and gives them back when its client goes away. Results are text, in which stored words are inert and
// outside words are fenced.
package mcp

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"delta/agent/lease"
	"delta/protocol"
	"delta/protocol/client"
)

// Name is the server's name in a client's settings.
const Name = "delta"

// Codex keeps only the first 250 characters, so the rule on outside text comes early.
const instructions = "Delta is a task queue and a memory, shared with the people who supervise you. " + protocol.LabelLegend +
	" claim_task leases a task and returns its briefing; the lease is renewed for you. Finish with complete_task, or give it back with release_task. " +
	"Where a tool's task is optional, it is the one you hold."

// A client allows its servers about ten seconds to start.
const greetingTimeout = 3 * time.Second

// Options say who the server acts as.
type Options struct {
	Daemon protocol.Invoker
	Home   client.Home // where new secrets are saved
	// Inherited is a claim that another process renews and ends, such as deltad run.
	Inherited *protocol.Fence
	Title     string // of the conversation's task
	// InRun is set under deltad run, which hands the task in, and starts the model again when an answer comes.
	InRun bool
	// CallTimeout is how long the client has been set to let a call take. Without it, the client's name decides.
	CallTimeout time.Duration

	RevealAgentKeys, RevealWebhookSecrets bool

	Clock lease.Clock // nil for the system's
}

type server struct {
	Options
	sdk     *sdk.Server
	life    context.Context
	claims  claims
	hearing hearing

	conversationKey string
	greeting        sync.Once
	greeted         atomic.Bool
}

// Serve returns when the client goes away or ctx ends, having released the tasks that it claimed.
func Serve(ctx context.Context, transport sdk.Transport, options Options) error {
	s := &server{Options: options, life: ctx, conversationKey: string(protocol.NewID())}
	s.sdk = sdk.NewServer(&sdk.Implementation{Name: Name, Version: protocol.Version},
		&sdk.ServerOptions{Instructions: instructions, Capabilities: &sdk.ServerCapabilities{}})
	for _, t := range s.workerTools() {
		s.sdk.AddTool(t.describeAsEveryday(), s.handler(t))
	}
	greeting, cancel := context.WithTimeout(ctx, greetingTimeout)
	_ = s.greet(greeting) // a daemon that is away now may be back by the first call, which asks again
	cancel()
	err := s.sdk.Run(ctx, acknowledgingTransport{transport, s})
	if ctx.Err() != nil {
		err = nil
	}
	return errors.Join(err, s.releaseAll())
}

// greet learns, once, what depends on the daemon: the agent's role and the inherited task.
func (s *server) greet(ctx context.Context) error {
	if s.greeted.Load() {
		return nil
	}
	me, err := protocol.AgentsMe.Call(ctx, s.Daemon, protocol.None{})
	if err != nil {
		return err
	}
	if me.Agent.Role == protocol.Operator {
		return errors.New("the key is a person's token, which no model may act with; set DELTA_AGENT to an agent instead")
	}
	var inherited protocol.TaskDetail
	if s.Inherited != nil {
		inherited, err = protocol.TasksGet.Call(ctx, s.Daemon, protocol.ByID{ID: s.Inherited.ID})
		if err != nil && protocol.CodeOf(err) != protocol.NotFound {
			return err
		}
	}
	s.greeting.Do(func() {
		if s.Inherited != nil {
			s.claims.inherit(*s.Inherited, inherited.Task)
		}
		if !s.InRun {
			s.offer(me.Agent.Role, s.furtherTools())
		}
		s.greeted.Store(true)
	})
	return nil
}

func (s *server) offer(role protocol.Role, tools []tool) {
	for _, t := range tools {
		if role.AtLeast(t.role) {
			s.sdk.AddTool(t.describe(), s.handler(t))
		}
	}
}
