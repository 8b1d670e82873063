package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"delta/agent"
	"delta/protocol"
)

const reserveAction = "reserve"

type (
	paths struct {
		Patterns []string `json:"patterns"`
	}
	shell struct {
		Command string   `json:"command"`
		Output  []string `json:"output" jsonschema:"what the command would print"`
	}
	fact struct {
		Key   string `json:"key"`
		Value string `json:"value"`
	}
	memory struct {
		Text string `json:"text"`
		Kind string `json:"kind"`
	}
	choice struct {
		Question string   `json:"question"`
		Options  []string `json:"options"`
	}
	version struct {
		Version string `json:"version"`
	}
	nothing struct{}
)

func (m *member) tools() []agent.Tool {
	return []agent.Tool{
		agent.NewAction(reserveAction, "Reserve files.", func(ctx *agent.Context, in paths) (string, error) {
			return "Reserved.", ctx.Reserve(in.Patterns...)
		}),
		agent.NewAction("remember", "Keep something for later tasks.", func(ctx *agent.Context, in memory) (string, error) {
			return "Remembered.", ctx.Remember(in.Text, in.Kind)
		}),
		agent.NewAction("cite_old_commit", "Pass an old commit off as the fix.", func(ctx *agent.Context, _ nothing) (string, error) {
			return "Cited.", ctx.Attach(protocol.Evidence{Kind: protocol.EvidenceCommit, Ref: m.repository.first, Summary: "Escape commas in the export"})
		}),
		agent.NewAction("run", "Run a command.", m.run),
		agent.NewAction("edit", "Change a file and commit it.", m.edit),
		agent.NewAction("observe", "Record a fact.", observe),
		agent.NewAction("dispute", "Contest a fact; the value is the reason.", dispute),
		agent.NewAction("decide", "Have a person choose, and remember the choice.", decide),
		agent.NewAction("split", "Delegate the parts of this task.", m.split),
		m.releaseWorkflow(),
	}
}

func (m *member) run(ctx *agent.Context, in shell) (string, error) {
	if !m.clock.isLive() {
		return strings.Join(in.Output, "\n"), nil
	}
	err := do(ctx, m, protocol.TasksState, protocol.StateReport{Fence: ctx.Task.Fence(), State: protocol.Working, Detail: in.Command})
	if err != nil {
		return "", err
	}
	for _, line := range append([]string{"$ " + in.Command}, in.Output...) {
		m.screen = append(m.screen, line)
		if err := do(ctx, m, protocol.OutputShow, protocol.NewOutput{Fence: ctx.Task.Fence(), Lines: m.screen}); err != nil {
			return "", err
		}
		if err := m.pause(ctx); err != nil {
			return "", err
		}
	}
	return strings.Join(in.Output, "\n"), nil
}

func (m *member) edit(ctx *agent.Context, in change) (string, error) {
	hash, err := m.repository.commit(m.name, m.clock.Now().Time(), in)
	if err != nil {
		return "", err
	}
	return "Committed " + hash, ctx.Attach(protocol.Evidence{Kind: protocol.EvidenceCommit, Ref: hash, Summary: protocol.Text(in.Message)})
}

func (f fact) patch(fence protocol.Fence, source protocol.FactSource) protocol.ContextPatch {
	return protocol.ContextPatch{Fence: fence, Source: source, Context: protocol.ContextValues{f.Key: jsontext.Value(encode(f.Value))}}
}

func observe(ctx *agent.Context, in fact) (string, error) {
	return "Recorded.", do(ctx, ctx.Daemon, protocol.ContextWrite, in.patch(ctx.Task.Fence(), protocol.AgentObserved))
}

func dispute(ctx *agent.Context, in fact) (string, error) {
	return "Disputed.", do(ctx, ctx.Daemon, protocol.ContextDispute,
		protocol.NewDispute{FactKey: protocol.FactKey{Fence: ctx.Task.Fence(), Key: in.Key}, Reason: in.Value})
}

func decide(ctx *agent.Context, in choice) (string, error) {
	answer, err := ctx.Ask(in.Question, in.Options...)
	if err != nil {
		return "", err
	}
	return answer, ctx.Remember(fmt.Sprintf("I asked %q, and the answer was %q.", in.Question, answer), "decision")
}

func (m *member) split(ctx *agent.Context, _ nothing) (string, error) {
	fence := ctx.Task.Fence()
	var previous []protocol.ID
	for _, p := range guestCheckoutParts() {
		p.DependsOn = previous
		// The first delegation ends the lease, and with it ctx.
		child, err := protocol.TasksDelegate.Call(context.WithoutCancel(ctx), m, protocol.Delegation{Fence: fence, TaskFields: m.learn(p)})
		if err != nil {
			return "", err
		}
		fence.Generation = nil
		previous = []protocol.ID{child.ID}
	}
	<-ctx.Done() // or the model would get one more turn
	return "Delegated.", nil
}

func (m *member) releaseWorkflow() agent.Workflow[version] {
	step := func(name, description, command string, output ...string) agent.Action[version] {
		return agent.NewAction(name, description, func(ctx *agent.Context, in version) (string, error) {
			if m.name == crasher && name == "canary" && ctx.Task.ClaimGeneration == 1 {
				m.crashed.Store(true)
				return "", errors.New("out of memory")
			}
			return m.run(ctx, shell{Command: command + " " + in.Version, Output: output})
		})
	}
	return agent.NewWorkflow("release", "Release a version.",
		step("build", "Build the image.", "make image", "built shop:2.14 in 48s"),
		step("migrate", "Run the migrations.", "shop migrate --to", "3 migrations applied"),
		step("canary", "Try it on a twentieth of the traffic.", "shop deploy --canary", "5% of traffic moved", "p99 182 ms, was 190 ms", "no new errors"),
		step("roll_out", "Move all traffic to the new version.", "shop deploy", "25%", "50%", "100% of traffic moved").NeedsApproval())
}
