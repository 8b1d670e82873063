package runs_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func outcomeOf(d *Daemon, run running) protocol.Outcome {
	return Call(d.Operator, protocol.RunsGet, protocol.AwaitRun{RunRef: run.ref}).Outcome
}

func TestAHoldEndsTheLeaseAndOnlyAPersonUndoesIt(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		admin := d.Agent("admin", protocol.Admin)
		task := admin.NewTask("work")
		run := startRun(d, admin, task)
		Call(admin, protocol.TasksState, protocol.StateReport{Fence: run.task.Fence(), State: protocol.Errored})

		held := Call(d.Operator, protocol.TasksHold, protocol.Steer{ID: task.ID, Note: "wait for the schema"})
		Equal(t, "task", fmt.Sprint(held.Stage, " ", held.Failures, " ", held.ParkedBy), "parked 0 "+OperatorName)
		Equal(t, "note", fmt.Sprint(held.HandoffByOperator, ": ", held.HandoffNote), OperatorName+": wait for the schema")
		Equal(t, "outcome meanwhile", outcomeOf(d, run), protocol.OutcomeHeld)

		Refused(admin, protocol.RunsFinish, ending(run.ref, protocol.OutcomeCompleted), protocol.LeaseLost)
		Equal(t, "outcome", Call(admin, protocol.RunsFinish, ending(run.ref, protocol.OutcomeFailed)).Outcome, protocol.OutcomeHeld)
		fence := protocol.Fence{ID: task.ID}
		Refused(admin, protocol.TasksClaimByID, protocol.ClaimByID{ID: task.ID}, protocol.NotReady)
		Refused(admin, protocol.TasksComplete, protocol.Completion{Fence: fence}, protocol.NotReady)
		Refused(admin, protocol.TasksDelete, fence, protocol.Forbidden)
		Refused(admin, protocol.TasksDelegate, protocol.Delegation{Fence: fence, TaskFields: protocol.TaskFields{Content: "the same"}}, protocol.Forbidden)

		Equal(t, "holder of the hold", Call(d.Operator, protocol.TasksUnpark, protocol.ByID{ID: task.ID}).ParkedBy, "")
		admin.Claim(task)
	})
}

func TestExcusingAFailureDoesNotUndoAHold(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent, task := d.Worker("w"), d.Operator.NewTask("work")
	var last running
	for range protocol.FailuresToPark {
		last = startRun(d, agent, task)
		Call(agent, protocol.RunsFinish, ending(last.ref, protocol.OutcomeFailed))
	}
	Call(d.Operator, protocol.TasksHold, protocol.Steer{ID: task.ID})
	Call(agent, protocol.RunsExcuse, last.ref)
	Equal(t, "stage", d.Operator.Get(task.ID).Stage, protocol.StageParked)
}

func TestACommentAndAnAnswerShowWhetherTheModelHasHadThem(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("w")
	task := agent.Claim(d.Operator.NewTask("work"))
	Call(agent, protocol.CommentsCreate, protocol.NewComment{Fence: task.Fence(), Content: "on it"})
	comment := Call(d.Operator, protocol.CommentsCreate, protocol.NewComment{Fence: protocol.Fence{ID: task.ID}, Content: "use tabs"})
	question := Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: task.Fence(), Question: "Why?"})
	Call(d.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: question.ID, Answer: "Habit"})
	hearing := func() []string {
		shown := d.Operator.Get(task.ID)
		return []string{protocol.Hearing(shown.Comments[0].Heard), protocol.Hearing(shown.Comments[1].Heard), protocol.Hearing(shown.Decisions[0].Heard)}
	}
	const yes, no = "the model has had it", "the model has not had it yet"
	Equal(t, "at first", hearing(), []string{"", no, no})
	Call(agent, protocol.WordsHeard, protocol.HeardWords{Fence: task.Fence(), IDs: []protocol.ID{comment.ID}})
	Equal(t, "after the comment", hearing(), []string{"", yes, no})
	Call(agent, protocol.WordsHeard, protocol.HeardWords{Fence: task.Fence(), IDs: []protocol.ID{question.ID}})
	Equal(t, "after the answer", hearing(), []string{"", yes, yes})
}

func attendance() protocol.Attendance {
	return protocol.Attendance{ID: protocol.NewID(), RunnerFields: protocol.RunnerFields{Machine: "box", Harness: "sh", Jobs: 1}}
}

func claimSoon(t *testing.T, agent *Caller, demand protocol.ClaimNext) <-chan *protocol.Task {
	demand.Wait = protocol.MaxWaitSeconds
	claimed := make(chan *protocol.Task, 1)
	go func() {
		claim, _ := protocol.TasksClaim.Call(t.Context(), agent, demand)
		claimed <- claim.Task
	}()
	return claimed
}

func TestAPausedRunnerGetsNothingWhileItsFellowGoesOn(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("w")
	paused, fellow := Call(agent, protocol.RunnersAttend, attendance()), Call(agent, protocol.RunnersAttend, attendance())
	Equal(t, "state", Call(d.Operator, protocol.RunnersPause, protocol.ByID{ID: "1"}).State, protocol.RunnerStatePaused)
	waiting := claimSoon(t, agent, protocol.ClaimNext{Runner: paused.ID})
	first, second := d.Operator.NewTask("first"), d.Operator.NewTask("second")
	Equal(t, "the fellow's task", (<-claimSoon(t, agent, protocol.ClaimNext{Runner: fellow.ID})).ID, first.ID)
	Call(d.Operator, protocol.RunnersResume, protocol.ByID{ID: paused.ID})
	Equal(t, "the task after the pause", (<-waiting).ID, second.ID)
}

func TestARunnerVanishesWhenItHangsUpOrFallsSilent(t *testing.T) {
	t.Parallel()
	d := Start(t, OverREST)
	agent := d.Worker("w")
	listed := func() int { return len(Call(d.Operator, protocol.RunnersList, protocol.None{})) }
	killed := attendance()
	killed.Wait = protocol.MaxWaitSeconds
	ctx, kill := context.WithCancel(t.Context())
	go func() { _, _ = protocol.RunnersAttend.Call(ctx, agent, killed) }()
	d.Operator.AwaitEvent(protocol.RunnerJoined)
	Equal(t, "listed", listed(), 1)
	kill()
	left := d.Operator.AwaitEvent(protocol.RunnerLeft)
	Equal(t, "listed after hanging up", listed(), 0)

	sleeper := attendance()
	Call(agent, protocol.RunnersAttend, sleeper)
	Call(d.Operator, protocol.RunnersPause, protocol.ByID{ID: sleeper.ID})
	d.Advance(time.Minute)
	d.Operator.AwaitEvent(protocol.RunnerLeft, func(e protocol.Event) bool { return e.Seq > left.Seq })
	Equal(t, "listed after falling silent", listed(), 0)
	Call(agent, protocol.RunnersAttend, attendance())
	Equal(t, "state on waking", Call(agent, protocol.RunnersAttend, sleeper).State, protocol.RunnerStatePaused)
}
