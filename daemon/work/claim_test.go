package work_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func priority(n int) func(*protocol.TaskFields) {
	return func(f *protocol.TaskFields) { f.Priority = &n }
}

func labelled(labels ...string) func(*protocol.TaskFields) {
	return func(f *protocol.TaskFields) { f.Labels = labels }
}

func assignedTo(agent *Caller) func(*protocol.TaskFields) {
	return func(f *protocol.TaskFields) { f.AssignedTo = agent.ID }
}

func after(tasks ...protocol.Task) func(*protocol.TaskFields) {
	return func(f *protocol.TaskFields) {
		for _, task := range tasks {
			f.DependsOn = append(f.DependsOn, task.ID)
		}
	}
}

func reviewed(f *protocol.TaskFields) { f.Review = true }

// next claims from the queue, and returns the task's content or "nothing".
func next(agent *Caller, in protocol.ClaimNext) string {
	agent.T.Helper()
	if task := Call(agent, protocol.TasksClaim, in).Task; task != nil {
		return task.Content
	}
	return "nothing"
}

func finish(agent *Caller, task protocol.Task) protocol.Task {
	agent.T.Helper()
	claimed := agent.Claim(task)
	return Call(agent, protocol.TasksComplete, protocol.Completion{Fence: claimed.Fence()})
}

func TestOneHolder_RacingClaimsHaveOneWinner(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agents := make([]*Caller, 32)
		for i := range agents {
			agents[i] = d.Worker(fmt.Sprint("racer-", i))
		}
		task := d.Operator.NewTask("contested")
		errs := make([]error, len(agents))
		var racing sync.WaitGroup
		for i, agent := range agents {
			racing.Go(func() { _, errs[i] = protocol.TasksClaimByID.Call(t.Context(), agent, protocol.ClaimByID{ID: task.ID}) })
		}
		racing.Wait()
		winners := 0
		for _, err := range errs {
			if err == nil {
				winners++
				continue
			}
			Equal(t, "a loser's code", protocol.CodeOf(err), protocol.Held)
			Contains(t, err.Error(), "held by another agent", "until 2026-06-10T12:05:00Z")
		}
		Equal(t, "winners", winners, 1)

		for i := range 10 {
			d.Operator.NewTask(fmt.Sprint("task ", i))
		}
		claims := make([]protocol.Claim, len(agents))
		for i, agent := range agents {
			racing.Go(func() { claims[i], errs[i] = protocol.TasksClaim.Call(t.Context(), agent, protocol.ClaimNext{}) })
		}
		racing.Wait()
		handedOut := map[protocol.ID]int{}
		for i, claim := range claims {
			Must(t, errs[i])
			if claim.Task != nil {
				handedOut[claim.Task.ID]++
				Equal(t, "claims on one task", handedOut[claim.Task.ID], 1)
			}
		}
		Equal(t, "tasks handed out", len(handedOut), 10)
	})
}

func TestOneHolder_TwoProcessesWithOneKeyCannotShareAClaim(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		first := d.Worker("shared")
		second := d.Connect(first.Key)
		task := first.NewTask("one at a time")
		old := first.Claim(task)
		Refused(second, protocol.TasksClaimByID, protocol.ClaimByID{ID: task.ID}, protocol.Held, "shared")

		d.Advance(5 * time.Minute)
		Refused(first, protocol.TasksComplete, protocol.Completion{Fence: old.Fence()}, protocol.LeaseLost, "expired")
		current := second.Claim(task)
		Equal(t, "generation", current.ClaimGeneration, old.ClaimGeneration+1)

		stale := old.Fence()
		report := protocol.StateReport{Fence: stale, State: protocol.Errored}
		Refused(first, protocol.TasksHeartbeat, protocol.Heartbeat{StateReport: report}, protocol.LeaseLost)
		Refused(first, protocol.TasksState, report, protocol.LeaseLost)
		Refused(first, protocol.TasksRelease, protocol.Release{Fence: stale}, protocol.LeaseLost)
		Refused(first, protocol.TasksComplete, protocol.Completion{Fence: stale}, protocol.LeaseLost)
		Refused(first, protocol.TasksUpdate, protocol.TaskEdit{Fence: stale, Content: protocol.Set("mine")}, protocol.LeaseLost)
		Refused(first, protocol.TasksDelete, stale, protocol.LeaseLost)
		Refused(first, protocol.TasksDelegate, protocol.Delegation{Fence: stale, TaskFields: protocol.TaskFields{Content: "child"}}, protocol.LeaseLost)
		Refused(first, protocol.CommentsCreate, protocol.NewComment{Fence: stale, Content: "hello"}, protocol.LeaseLost)
		Refused(first, protocol.LinksCreate, protocol.NewLink{Fence: stale, Kind: "branch", Ref: "b"}, protocol.LeaseLost)
		Refused(first, protocol.DecisionsAsk, protocol.Question{Fence: stale, Question: "may I?"}, protocol.LeaseLost)
		Refused(first, protocol.TasksRelease, protocol.Release{Fence: protocol.Fence{ID: task.ID, Generation: new(protocol.NoClaim)}}, protocol.LeaseLost)
		Equal(t, "the task", second.Get(task.ID).Task, current)

		Call(second, protocol.TasksComplete, protocol.Completion{Fence: current.Fence()})
		Refused(first, protocol.TasksComplete, protocol.Completion{Fence: stale}, protocol.LeaseLost)
	})
}

func TestQueueGoesByPriorityThenAgeAndHonoursFilters(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		me, other := d.Worker("me"), d.Worker("other")
		Equal(t, "an empty queue", next(me, protocol.ClaimNext{}), "nothing")
		project := Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "Web"})
		d.Operator.NewTask("someone else's", priority(1), assignedTo(other))
		d.Operator.NewTask("older")
		d.Operator.NewTask("mine", assignedTo(me))
		d.Operator.NewTask("newer")
		d.Operator.NewTask("urgent", priority(2))
		d.Operator.NewTask("one label", priority(4), labelled("go"))
		d.Operator.NewTask("both labels", priority(4), labelled("db", "go"))
		d.Operator.NewTask("in project", priority(4), func(f *protocol.TaskFields) { f.ProjectID = project.ID })

		Equal(t, "by labels", next(me, protocol.ClaimNext{Labels: []string{"go", "db"}}), "both labels")
		Equal(t, "by project", next(me, protocol.ClaimNext{ProjectID: "web"}), "in project")
		for _, want := range []string{"urgent", "older", "mine", "newer", "one label", "nothing"} {
			Equal(t, "the next task", next(me, protocol.ClaimNext{}), want)
		}
	})
}

func TestClaimByIDSaysWhyNot(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		me, other := d.Worker("me"), d.Worker("other")
		foreign := d.Operator.NewTask("foreign", assignedTo(other))
		done := finish(other, d.Operator.NewTask("done"))
		blocked := d.Operator.NewTask("blocked", after(foreign, done))
		for id, reason := range map[protocol.ID]string{foreign.ID: "assigned to another agent", done.ID: "completed", blocked.ID: "unfinished tasks: 1"} {
			Refused(me, protocol.TasksClaimByID, protocol.ClaimByID{ID: id}, protocol.NotReady, reason)
		}
		Refused(me, protocol.TasksClaimByID, protocol.ClaimByID{ID: foreign.ID, LeaseSeconds: new(29)}, protocol.Invalid, "lease_seconds")
		Refused(d.Operator, protocol.TasksClaimByID, protocol.ClaimByID{ID: foreign.ID}, protocol.Forbidden)

		claimed := *Call(other, protocol.TasksClaimByID, protocol.ClaimByID{ID: "1", LeaseSeconds: new(60)}).Task
		Equal(t, "the claim",
			[]any{claimed.Status, claimed.ClaimedBy, claimed.AssignedTo, claimed.SessionState, claimed.LeaseExpiresAt},
			[]any{protocol.Claimed, other.ID, other.ID, protocol.Working, d.Now().Add(time.Minute)})
	})
}

func TestWaitingClaimsWakeForWhateverMakesATaskReady(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		holder, waiter := d.Worker("holder"), d.Worker("waiter")
		wakes := func(want string, cause func()) {
			t.Helper()
			claimed := make(chan protocol.Claim)
			go func() {
				claim, _ := protocol.TasksClaim.Call(t.Context(), waiter, protocol.ClaimNext{Wait: 50, LeaseSeconds: new(3600)})
				claimed <- claim
			}()
			Equal(t, "a short wait", next(holder, protocol.ClaimNext{Wait: 0.02}), "nothing")
			cause()
			if claim := <-claimed; claim.Task == nil || claim.Task.Content != want {
				t.Fatalf("waiting for %q gave %+v", want, claim.Task)
			}
		}
		wakes("new", func() { d.Operator.NewTask("new") })

		first := holder.Claim(d.Operator.NewTask("first"))
		d.Operator.NewTask("second", after(first))
		wakes("second", func() { Call(holder, protocol.TasksComplete, protocol.Completion{Fence: first.Fence()}) })

		given := holder.Claim(d.Operator.NewTask("given back"))
		wakes("given back", func() { Call(holder, protocol.TasksRelease, protocol.Release{Fence: given.Fence()}) })

		holder.Claim(d.Operator.NewTask("abandoned"))
		wakes("abandoned", func() { d.Clock.Advance(5 * time.Minute) })

		Call(d.Operator, protocol.ClaimsPause, protocol.None{})
		held := d.Operator.NewTask("held back")
		Refused(holder, protocol.TasksClaimByID, protocol.ClaimByID{ID: held.ID}, protocol.NotReady, "paused")
		wakes("held back", func() { Call(d.Operator, protocol.ClaimsResume, protocol.None{}) })
	})
}

func TestEveryWaiterGetsOneOfABurstOfTasks(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		const waiters = 24
		agent := d.Worker("pool")
		claimed := make(chan protocol.Claim)
		for i := range waiters {
			go func() {
				claim, _ := protocol.TasksClaim.Call(t.Context(), agent, protocol.ClaimNext{Wait: 50, Labels: []string{fmt.Sprint("kind-", i%3)}})
				claimed <- claim
			}()
		}
		for i := range waiters {
			d.Operator.NewTask("work", labelled(fmt.Sprint("kind-", i%3)), priority(4-i%4))
		}
		for range waiters {
			if (<-claimed).Task == nil {
				t.Fatal("a waiter was never woken")
			}
		}
	})
}

// The writer remembers the front of the queue. Whatever happens to it, a claim must take what a fresh list puts first.
func TestOneHolder_AClaimTakesTheFirstReadyTask(t *testing.T) {
	t.Parallel()
	d := Start(t)
	random := rand.New(rand.NewPCG(11, 12))
	agents := []*Caller{d.Worker("a"), d.Worker("b")}
	var tasks []protocol.Task
	for step := range 900 {
		agent := pick(random, agents...)
		action := random.IntN(10)
		if filling := step/150%2 == 0; step == 0 || filling && action > 3 {
			tasks = append(tasks, d.Operator.NewTask("work", func(f *protocol.TaskFields) {
				f.Priority, f.AssignedTo = new(1+random.IntN(4)), maybe(random, agent.ID)
			}))
			continue
		}
		// Each of these may well be refused, which leaves the task as it was.
		switch some := (protocol.Fence{ID: pick(random, tasks...).ID}); action {
		case 0:
			_, _ = protocol.TasksUpdate.Call(t.Context(), d.Operator, protocol.TaskEdit{
				Fence: some, Priority: protocol.Set(new(1 + random.IntN(4))), AssignedTo: protocol.Set(maybe(random, agent.ID)),
			})
		case 1:
			_, _ = protocol.TasksRelease.Call(t.Context(), d.Operator, protocol.Release{Fence: some})
		case 2:
			_, _ = protocol.TasksDelete.Call(t.Context(), d.Operator, some)
		default:
			ready := Call(d.Operator, protocol.TasksList, protocol.TaskFilter{Ready: true, Paging: protocol.Paging{Limit: 500}}).Items
			ready = append(slices.DeleteFunc(ready, func(t protocol.Task) bool { return cmp.Or(t.AssignedTo, agent.ID) != agent.ID }), protocol.Task{})
			claimed := cmp.Or(Call(agent, protocol.TasksClaim, protocol.ClaimNext{}).Task, &protocol.Task{})
			Equal(t, fmt.Sprint("the claim at step ", step), claimed.Number, ready[0].Number)
		}
	}
}
