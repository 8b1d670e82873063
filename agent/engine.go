// Package agent builds agents on Delta. An [Engine] claims tasks, keeps their leases, briefs a model before each turn,
// and runs the actions and workflows that it was given.
//
//	lookUp := agent.NewAction("look_up", "Find an order.", func(ctx *agent.Context, o Order) (string, error) { … })
//	engine, err := agent.New(daemon, agent.Options{Model: openai.New("gpt-5"), Tools: []agent.Tool{lookUp}})
//	err = engine.Run(ctx)
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"delta/agent/lease"
	"delta/protocol"
	"delta/protocol/credential"
)

// Options set up an engine. A zero value means the default.
type Options struct {
	Model        Model // without one, the engine runs only tasks that name a workflow
	Instructions string
	Tools        []Tool

	Labels       []string // claim only tasks that have all of these
	Project      string   // claim only in this project
	Untrusted    bool     // also claim ingress work that is not assigned to this agent
	LeaseSeconds int

	Timezone       string // of briefings; by default the daemon's
	CommitLimit    *int   // how many commits a briefing shows; by default the daemon's setting
	RecordOutcomes bool   // remember each action's input and result

	MaxTurns      int           // on one claim; by default 25
	TurnTimeout   time.Duration // by default 10 minutes
	CommitRetries *int          // of the commit step; by default 3

	Log   *slog.Logger
	Clock lease.Clock // for tests
}

// Engine is one agent. Call [Engine.Run] from several goroutines to work on several tasks at once.
type Engine struct {
	settings
	daemon protocol.Invoker
	tools  []tool
}

// settings lets an Engine embed its options without exporting them.
type settings = Options

// New checks the options and returns an engine. daemon is a client that holds the agent's key.
func New(daemon protocol.Invoker, options Options) (*Engine, error) {
	options.MaxTurns = cmp.Or(options.MaxTurns, 25)
	options.TurnTimeout = cmp.Or(options.TurnTimeout, 10*time.Minute)
	options.CommitRetries = cmp.Or(options.CommitRetries, new(3))
	options.LeaseSeconds = cmp.Or(options.LeaseSeconds, protocol.DefaultLeaseSeconds)
	options.Log = cmp.Or(options.Log, slog.Default())
	e := &Engine{settings: options, daemon: daemon}
	for _, given := range options.Tools {
		t := given.asTool()
		if err := e.checkTool(t); err != nil {
			return nil, fmt.Errorf("tool %q: %w", t.Name, err)
		}
		e.tools = append(e.tools, t)
	}
	e.tools = append(e.tools, systemTools()...)
	if err := e.validate(); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *Engine) checkTool(t tool) error {
	if err := checkName(t.Name); err != nil {
		return err
	}
	if slices.ContainsFunc(e.tools, func(other tool) bool { return other.Name == t.Name }) {
		return errors.New("another tool has the same name")
	}
	return t.invalid
}

func (e *Engine) validate() error {
	switch {
	case e.Model == nil && len(e.Labels) == 0:
		return errors.New("an engine with no Model needs Labels, such as a workflow's, or it would claim tasks that it cannot do")
	case e.MaxTurns < 0 || e.TurnTimeout < 0 || *e.CommitRetries < 0:
		return errors.New("MaxTurns, TurnTimeout and CommitRetries must not be negative")
	}
	if err := e.claimRequest().Validate(); err != nil {
		return err
	}
	return protocol.BriefingRequest{Timezone: e.Timezone, CommitLimit: e.CommitLimit}.Validate()
}

func (e *Engine) claimRequest() protocol.ClaimNext {
	return protocol.ClaimNext{ProjectID: protocol.ID(e.Project), Labels: e.Labels, LeaseSeconds: &e.LeaseSeconds, TrustedOnly: !e.Untrusted}
}

// Run works on one task after another. It returns nil when ctx ends, and an error only if the daemon refuses the agent.
func (e *Engine) Run(ctx context.Context) error {
	return lease.Worker{Daemon: e.daemon, Log: e.Log, Demand: e.claimRequest, Work: e.workAndGoOn}.Serve(ctx)
}

func (e *Engine) workAndGoOn(ctx context.Context, task protocol.Task) lease.Sequel {
	next, err := e.workOn(ctx, task, true)
	if err != nil {
		return lease.Sequel{Pause: lease.AfterFailure}
	}
	return lease.Sequel{Claimed: next}
}

// RunOne waits for one task, and works on it.
func (e *Engine) RunOne(ctx context.Context) error {
	task, err := lease.Next(ctx, e.daemon, e.claimRequest())
	if err != nil {
		return err
	}
	return e.Work(ctx, task)
}

// Work does a task that the agent has just claimed. If it cannot, it gives the task back with the reason, and returns
// that. The error wraps [lease.ErrLost] if the task was taken away.
func (e *Engine) Work(ctx context.Context, task protocol.Task) error {
	_, err := e.workOn(ctx, task, false)
	return err
}

// workOn is [Engine.Work]. With goesOn, it may claim the next task as it completes this one.
func (e *Engine) workOn(ctx context.Context, task protocol.Task, goesOn bool) (next *protocol.Task, err error) {
	held := lease.Keep(ctx, e.daemon, task, e.Clock)
	defer held.Stop()
	s := &session{
		Engine: e, Lease: held, ctx: held.Context(), log: e.Log.With("task", task.Number), goesOn: goesOn,
		results: map[string]string{}, approved: map[string]int{},
	}
	err = s.work()
	if err != nil {
		err = giveBack(held, err)
	}
	if err != nil {
		s.log.Warn("the task is not done", "error", err)
	}
	return s.next, err
}

// giveBack ends a claim whose work has stopped short. It returns nil if an action ended the claim on purpose.
func giveBack(held *lease.Lease, cause error) error {
	ended := held.Check()
	if errors.Is(ended, lease.ErrGivenUp) {
		return nil
	}
	if ended != nil {
		return ended
	}
	release := protocol.Release{Fence: held.Fence(), Handoff: "The agent was stopped before it finished."}
	if held.Err() == nil {
		note, _ := credential.Mask(protocol.Storable(cause.Error()))
		release.State = protocol.Errored
		release.Handoff = protocol.Shorten(note, protocol.MaxNote)
	}
	_, err := lease.End(held, protocol.TasksRelease, release)
	return errors.Join(cause, err)
}
