package work_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	. "delta/daemon/daemontest"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
	"delta/task"
)

// seedTasks adds tasks as the operator. fields is given the number that each gets.
func seedTasks(d *Daemon, count int, fields func(number int64) protocol.TaskFields) {
	d.T.Helper()
	d.Seed(func(tx *store.Tx) error {
		for range count {
			number, err := tx.NextTaskNumber()
			if err != nil {
				return err
			}
			if _, err := work.Create(tx, tx.FindActor(OperatorName), fields(number), work.Origin{}); err != nil {
				return err
			}
		}
		return nil
	})
}

func dependingOn(number int64) protocol.TaskFields {
	return protocol.TaskFields{Content: "later", DependsOn: []protocol.ID{protocol.TaskNumber(number)}}
}

func countTasks(d *Daemon, filter protocol.TaskFilter) int {
	d.T.Helper()
	filter.Include, filter.Limit = protocol.IncludePagination, 1
	return Call(d.Operator, protocol.TasksList, filter).Total
}

func TestManyDependentsAreToldInSteps(t *testing.T) {
	t.Parallel()
	const dependents = 150
	d := Start(t)
	first := protocol.Fence{ID: d.Operator.NewTask("first").ID}
	seedTasks(d, dependents, func(int64) protocol.TaskFields { return dependingOn(1) })

	d.InSteps(protocol.TaskUnblocked, dependents, func() { Call(d.Operator, protocol.TasksComplete, protocol.Completion{Fence: first}) })
	d.InSteps(protocol.TaskBlocked, dependents, func() { Call(d.Operator, protocol.TasksUncomplete, first) })
	Equal(t, "ready tasks", countTasks(d, protocol.TaskFilter{Ready: true}), 1)
	d.InSteps(protocol.TaskUnblocked, dependents, func() { Call(d.Operator, protocol.TasksDelete, first) })
	Equal(t, "ready tasks", countTasks(d, protocol.TaskFilter{Ready: true}), dependents)
	Equal(t, "the last one's dependencies", d.Operator.Get(protocol.TaskNumber(dependents+1)).DependsOn, nil)
}

func TestAcknowledgedMeansKept_DependentsAreToldAfterACrash(t *testing.T) {
	t.Parallel()
	const dependents = 100
	d := Start(t)
	d.Operator.NewTask("first")
	seedTasks(d, dependents, func(int64) protocol.TaskFields { return dependingOn(1) })
	d.Offline(func(db *store.DB) error {
		ctx, crash := context.WithCancel(t.Context())
		defer crash()
		err := db.Write(ctx, func(tx *store.Tx) error {
			tx.OnCommit(crash)
			first, err := tx.Task(1)
			if err != nil {
				return err
			}
			return work.Complete(tx, tx.FindActor(OperatorName), first, protocol.Completion{})
		})
		Must(t, err)
		last, err := store.Reading(t.Context(), db, func(r *store.Reader) (*store.Task, error) { return r.Task(dependents + 1) })
		Must(t, err)
		Equal(t, "the last one's blockers at the crash", last.Blockers, 1)
		return nil
	})
	d.Operator.AwaitEvent(protocol.TaskUnblocked, func(e protocol.Event) bool { return e.TaskNumber == dependents+1 })
	Equal(t, "ready tasks", countTasks(d, protocol.TaskFilter{Ready: true}), dependents)
}

func TestDependentsComeOutRightWhenChangesOverlap(t *testing.T) {
	t.Parallel()
	const dependents = 300
	d := Start(t)
	first := protocol.Fence{ID: d.Operator.NewTask("first").ID}
	seedTasks(d, dependents, func(int64) protocol.TaskFields { return dependingOn(1) })
	var callers sync.WaitGroup
	for i := range int64(4) {
		callers.Go(func() { Call(d.Operator, protocol.TasksComplete, protocol.Completion{Fence: first}) })
		callers.Go(func() { Call(d.Operator, protocol.TasksUncomplete, first) })
		callers.Go(func() {
			Call(d.Operator, protocol.TasksUpdate, dependOn(protocol.Task{ID: protocol.TaskNumber(dependents - i)}))
		})
	}
	callers.Wait()
	Call(d.Operator, protocol.TasksUncomplete, first)
	Equal(t, "ready while it is open", countTasks(d, protocol.TaskFilter{Ready: true}), 1+4)
	Call(d.Operator, protocol.TasksComplete, protocol.Completion{Fence: first})
	Equal(t, "ready once it is completed", countTasks(d, protocol.TaskFilter{Ready: true}), dependents)
}

func TestALongChainIsCheckedForCyclesOutsideTheWrite(t *testing.T) {
	t.Parallel()
	const length = 400
	d := Start(t)
	first, other := d.Operator.NewTask("first"), d.Operator.NewTask("other")
	second := d.Operator.NewTask("second", after(first))
	seedTasks(d, length, func(number int64) protocol.TaskFields { return dependingOn(number - 1) })
	last := protocol.TaskNumber(second.Number + length)

	refusal := Refused(d.Operator, protocol.TasksUpdate, dependOn(first, last), protocol.Cycle, "1 → 403 → 402", "(382 more)", "4 → 3 → 1")
	if len(refusal.Message) > 400 {
		t.Fatalf("the refusal has %d bytes", len(refusal.Message))
	}
	Refused(d.Operator, protocol.TasksDelegate, child(on(first), "loop", after(protocol.Task{ID: last})), protocol.Cycle)
	Equal(t, "blockers with no cycle", Call(d.Operator, protocol.TasksUpdate, dependOn(first, other.ID)).Blockers, 1)

	d.Offline(func(db *store.DB) error {
		attempts := 0
		_, err := work.CheckingCycles(t.Context(), db, func(cycles *work.CycleCheck) (protocol.None, error) {
			attempts++
			return protocol.None{}, db.Write(t.Context(), func(tx *store.Tx) error {
				if attempts == 2 { // as if another dependency had come since the search
					Must(t, tx.NextGraphVersion())
				}
				return cycles.Admit(tx, &store.Task{Number: second.Number}, []*store.Task{{Number: other.Number}})
			})
		})
		Equal(t, "writes", attempts, 3)
		return err
	})
}

func TestALargeProjectIsDeletedInSteps(t *testing.T) {
	t.Parallel()
	const tasks = 150
	d := Start(t)
	project := Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "old"})
	seedTasks(d, tasks, func(int64) protocol.TaskFields { return protocol.TaskFields{Content: "work", ProjectID: project.ID} })
	Call(d.Operator, protocol.ProjectsDelete, protocol.ByID{ID: project.ID})
	d.Operator.AwaitEvent(protocol.FollowUpStarted)
	Equal(t, "tasks", countTasks(d, protocol.TaskFilter{}), tasks)
	d.Offline(func(db *store.DB) error {
		return db.Read(t.Context(), func(r *store.Reader) error {
			left, err := r.Tasks(store.TaskQuery{Stages: task.ListedStages, Project: project.ID, Limit: 1})
			Equal(t, "tasks left in the project", len(left), 0)
			return err
		})
	})
}

func TestARevokedAgentsManyLeasesEndInSteps(t *testing.T) {
	t.Parallel()
	const leases = 20
	d := Start(t)
	agent := d.Worker("hoarder")
	for range leases {
		agent.Claim(agent.NewTask("mine"))
	}
	d.InSteps(protocol.TaskReleased, leases, func() {
		Call(d.Operator, protocol.AgentsUpdate, protocol.AgentEdit{ID: agent.ID, Active: new(false)})
	})
}

func TestLongAndShortTextsAreFoundOnEitherSideOfABlock(t *testing.T) {
	t.Parallel()
	d := Start(t)
	seedTasks(d, 300, func(number int64) protocol.TaskFields {
		return protocol.TaskFields{Content: fmt.Sprintf("item-%d-end", number), Description: strings.Repeat("text ", int(number%2)*300)}
	})
	Call(d.Operator, protocol.TasksUpdate, protocol.TaskEdit{Fence: protocol.Fence{ID: "299"}, Content: protocol.Set("renamed")})
	seedTasks(d, 212, func(int64) protocol.TaskFields { return protocol.TaskFields{Content: "filler"} })
	for text, want := range map[string]int{"item-7-end": 1, "item-8-end": 1, "item-297-end": 1, "item-298-end": 1, "item-299-end": 0, "renamed": 1} {
		Equal(t, "tasks that hold "+text, countTasks(d, protocol.TaskFilter{Search: text}), want)
	}
}
