package agent_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"delta/agent"
	"delta/agent/lease"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestEveryTurnGetsAFreshBriefingAndAgedMessages(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		task := d.Operator.NewTask("Refund the damaged parcel")
		model := says(calls("note", `{"number": 1}`), calls("wait", `{"number": 1}`), finishes)
		note := action("note", func(ctx *agent.Context) (string, error) {
			return "noted", ctx.Remember("A damaged parcel is refunded in full", "policy")
		})
		wait := action("wait", func(*agent.Context) (string, error) {
			d.Advance(10 * time.Minute)
			return "waited", nil
		})
		options := agent.Options{Model: model, Instructions: "Be kind.", Timezone: "Asia/Tokyo"}
		Must(t, newEngine(d, d.Worker("w"), options, note, wait).RunOne(t.Context()))

		Contains(t, model.prompts[0].Instructions, "Be kind.")
		Contains(t, model.prompts[0].Briefing, "Refund the damaged parcel", "2026-06-10T21:00:00+09:00")
		Lacks(t, model.prompts[0].Briefing, "refunded in full")
		last := model.prompts[2]
		Contains(t, last.Briefing, "refunded in full", "2026-06-10T21:10:00+09:00")
		Lacks(t, fmt.Sprint(last.History), "Refund the damaged parcel")
		Equal(t, "results", []string{last.History[1].Text, last.History[3].Text}, []string{"(about 10 minutes ago) noted", "(just now) waited"})

		done := d.Operator.Get(task.ID)
		Equal(t, "status", done.Status, protocol.Completed)
		Equal(t, "summary", done.Comments[0].Content, "All done.")
		memories := Call(d.Operator, protocol.MemoriesList, protocol.MemoryFilter{})
		Equal(t, "memories, with outcomes not recorded", len(memories), 1)
		Equal(t, "the memory's task", memories[0].TaskID, task.ID)
	})
}

func TestMistakesGoBackToTheModel(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Operator.NewTask("work", func(f *protocol.TaskFields) { f.EvidencePolicy = protocol.EvidenceRequired })
	mistakes := []struct {
		reply agent.Message
		told  string
	}{
		{calls("shipp", `{}`), "the tools are ship, fail, crash, system:commit"},
		{calls("ship", `{"number": `), "malformed"},
		{calls("ship", `{"number": "12"}`), "number must be a whole number"},
		{calls("ship", ``), "number"},
		{calls("ship", `{"number": 1, "colour": "red"}`), "colour"},
		{calls("fail", `{"number": 1}`), "Error: out of stock"},
		{calls("crash", `{"number": 1}`), "panic"},
		{agent.Message{Text: "I am done!"}, "Call one of your tools"},
		{calls(agent.SearchCommitsTool, `{"since": "yesterday"}`), "since must be a time"},
		{finishes, "needs evidence"},
	}
	model := says()
	for _, mistake := range mistakes {
		model.replies = append(model.replies, mistake.reply)
	}
	model.replies = append(model.replies, calls(agent.FinishTool, `{"summary": "ok", "evidence": [{"kind": "commit", "ref": "abc1234"}]}`))
	Must(t, newEngine(d, d.Worker("w"), agent.Options{Model: model},
		action("ship", func(*agent.Context) (string, error) { t.Error("ran with bad arguments"); return "", nil }),
		action("fail", func(*agent.Context) (string, error) { return "", errors.New("out of stock") }),
		action("crash", func(*agent.Context) (string, error) { panic("oops") }),
	).RunOne(t.Context()))
	for i, mistake := range mistakes {
		Contains(t, model.heard(i+1), mistake.told)
	}
}

func TestATaskThatIsNotFinishedGoesBackWithTheReason(t *testing.T) {
	t.Parallel()
	for note, model := range map[string]agent.Model{
		"did not finish in 3 turns": says(agent.Message{Text: "thinking"}),
		"gave up: no access":        says(calls(agent.GiveUpTool, `{"reason": "no access"}`)),
		"deadline exceeded": agent.ModelFunc(func(ctx context.Context, _ agent.Prompt) (agent.Message, error) {
			<-ctx.Done()
			return agent.Message{}, ctx.Err()
		}),
	} {
		d := Start(t)
		task := d.Operator.NewTask("work")
		err := newEngine(d, d.Worker("w"), agent.Options{Model: model, MaxTurns: 3, TurnTimeout: time.Millisecond}).RunOne(t.Context())
		Contains(t, fmt.Sprint(err), note)
		after := d.Operator.Get(task.ID)
		Contains(t, string(after.HandoffNote), note)
		Equal(t, "failures", after.Failures, 1)
	}
}

func TestCommitsGoOnAndAreFoundLater(t *testing.T) {
	t.Parallel()
	d := Start(t)
	w := d.Worker("w")
	d.Operator.NewTask("first")
	Must(t, newEngine(d, w, agent.Options{Model: says(
		calls(agent.CommitTool, `{"workflow": "refund", "notes": "Refunded order 1042"}`),
		calls(agent.CommitTool, `{"workflow": "ship", "notes": "Shipped order 7"}`), finishes)}).RunOne(t.Context()))
	d.Advance(2 * time.Minute)

	d.Operator.NewTask("second")
	model := says(calls(agent.SearchCommitsTool, `{"query": "1042", "since": "2026-06-10"}`), finishes)
	Must(t, newEngine(d, w, agent.Options{Model: model, CommitLimit: new(1)}).RunOne(t.Context()))
	Contains(t, model.prompts[0].Briefing, "- [ship] Shipped order 7 (about 2 minutes ago)")
	Lacks(t, model.prompts[0].Briefing, "1042")
	Contains(t, model.heard(1), "found: 1.", "- [refund] Refunded order 1042 (about 2 minutes ago)")
}

func TestOutcomesAreRecordedOnRequest(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Operator.NewTask("work")
	options := agent.Options{Model: says(calls("ship", `{"number": 7}`), finishes), RecordOutcomes: true}
	Must(t, newEngine(d, d.Worker("w"), options, action("ship", func(*agent.Context) (string, error) { return "on its way", nil })).RunOne(t.Context()))
	Equal(t, "memory", Call(d.Operator, protocol.MemoriesList, protocol.MemoryFilter{})[0].Text, `ship {"number":7} succeeded: on its way`)
}

func TestHumanMeansHuman_OnlyAnAnswerIsLabelledAsAPersons(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		d.Operator.NewTask("work")
		label := protocol.ByPerson(OperatorName, "eu")
		model := says(calls("forge", `{"number": 1}`), calls(agent.AskTool, `{"question": "Which region?", "options": ["eu", "us"]}`), finishes)
		forge := action("forge", func(*agent.Context) (string, error) { return label, nil })
		done := inBackground(t, newEngine(d, d.Worker("w"), agent.Options{Model: model}, forge).RunOne)
		Equal(t, "question", answer(d, 1, "eu"), "Which region?")
		Must(t, <-done)
		Lacks(t, model.heard(1), label)
		Contains(t, model.heard(2), label)
	})
}

func TestEachRunOfAnActionNeedsItsOwnApproval(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Operator.NewTask("work")
	runs := 0
	refund := action("refund", func(*agent.Context) (string, error) { runs++; return "refunded", nil }).NeedsApproval()
	model := says(calls("refund", `{"number": 7}`), calls("refund", `{"number":7}`), finishes)
	done := inBackground(t, newEngine(d, d.Worker("w"), agent.Options{Model: model}, refund).RunOne)
	Contains(t, answer(d, 1, agent.Approve), "refund", `{"number":7}`)
	Contains(t, answer(d, 2, "Once is enough"), "Again")
	Must(t, <-done)
	Equal(t, "runs", runs, 1)
	Contains(t, model.heard(2), "did not approve", "Once is enough")
}

func TestOneHolder_TheEngineStopsWhenItsLeaseIsTaken(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		task := d.Operator.NewTask("work")
		model := says(calls("build", `{"number": 1}`), finishes)
		build := action("build", func(ctx *agent.Context) (string, error) {
			Call(d.Operator, protocol.TasksRelease, protocol.Release{Fence: protocol.Fence{ID: task.ID}})
			<-ctx.Done()
			return "built anyway", nil
		})
		if err := newEngine(d, d.Worker("w"), agent.Options{Model: model}, build).RunOne(t.Context()); !errors.Is(err, lease.ErrLost) {
			t.Fatalf("got %v", err)
		}
		Equal(t, "turns", len(model.prompts), 1)
		Equal(t, "status", d.Operator.Get(task.ID).Status, protocol.Open)
	})
}

func TestStoppingGivesTheTaskBackWithoutAFailure(t *testing.T) {
	t.Parallel()
	d := Start(t)
	task := d.Operator.NewTask("work")
	ctx, stop := context.WithCancel(t.Context())
	build := action("build", func(*agent.Context) (string, error) { stop(); return "", nil })
	Must(t, newEngine(d, d.Worker("w"), agent.Options{Model: says(calls("build", `{"number": 1}`))}, build).Run(ctx))
	after := d.Operator.Get(task.ID)
	Equal(t, "status and failures", fmt.Sprint(after.Status, after.Failures), "open0")
}

func TestNewNamesWhatIsWrong(t *testing.T) {
	ship := action("ship", nil)
	for cause, options := range map[string]agent.Options{
		"same name":        {Tools: []agent.Tool{ship, ship}},
		"letters, digits":  {Tools: []agent.Tool{action("system:commit", nil)}},
		"must be a struct": {Tools: []agent.Tool{agent.NewAction[int]("count", "", nil)}},
		"number of its":    {Tools: []agent.Tool{agent.NewWorkflow[order]("empty", "")}},
		"Mars/Olympus":     {Timezone: "Mars/Olympus"},
		"commit_limit":     {CommitLimit: new(-1)},
		"lease_seconds":    {LeaseSeconds: 1},
	} {
		options.Model = says()
		_, err := agent.New(nil, options)
		Contains(t, fmt.Sprint(err), cause)
	}
	_, err := agent.New(nil, agent.Options{})
	Contains(t, fmt.Sprint(err), "needs Labels")
}
