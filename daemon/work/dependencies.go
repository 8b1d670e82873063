package work

import (
	"slices"
	"strconv"
	"strings"

	"delta/protocol"
	"delta/store"
)

func dependencyTargets(r *store.Reader, refs []protocol.ID) ([]*store.Task, error) {
	var targets []*store.Task
	for _, ref := range refs {
		t, err := Lookup(r, ref)
		if protocol.CodeOf(err) == protocol.NotFound || err == nil && t.Conversation {
			return nil, protocol.Invalid.Errorf("depends_on names %.40q, which is no task; give a task's number or id", ref)
		}
		if err != nil {
			return nil, err
		}
		if !slices.Contains(targets, t) {
			targets = append(targets, t)
		}
	}
	return targets, nil
}

func numberOf(t *store.Task) int64 { return t.Number }

func dependentOf(d store.Dependency) int64 { return d.Task }

func required(r *store.Reader, t *store.Task) ([]*store.Task, error) {
	edges, err := r.Dependencies(t.Number)
	if err != nil {
		return nil, err
	}
	tasks, err := r.TasksByNumber(Each(edges, func(d store.Dependency) int64 { return d.Requires }))
	return slices.DeleteFunc(tasks, isDeleted), err
}

// Prerequisites returns the tasks that one waits or waited for: its dependencies and its children.
func Prerequisites(r *store.Reader, t *store.Task) ([]*store.Task, error) {
	dependencies, err := required(r, t)
	if err != nil {
		return nil, err
	}
	children, err := r.Children(t)
	return append(dependencies, children...), err
}

func isDeleted(t *store.Task) bool { return t.Deleted }

// AddDependency makes the task with that number wait for target. It leaves the check for a cycle, and the task's count of
// blockers, to the caller.
func AddDependency(tx *store.Tx, by *store.Actor, number int64, target *store.Task) error {
	if err := tx.AddDependency(store.Dependency{Task: number, Requires: target.Number, ByPerson: by.IsPerson()}); err != nil {
		return err
	}
	target.HasDependents = true
	return tx.SaveTask(target)
}

// replaceDependencies leaves saving t to the caller.
func replaceDependencies(tx *store.Tx, by *store.Actor, t *store.Task, refs []protocol.ID, cycles *CycleCheck) (changed bool, err error) {
	added, err := dependencyTargets(&tx.Reader, refs)
	if err != nil {
		return false, err
	}
	edges, err := tx.Dependencies(t.Number)
	if err != nil {
		return false, err
	}
	var dropped []store.Dependency
	for _, edge := range edges {
		kept := slices.IndexFunc(added, func(target *store.Task) bool { return target.Number == edge.Requires })
		switch {
		case kept >= 0:
			added = slices.Delete(added, kept, kept+1)
		case edge.ByPerson && !by.IsPerson() && !t.Deleted:
			return false, personOnly("remove a dependency that a person added", t)
		default:
			dropped = append(dropped, edge)
		}
	}
	if len(added)+len(dropped) == 0 {
		return false, nil
	}
	if err := cycles.Admit(tx, t, added); err != nil {
		return false, err
	}
	for _, target := range added {
		if err := AddDependency(tx, by, t.Number, target); err != nil {
			return false, err
		}
	}
	for _, edge := range dropped {
		if err := tx.RemoveDependency(edge); err != nil {
			return false, err
		}
	}
	blockers, err := tx.CountBlockers([]int64{t.Number})
	t.Blockers = blockers[t.Number]
	return true, err
}

// propagate tells what waits on t that t has just become done, or is no longer.
func propagate(tx *store.Tx, by *store.Actor, t *store.Task) error {
	if err := tellDependents(tx, by, t); err != nil {
		return err
	}
	return settleParent(tx, by, t)
}

func tellDependents(tx *store.Tx, by *store.Actor, t *store.Task) error {
	if !t.HasDependents {
		return nil
	}
	return updateDependents.Start(tx, store.FollowUp{Subject: string(protocol.TaskNumber(t.Number)), Actor: by.Number})
}

// updateDependents counts each dependent's blockers afresh, so it comes out right whatever happens between its steps.
var updateDependents = store.DeclareFollowUp("update dependents", func(tx *store.Tx, f *store.FollowUp) (bool, error) {
	t, err := tx.Task(tx.TaskNumber(protocol.ID(f.Subject)))
	if err != nil {
		return false, err
	}
	by := tx.Actor(f.Actor)
	if t.Deleted {
		return releaseDependents(tx, by, t)
	}
	edges, err := tx.Dependents(t, f.Reached, dependentsPerUnit)
	if err != nil || len(edges) == 0 {
		return true, err
	}
	f.Reached = edges[len(edges)-1].Task
	return len(edges) < dependentsPerUnit, recountBlockers(tx, by, Each(edges, dependentOf), t)
})

const dependentsPerUnit = 32

// releaseDependents takes a few dependents from a deleted task. They inherit the dependencies that it has kept.
func releaseDependents(tx *store.Tx, by *store.Actor, deleted *store.Task) (done bool, err error) {
	inherited, err := tx.Dependencies(deleted.Number)
	if err != nil {
		return false, err
	}
	unit := max(1, dependentsPerUnit/(1+len(inherited)))
	edges, err := tx.Dependents(deleted, 0, unit)
	if err != nil {
		return false, err
	}
	for _, edge := range edges {
		if err := tx.InheritDependencies(edge); err != nil {
			return false, err
		}
		if err := tx.RemoveDependency(edge); err != nil {
			return false, err
		}
	}
	if err := recountBlockers(tx, by, Each(edges, dependentOf), deleted); err != nil {
		return false, err
	}
	if len(edges) == unit {
		return false, nil
	}
	for _, edge := range inherited {
		if err := tx.RemoveDependency(edge); err != nil {
			return false, err
		}
	}
	return true, nil
}

// recountBlockers records an event for each unfinished task that a change to cause has blocked or unblocked.
func recountBlockers(tx *store.Tx, by *store.Actor, numbers []int64, cause *store.Task) error {
	tasks, err := tx.TasksByNumber(numbers)
	if err != nil {
		return err
	}
	blockers, err := tx.CountBlockers(numbers)
	if err != nil {
		return err
	}
	change := &protocol.TaskChange{Ref: tx.TaskID(cause.Number)}
	for _, t := range tasks {
		wasBlocked := t.Blockers > 0
		t.Blockers = blockers[t.Number]
		blocked := t.Blockers > 0
		switch {
		case t.Done() || blocked == wasBlocked:
			err = tx.SaveTask(t)
		case blocked:
			err = Record(tx, by, t, protocol.TaskBlocked, change)
		default:
			err = Record(tx, by, t, protocol.TaskUnblocked, change)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func joinNumbers(numbers []int64, separator string) string {
	return strings.Join(Each(numbers, func(n int64) string { return strconv.FormatInt(n, 10) }), separator)
}
