package work_test

import (
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func beat(task protocol.Task) protocol.Heartbeat {
	return protocol.Heartbeat{StateReport: protocol.StateReport{Fence: task.Fence()}}
}

func TestHeartbeatExtendsAndStateDoesNot(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		holder, stranger := d.Worker("holder"), d.Worker("stranger")
		task := holder.Claim(d.Operator.NewTask("long build"))
		d.Advance(time.Minute)
		reported := Call(holder, protocol.TasksState, protocol.StateReport{Fence: task.Fence(), State: protocol.Errored, Detail: "disk full"})
		Equal(t, "expiry after a state", reported.LeaseExpiresAt, task.LeaseExpiresAt)
		Equal(t, "detail", reported.SessionDetail, "disk full")
		reported = Call(holder, protocol.TasksState, protocol.StateReport{Fence: task.Fence(), State: protocol.Working})
		Equal(t, "detail after a bare state", reported.SessionDetail, "")

		events := len(Call(holder, protocol.EventsList, protocol.EventFilter{}))
		Equal(t, "expiry after a heartbeat", Call(holder, protocol.TasksHeartbeat, beat(task)).LeaseExpiresAt, d.Now().Add(5*time.Minute))
		Equal(t, "events after a heartbeat", len(Call(holder, protocol.EventsList, protocol.EventFilter{})), events)

		unfenced := protocol.StateReport{Fence: protocol.Fence{ID: task.ID}, State: protocol.Working}
		Refused(stranger, protocol.TasksHeartbeat, protocol.Heartbeat{StateReport: unfenced}, protocol.LeaseLost, "held by another agent")
		Refused(stranger, protocol.TasksState, unfenced, protocol.LeaseLost)
		Refused(holder, protocol.TasksHeartbeat, protocol.Heartbeat{StateReport: protocol.StateReport{Fence: task.Fence(), Detail: "x"}}, protocol.Invalid, "state")

		d.Advance(5*time.Minute - time.Millisecond)
		Equal(t, "status just before expiry", d.Operator.Get(task.ID).Status, protocol.Claimed)
		d.Advance(time.Millisecond)
		Refused(holder, protocol.TasksHeartbeat, protocol.Heartbeat{StateReport: unfenced}, protocol.LeaseLost, "expired")
		Refused(holder, protocol.TasksState, unfenced, protocol.LeaseLost)
		Refused(holder, protocol.TasksComplete, protocol.Completion{Fence: unfenced.Fence}, protocol.LeaseLost)
	})
}

func TestReleaseHandsItsNoteToTheNextHolder(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		first, second := d.Worker("first"), d.Worker("second")
		task := d.Operator.NewTask("relay")
		bare := protocol.Release{Fence: protocol.Fence{ID: task.ID}}
		Refused(first, protocol.TasksRelease, bare, protocol.LeaseLost)
		task = first.Claim(task)
		Refused(second, protocol.TasksRelease, bare, protocol.Forbidden)
		released := Call(first, protocol.TasksRelease, protocol.Release{Fence: task.Fence(), Handoff: "tests are red"})
		Equal(t, "the released task", []any{released.Status, released.ClaimedBy, released.LeaseExpiresAt, released.SessionState},
			[]any{protocol.Open, protocol.ID(""), protocol.Time(0), protocol.State("")})

		task = second.Claim(task)
		Equal(t, "the handoff", []any{task.HandoffNote, task.HandoffState, task.HandoffBy}, []any{protocol.Text("tests are red"), protocol.Working, first.ID})
		Call(second, protocol.TasksState, protocol.StateReport{Fence: task.Fence(), State: protocol.Working, Detail: "half done"})
		forced := Call(d.Operator, protocol.TasksRelease, bare)
		Equal(t, "a forced release keeps the holder's words as the holder's",
			[]any{forced.HandoffNote, forced.HandoffBy, forced.HandoffByOperator}, []any{protocol.Text("half done"), second.ID, ""})
	})
}

func TestOneHolder_AbandonedWorkReturnsByItself(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		dead, heir := d.Worker("dead"), d.Worker("heir")
		task := dead.Claim(d.Operator.NewTask("orphan"))
		Call(dead, protocol.TasksState, protocol.StateReport{Fence: task.Fence(), State: protocol.Working, Detail: "at step 3"})
		dead.Close()

		d.Clock.Advance(5 * time.Minute) // with no call after it, so only the daemon's own timer can notice
		expiry := d.Operator.AwaitEvent(protocol.TaskLeaseExpired, OnTask(task.ID))
		Equal(t, "who ended the lease", expiry.Actor.Kind, protocol.ByDaemon)
		Equal(t, "abandoned claims", len(Call(d.Operator, protocol.FleetAttention, protocol.None{}).Buckets.AbandonedClaims), 1)

		Equal(t, "the note", heir.Claim(task).HandoffNote, "at step 3")
		Equal(t, "attention", Call(d.Operator, protocol.FleetAttention, protocol.None{}).Count, 0)
		Refused(dead, protocol.TasksComplete, protocol.Completion{Fence: task.Fence()}, protocol.LeaseLost, "held by another agent")
		dead.AwaitEvent(protocol.TaskLeaseExpired, OnTask(task.ID))
	})
}

func TestLeasesGetOneGracePeriod(t *testing.T) {
	for name, interrupt := range map[string]func(*Daemon){
		"the laptop sleeps":       func(d *Daemon) { d.Clock.Jump(8 * time.Hour) },
		"the clock is set back":   func(d *Daemon) { d.Clock.Jump(-8 * time.Hour) },
		"the daemon is restarted": func(d *Daemon) { d.Stop(); d.Clock.Advance(8 * time.Hour); d.Resume() },
	} {
		t.Run(name, func(t *testing.T) {
			EachTransport(t, func(t *testing.T, d *Daemon) {
				a, b, silent := d.Worker("a"), d.Worker("b"), d.Worker("silent")
				passedOn := silent.Claim(d.Operator.NewTask("lost before the gap"))
				d.Advance(5 * time.Minute)
				taken := a.Claim(passedOn)
				kept, lost := b.Claim(d.Operator.NewTask("kept")), silent.Claim(d.Operator.NewTask("lost"))

				interrupt(d)
				Call(a, protocol.TasksHeartbeat, beat(taken))
				Refused(silent, protocol.TasksHeartbeat, beat(passedOn), protocol.LeaseLost)
				d.Advance(4 * time.Minute)
				Call(a, protocol.TasksHeartbeat, beat(taken))
				Call(b, protocol.TasksHeartbeat, beat(kept))
				Equal(t, "the silent holder during its grace", d.Operator.Get(lost.ID).Status, protocol.Claimed)

				d.Advance(time.Minute)
				Equal(t, "holders after the grace",
					[]protocol.ID{d.Operator.Get(taken.ID).ClaimedBy, d.Operator.Get(kept.ID).ClaimedBy, d.Operator.Get(lost.ID).ClaimedBy},
					[]protocol.ID{a.ID, b.ID, ""})
			})
		})
	}
}

func TestFifthFailureParksATask(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Agent("agent", protocol.Admin)
		task := d.Operator.NewTask("cursed")

		held := agent.Claim(task)
		Call(agent, protocol.TasksRelease, protocol.Release{Fence: held.Fence()})
		held = agent.Claim(task)
		question := Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: held.Fence(), Question: "go on?"})
		d.Advance(5 * time.Minute)
		Call(d.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: question.ID, Answer: "yes"})
		Equal(t, "failures after a plain release, and an expiry while asking", agent.Get(task.ID).Failures, 0)

		for i := range protocol.FailuresToPark {
			held = agent.Claim(task)
			if i%2 == 0 {
				d.Advance(5 * time.Minute)
			} else {
				Call(agent, protocol.TasksRelease, protocol.Release{Fence: held.Fence(), State: protocol.Errored})
			}
		}
		Equal(t, "status", agent.Get(task.ID).Status, protocol.Open)
		Equal(t, "the queue", next(agent, protocol.ClaimNext{}), "nothing")
		Refused(agent, protocol.TasksClaimByID, protocol.ClaimByID{ID: task.ID}, protocol.NotReady, "parked")
		Refused(agent, protocol.TasksComplete, protocol.Completion{Fence: protocol.Fence{ID: task.ID}}, protocol.NotReady, "parked")
		Refused(agent, protocol.TasksUnpark, protocol.ByID{ID: task.ID}, protocol.Forbidden)
		Equal(t, "the inbox", Call(d.Operator, protocol.InboxList, protocol.None{})[0].Kind, protocol.InboxParked)

		Call(d.Operator, protocol.TasksUnpark, protocol.ByID{ID: task.ID})
		Equal(t, "the queue", next(agent, protocol.ClaimNext{}), "cursed")
	})
}

func TestAttentionBucketsAndFigures(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent, idle := d.Worker("agent"), d.Worker("idle")
		project := Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "Web"})
		hold := func(content string) protocol.Task {
			return *Call(agent, protocol.TasksClaimByID, protocol.ClaimByID{ID: d.Operator.NewTask(content).ID, LeaseSeconds: new(3600)}).Task
		}
		silent, errored, asking := hold("silent"), hold("errored"), hold("asking")
		d.Advance(protocol.SilentAfter)
		renewal := beat(silent)
		renewal.Automatic = true
		Call(agent, protocol.TasksHeartbeat, renewal)
		Call(agent, protocol.TasksState, protocol.StateReport{Fence: errored.Fence(), State: protocol.Errored})
		Call(agent, protocol.TasksState, protocol.StateReport{Fence: asking.Fence(), State: protocol.WaitingInput})
		looping := d.Operator.NewTask("looping", func(f *protocol.TaskFields) { f.DueDate, f.ProjectID = "2026-06-10", project.ID })
		for range 3 {
			held := agent.Claim(looping)
			Call(agent, protocol.TasksRelease, protocol.Release{Fence: held.Fence()})
		}
		late := func(f *protocol.TaskFields) { f.DueDate = "2026-06-09" }
		d.Operator.NewTask("late", late)
		finish(agent, d.Operator.NewTask("late but done", late))

		attention := Call(d.Operator, protocol.FleetAttention, protocol.None{})
		b := attention.Buckets
		Equal(t, "buckets", [][]string{contents(b.SilentHolders), contents(b.Errored), contents(b.WaitingInput), contents(b.Overdue), contents(b.Looping)},
			[][]string{{"silent"}, {"errored"}, {"asking"}, {"late"}, {"looping"}})
		Equal(t, "count", attention.Count, 5)
		Equal(t, "the holder's count", Call(agent, protocol.FleetAttention, protocol.None{}).Count, 4)
		Equal(t, "an idle worker's count", Call(idle, protocol.FleetAttention, protocol.None{}).Count, 0)

		want := protocol.Stats{
			Total: 6, TotalTasks: 6, CompletedTasks: 1, PendingTasks: 5, CompletedToday: 1, DueToday: 1, Overdue: 1, TotalAgents: 2, ActiveAgents: 2,
			ByProject: map[string]int{"Web": 1},
			ByStatus:  map[protocol.Status]int{protocol.Open: 2, protocol.Claimed: 3, protocol.Completed: 1, protocol.Delegated: 0, protocol.InReview: 0},
		}
		Equal(t, "stats", Call(d.Operator, protocol.FiguresStats, protocol.None{}), want)
		want.Total, want.TotalTasks, want.PendingTasks, want.Overdue, want.ByStatus[protocol.Open] = 5, 5, 4, 0, 1
		Equal(t, "the holder's stats", Call(agent, protocol.FiguresStats, protocol.None{}), want)
		Equal(t, "tasks this month", Call(idle, protocol.FiguresUsage, protocol.None{}).TaskCountMonth, 6)

		Call(d.Operator, protocol.ProjectsDelete, protocol.ByID{ID: project.ID})
		Equal(t, "tasks once their project is gone", Call(d.Operator, protocol.FiguresStats, protocol.None{}).Total, 6)
		Equal(t, "their project", agent.Claim(looping).ProjectID, "")
	})
}
