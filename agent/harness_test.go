package agent_test

import (
	"context"
	"log/slog"
	"testing"

	"delta/agent"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

type order struct {
	Number int    `json:"number"`
	Note   string `json:"note,omitempty"`
}

// script is a model that gives its replies in order, repeats the last, and keeps the prompts.
type script struct {
	replies []agent.Message
	prompts []agent.Prompt
}

func says(replies ...agent.Message) *script { return &script{replies: replies} }

func (s *script) Reply(_ context.Context, prompt agent.Prompt) (agent.Message, error) {
	s.prompts = append(s.prompts, prompt)
	return s.replies[min(len(s.prompts), len(s.replies))-1], nil
}

// heard is the latest message that the model had before the given turn, from 0.
func (s *script) heard(turn int) string {
	history := s.prompts[turn].History
	return history[len(history)-1].Text
}

func calls(name, arguments string) agent.Message {
	return agent.Message{Calls: []agent.Call{{Name: name, Arguments: arguments}}}
}

var finishes = calls(agent.FinishTool, `{"summary": "All done."}`)

func action(name string, run func(*agent.Context) (string, error)) agent.Action[order] {
	return agent.NewAction(name, "Does "+name+".", func(ctx *agent.Context, _ order) (string, error) { return run(ctx) })
}

func newEngine(d *Daemon, as protocol.Invoker, options agent.Options, tools ...agent.Tool) *agent.Engine {
	d.T.Helper()
	options.Tools, options.Clock, options.Log = tools, d.Clock, slog.New(slog.DiscardHandler)
	options.LeaseSeconds = protocol.MaxLeaseSeconds
	engine, err := agent.New(as, options)
	Must(d.T, err)
	return engine
}

func inBackground(t *testing.T, run func(context.Context) error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- run(t.Context()) }()
	return done
}

// answer answers the question with the given ordinal, once it has been asked, and returns it.
func answer(d *Daemon, ordinal int, text string) (question string) {
	d.T.Helper()
	var asked protocol.DecisionChange
	d.Operator.AwaitEvent(protocol.DecisionAsked, func(e protocol.Event) bool {
		ordinal--
		return ordinal == 0 && protocol.Unmarshal(e.Data, &asked) == nil
	})
	Call(d.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: asked.ID, Answer: text})
	return asked.Question
}

func commits(d *Daemon) []protocol.Commit {
	return Call(d.Operator, protocol.CommitsSearch, protocol.CommitFilter{})
}
