package agent_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"delta/agent"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

// refund is a workflow that notes each step that it runs.
func refund(ran *[]string, approve bool) agent.Workflow[order] {
	step := func(name string) agent.Action[order] {
		return agent.NewAction(name, "", func(ctx *agent.Context, o order) (string, error) {
			*ran = append(*ran, name)
			result := fmt.Sprint(name, " ", o.Number, " after ", ctx.Result("check"))
			return name + "ed", ctx.Attach(protocol.Evidence{Kind: protocol.EvidenceOutput, Ref: result})
		})
	}
	pay := step("pay")
	if approve {
		pay = pay.NeedsApproval()
	}
	return agent.NewWorkflow("refund", "Refund an order.", step("check"), pay, step("mail"))
}

var commitsNotes = calls(agent.CommitTool, `{"notes": "Refunded order 1042"}`)

func TestTheModelChoosesAWorkflowAndThenCanOnlyCommit(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		task := d.Operator.NewTask("Refund order 1042", func(f *protocol.TaskFields) { f.Review = true })
		var ran []string
		model := says(calls("refund", `{"number": 1042}`), calls("refund", `{"number": 1042}`), commitsNotes)
		Must(t, newEngine(d, d.Worker("w"), agent.Options{Model: model}, refund(&ran, false)).RunOne(t.Context()))

		Equal(t, "steps", ran, []string{"check", "pay", "mail"})
		Equal(t, "tools in the commit step", len(model.prompts[1].Tools), 1)
		Contains(t, model.heard(1), "- pay: payed")
		Contains(t, model.heard(2), "there is no tool")
		Equal(t, "status", d.Operator.Get(task.ID).Status, protocol.InReview)
		made := commits(d)
		Equal(t, "commits", fmt.Sprintln(len(made), made[0].Workflow, made[0].Checkpoint, made[0].Notes), "1 refund mail Refunded order 1042\n")
	})
}

func TestTheEngineCommitsWhenTheModelWillNot(t *testing.T) {
	t.Parallel()
	d := Start(t)
	w := d.Worker("w")
	for name, reply := range map[string]func() (agent.Message, error){
		"plain text":       func() (agent.Message, error) { return agent.Message{Text: "Done!"}, nil },
		"another tool":     func() (agent.Message, error) { return finishes, nil },
		"broken arguments": func() (agent.Message, error) { return calls(agent.CommitTool, `{"notes": "cut of`), nil },
		"unstorable notes": func() (agent.Message, error) { return calls(agent.CommitTool, `{"notes": "\u0000"}`), nil },
		"an error":         func() (agent.Message, error) { return agent.Message{}, errors.New("down") },
		"a panic":          func() (agent.Message, error) { panic("oops") },
	} {
		turns := 0
		model := agent.ModelFunc(func(context.Context, agent.Prompt) (agent.Message, error) { turns++; return reply() })
		workflow := refund(new([]string), false)
		task := Call(d.Operator, protocol.TasksCreate, workflow.Task(name, order{Number: 1}))
		Must(t, newEngine(d, w, agent.Options{Model: model}, workflow).RunOne(t.Context()))
		made := Call(d.Operator, protocol.CommitsSearch, protocol.CommitFilter{WrittenBy: task.ID})
		Equal(t, name, fmt.Sprintf("%d turns, %s, %d commit, notes %q", turns, d.Operator.Get(task.ID).Status, len(made), made[0].Notes),
			`4 turns, completed, 1 commit, notes ""`)
	}
}

// mortal is a process that dies at one of its calls: just before the daemon gets it, or just after.
type mortal struct {
	*Caller
	lives atomic.Int32 // two for each call
}

func (m *mortal) Invoke(ctx context.Context, op *protocol.Spec, in, out any) error {
	if watch, ok := in.(*protocol.AwaitLease); ok && watch.Wait > 0 {
		<-ctx.Done()
		return ctx.Err()
	}
	if m.lives.Add(-1) >= 0 {
		if err := m.Caller.Invoke(ctx, op, in, out); m.lives.Add(-1) >= 0 {
			return err
		}
	}
	return errors.New("dead")
}

func TestWhereverItsHolderDiesAWorkflowEndsWithOneCommit(t *testing.T) {
	t.Parallel()
	d := Start(t)
	first, second := d.Worker("first"), d.Worker("second")
	for lives, died := int32(0), true; died; lives++ {
		var ran []string
		workflow := refund(&ran, false)
		task := first.Claim(Call(d.Operator, protocol.TasksCreate, workflow.Task("Refund", order{Number: 1042})))
		process := &mortal{Caller: first}
		process.lives.Store(lives)
		died = newEngine(d, process, agent.Options{Model: says(commitsNotes)}, workflow).Work(t.Context(), task) != nil

		saved := len(Call(d.Operator, protocol.WorkflowsGet, protocol.ByID{ID: task.ID}).Checkpoints)
		d.Advance(6 * time.Minute)
		if !d.Operator.Get(task.ID).Completed {
			ran = ran[:saved]
			Must(t, newEngine(d, second, agent.Options{Model: says(commitsNotes)}, workflow).RunOne(t.Context()))
		}
		Equal(t, "steps up to the last checkpoint, and then the next holder's", ran, []string{"check", "pay", "mail"})
		done := d.Operator.Get(task.ID)
		Equal(t, "status", done.Status, protocol.Completed)
		Equal(t, "evidence", fmt.Sprint(len(done.Evidence), " ", done.Evidence[2].Ref), "3 mail 1042 after checked")
		Equal(t, "commits", len(Call(d.Operator, protocol.CommitsSearch, protocol.CommitFilter{WrittenBy: task.ID})), 1)
	}
}

func TestAFailedStepIsWhereTheNextHolderBegins(t *testing.T) {
	t.Parallel()
	d := Start(t)
	var ran []string
	step := func(name string) agent.Action[order] {
		return action(name, func(*agent.Context) (string, error) {
			ran = append(ran, name)
			if len(ran) == 2 {
				return "", errors.New("the bank is down")
			}
			return "", nil
		})
	}
	workflow := agent.NewWorkflow("refund", "", step("check"), step("pay"))
	task := Call(d.Operator, protocol.TasksCreate, workflow.Task("Refund", order{Number: 1}))
	w, options := d.Worker("w"), agent.Options{Labels: []string{workflow.Label()}}
	Contains(t, fmt.Sprint(newEngine(d, w, options, workflow).RunOne(t.Context())), "step pay", "the bank is down")

	changed := agent.NewWorkflow("refund", "", step("pay"), step("check"))
	Contains(t, fmt.Sprint(newEngine(d, w, options, changed).RunOne(t.Context())), "has changed")

	Must(t, newEngine(d, w, options, workflow).RunOne(t.Context()))
	Equal(t, "steps", ran, []string{"check", "pay", "pay"})
	Equal(t, "status", d.Operator.Get(task.ID).Status, protocol.Completed)
}

func TestAnApprovalOutlivesItsAsker(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]protocol.Status{agent.Approve: protocol.Completed, agent.Decline: protocol.InReview} {
		d := Start(t)
		var ran []string
		workflow := refund(&ran, true)
		task := Call(d.Operator, protocol.TasksCreate, workflow.Task("Refund", order{Number: 1042}))
		options := agent.Options{Labels: []string{workflow.Label()}}

		ctx, stop := context.WithCancel(t.Context())
		engine := newEngine(d, d.Worker("first"), options, workflow)
		stopped := inBackground(t, func(context.Context) error { return engine.Run(ctx) })
		d.Operator.AwaitEvent(protocol.DecisionAsked)
		stop()
		Must(t, <-stopped)
		Equal(t, "steps before the answer", ran, []string{"check"})

		Contains(t, answer(d, 1, reply), "pay (step 2 of 3 in refund)", "1042")
		Must(t, newEngine(d, d.Worker("second"), options, workflow).RunOne(t.Context()))
		Equal(t, "status", d.Operator.Get(task.ID).Status, want)
		Equal(t, "paid", slices.Contains(ran, "pay"), reply == agent.Approve)
		Equal(t, "commits", len(commits(d)), 1)
	}
}
