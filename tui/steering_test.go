package tui_test

import (
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// startWork begins a run that has logged a step, changed some lines and cost a dollar and a half.
func startWork(agent *Caller, task protocol.Task) protocol.RunRef {
	task = agent.Claim(task)
	run := protocol.RunRef{ID: task.ID, Run: Call(agent, protocol.RunsStart, protocol.NewRun{Fence: task.Fence(), Harness: "claude"}).Number}
	Call(agent, protocol.RunsAppendLog, protocol.LogPiece{RunRef: run, Piece: 1, Text: "$ go test ./cart\n  ok\n"})
	Call(agent, protocol.RunsUpdate, protocol.RunProgress{
		RunRef: run, RunUsage: protocol.RunUsage{CostUSD: new(1.5)}, Size: &protocol.ChangeSize{Files: 2, Added: 40, Removed: 3},
	})
	return run
}

func TestARunIsWatchedInterruptedHeldAndStartedAgain(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("api-1")
	run := startWork(agent, d.Operator.NewTask("Mend the cart"))
	p := watch(d, 140, 36)
	p.types("2", "I interrupt")
	p.types("z", "$ go test ./cart", "+40 -3", "$1.50")
	p.seesNo("Task #1")
	p.types("z", "Task #1")

	p.types("I"+"use the old table"+submit, "Interrupted #1", "the model has not had it yet")
	Equal(t, "interruptions", Call(agent, protocol.RunsGet, protocol.AwaitRun{RunRef: run}).Interrupts, 1)
	p.types("H"+submit, "Put #1 on hold")
	p.types("1", "on hold", "On hold")
	p.types("S"+submit, "Started #1 again", "Nothing needs you")
	Equal(t, "the next run starts again", Call(agent, protocol.ChangesGroundwork, protocol.Fence{ID: agent.Claim(d.Operator.Get(run.ID).Task).ID}).Restart, true)
}

func TestABudgetIsSetReachedAndRaisedFromTheInbox(t *testing.T) {
	t.Parallel()
	d := Start(t)
	run := startWork(d.Worker("api-1"), d.Operator.NewTask("Mend the cart"))
	p := watch(d, 140, 36)
	p.types("2"+tabs(2), "by day", "$1.50")
	p.types("bb", "by agent", "api-1")
	p.types("["+"[", "I interrupt")
	p.types("$"+"1,5"+enter, "is not a budget")
	p.types(wipe+"1"+enter, "The budget is now $1")
	p.types("1", "$1.50 of $1 used", "enter raise it")
	p.types(enter+enter, "The budget is now $3", "Nothing needs you")
	Equal(t, "why it is not ready", d.Operator.Get(run.ID).NotReady, "")
}

func TestARunnerIsPausedAndResumed(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := watch(d, 140, 36)
	p.types("2"+tab, "No runner is there")
	fields := protocol.RunnerFields{Machine: "attic", Harness: "codex", Jobs: 2}
	Call(d.Worker("api-1"), protocol.RunnersAttend, protocol.Attendance{ID: protocol.NewID(), RunnerFields: fields})
	p.sees("api-1 on attic", "codex", "idle")
	p.types("p", "paused", "u let it go on")
	Equal(t, "state", Call(d.Operator, protocol.RunnersList, protocol.None{})[0].State, protocol.RunnerStatePaused)
	p.types("u", "takes tasks again", "idle")
}

func TestADigitAnswersOnlyWhereOptionsAreNumbered(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("api-1")
	question := ask(agent, agent.Claim(d.Operator.NewTask("Deploy")), "When?", "Now", "Monday")
	p := watch(d, 140, 36)
	p.sees("enter answer", "Monday")
	Lacks(t, p.Text(), "2 Monday")
	p.types("2", "▸Leases")
	p.types("1", "enter answer")
	p.types(enter, "2 Monday")
	p.types("2", "Answered api-1")
	Equal(t, "the answer", answerTo(agent, question), "Monday")
}
