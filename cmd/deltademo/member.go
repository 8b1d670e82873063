package main

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"delta/agent"
	"delta/agent/lease"
	"delta/protocol"
	"delta/protocol/client"
)

// member is one agent: the real engine, with a script in place of a model.
type member struct {
	*stage
	casting
	connection *client.Client
	engine     *agent.Engine
	crashed    atomic.Bool
	choresHad  atomic.Int64

	// Of the task in hand.
	script []agent.Call
	screen []string
}

func (s *stage) hire(ctx context.Context, c casting) error {
	created, err := protocol.AgentsCreate.Call(ctx, s.operator, protocol.NewAgent{Name: c.name, Description: c.description})
	if err != nil {
		return err
	}
	m := &member{stage: s, casting: c, connection: s.connect(created.APIKey)}
	m.engine, err = agent.New(m, agent.Options{Model: m, Tools: m.tools(), Labels: c.labels, Log: slog.New(slog.DiscardHandler)})
	s.crew[c.name] = m
	return err
}

// Invoke reaches the daemon, unless the agent has crashed: then it says nothing more, as a dead process would.
func (m *member) Invoke(ctx context.Context, op *protocol.Spec, in, out any) error {
	if m.crashed.Load() {
		return errors.New("the agent has crashed")
	}
	return m.connection.Invoke(ctx, op, in, out)
}

func (m *member) serve(ctx context.Context) error {
	if m.crashed.Load() {
		if wait(ctx, 2*m.pace.expiresIn) != nil {
			return nil
		}
		m.crashed.Store(false)
	}
	demand := protocol.ClaimNext{Labels: m.labels, LeaseSeconds: new(protocol.MinLeaseSeconds + rand.IntN(30)), TrustedOnly: true}
	worker := lease.Worker{Daemon: m, Log: slog.New(slog.DiscardHandler), Demand: func() protocol.ClaimNext { return demand }, Work: m.workAndReplace}
	return worker.Serve(ctx)
}

func (m *member) workAndReplace(ctx context.Context, task protocol.Task) lease.Sequel {
	err := m.work(ctx, task)
	if err == nil && m.project != "" {
		_, err = m.addChore(ctx, m)
	}
	if err != nil {
		return lease.Sequel{Pause: lease.AfterFailure}
	}
	return lease.Sequel{}
}

// take claims one particular task, and works on it.
func (m *member) take(ctx context.Context, task protocol.ID) error {
	claim, err := protocol.TasksClaimByID.Call(ctx, m, protocol.ClaimByID{ID: task, LeaseSeconds: new(protocol.MinLeaseSeconds)})
	if err != nil {
		return err
	}
	return m.work(ctx, *claim.Task)
}

func (m *member) work(ctx context.Context, task protocol.Task) error {
	m.script = m.scriptFor(task)
	m.screen = nil
	return m.engine.Work(ctx, task)
}

// Reply plays the model: it makes the script's next call.
func (m *member) Reply(ctx context.Context, prompt agent.Prompt) (agent.Message, error) {
	next := giveUp("The script has run out.")
	turns := len(prompt.History) / 2
	switch {
	case len(prompt.Tools) == 1:
		next = call(agent.CommitTool, commitNote{Notes: releaseNotes})
	case turns > 0 && strings.Contains(prompt.History[len(prompt.History)-1].Text, ") Error: ") && m.script[turns-1].Name != reserveAction:
		next = giveUp(prompt.History[len(prompt.History)-1].Text)
	case turns < len(m.script):
		next = m.script[turns]
	}
	if turns == 0 {
		return agent.Message{Calls: []agent.Call{next}}, nil
	}
	return agent.Message{Calls: []agent.Call{next}}, m.pause(ctx)
}

func (m *member) pause(ctx context.Context) error {
	if !m.clock.isLive() {
		return nil
	}
	return wait(ctx, time.Duration((0.4+1.2*rand.Float64())*float64(m.pace.beat)))
}
