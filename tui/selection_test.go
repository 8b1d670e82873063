package tui_test

import (
	"fmt"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestTheCursorNeverMovesByItself(t *testing.T) {
	t.Parallel()
	d := Start(t)
	boss := d.Operator
	a, b, c := boss.NewTask("Task A"), boss.NewTask("Task B"), boss.NewTask("Task C")
	p := watch(d, 120, 30)
	p.types("3", "Task C")
	p.types("j")
	p.isOn("Task B")

	Call(boss, protocol.TasksUpdate, protocol.TaskEdit{Fence: protocol.Fence{ID: c.ID}, Priority: protocol.Set(new(1))})
	Call(boss, protocol.TasksDelete, protocol.Fence{ID: a.ID})
	for i := range 100 { // more than a page, so B leaves it
		boss.NewTask(fmt.Sprint("Urgent ", i), priority(2))
	}
	p.sees("/65+")
	p.isOn("Task B")
	p.types("c"+"Still yours"+enter, "Commented on #2")
	Equal(t, "B's comments", len(boss.Get(b.ID).Comments), 1)
}

func TestAConfirmationIsBoundToItsItem(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker := d.Worker("api-1")
	first, second := worker.Claim(d.Operator.NewTask("First")), worker.Claim(d.Operator.NewTask("Second"))
	p := watch(d, 120, 30)
	p.types("2", "r release")
	p.types("r", "Release #1?")

	// The same task under a new claim is another lease.
	Call(worker, protocol.TasksRelease, protocol.Release{Fence: first.Fence()})
	first = worker.Claim(first)
	p.sees("Release #1?", "dealt with elsewhere")
	p.types("y", "nothing was done")
	p.isOn("gone")
	p.types("r")
	p.leaves("gone")
	for _, held := range []protocol.Task{first, second} {
		Call(worker, protocol.TasksHeartbeat, protocol.Heartbeat{StateReport: protocol.StateReport{Fence: held.Fence()}})
	}
	Lacks(t, p.Text(), "Release #")
}

func TestAVerdictFallsOnlyOnTheHandInThatWasShown(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker := d.Worker("api-1")
	task := d.Operator.NewTask("Risky", needsReview)
	finish(worker, worker.Claim(task))
	p := watch(d, 120, 30)
	p.sees("a accept")

	Call(d.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Reject, Note: "No"})
	d.Advance(time.Second)
	finish(worker, worker.Claim(task))
	p.isOn("gone")
	p.types("a", "nothing was done")
	Equal(t, "its status", worker.Get(task.ID).Status, protocol.InReview)
}

func TestMarkedRowsShareOneAction(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker, heir := d.Worker("api-1"), d.Worker("web-1")
	var held []protocol.Task
	for _, title := range []string{"One", "Two", "Three"} {
		held = append(held, worker.Claim(d.Operator.NewTask(title)))
	}
	p := watch(d, 120, 30)
	p.types("2", "R reassign")
	p.types(" j ", "2 marked")
	p.types("Rweb"+enter, "Give 2 tasks to web-1?", "#1 One", "#3 Three")
	p.types("y", "Assigned 2 tasks")
	for i, want := range []protocol.Status{protocol.Open, protocol.Claimed, protocol.Open} {
		now := d.Operator.Get(held[i].ID)
		Equal(t, now.Content, now.Status, want)
		Equal(t, now.Content+" is the heir's", now.AssignedTo == heir.ID, want == protocol.Open)
	}
}

func TestALongListLoadsAsItIsScrolled(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for i := range 150 {
		d.Operator.NewTask(fmt.Sprint("Chore ", i+1))
	}
	p := watch(d, 120, 30)
	p.types("3", "1/64+")
	p.types("G", "64/128+")
	p.types("G", "128/150")
	p.types("G")
	p.isOn("Chore 150")
}

func TestALeaseThatEndsLeavesTheGlanceBesideTheInbox(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("api-1")
	held := agent.Claim(agent.NewTask("Soon over"))
	p := watch(d, 140, 40)
	p.sees("Soon over")
	finish(agent, held)
	p.sees("No agent holds a task.")
}
