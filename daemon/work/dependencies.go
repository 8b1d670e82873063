package work

import (
	"slices"
	"strconv"
	"strings"

	"delta/protocol"
	"delta/store"
)

func dependencyTargets(r *store.Reader, refs []protocol.ID) (targets []*store.Task, err error) {
	for _, ref := range refs {
		t, err := Lookup(r, ref)
		if protocol.CodeOf(err) == protocol.NotFound || err == nil && t.Conversation {
			return nil, protocol.Invalid.Errorf("depends_on names %.40q, which is no task; give a task's number or id", ref)
		} else if err != nil {
			return nil, err
		}
		if !slices.Contains(targets, t) {
			targets = append(targets, t)
		}
	}
	return targets, nil
}

func required(r *store.Reader, t *store.Task) ([]*store.Task, error) {
	edges, err := r.Dependencies(t.Number)
	if err != nil {
		return nil, err
	}
	return r.TasksByNumber(Each(edges, func(d store.Dependency) int64 { return d.Requires }))
}

// addDependencies leaves saving t to the caller.
func addDependencies(tx *store.Tx, by *store.Actor, t *store.Task, targets []*store.Task) error {
	if err := checkCycle(&tx.Reader, t, targets); err != nil {
		return err
	}
	for _, target := range targets {
		if err := tx.AddDependency(store.Dependency{Task: t.Number, Requires: target.Number, ByPerson: by.IsPerson()}); err != nil {
			return err
		}
		if target.HasDependents = true; !target.Done() {
			t.Blockers++
		}
		if err := tx.SaveTask(target); err != nil {
			return err
		}
	}
	return nil
}

// replaceDependencies leaves saving t to the caller.
func replaceDependencies(tx *store.Tx, by *store.Actor, t *store.Task, refs []protocol.ID) (changed bool, err error) {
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
		switch i := slices.IndexFunc(added, func(target *store.Task) bool { return target.Number == edge.Requires }); {
		case i >= 0:
			added = slices.Delete(added, i, i+1)
		case edge.ByPerson && !by.IsPerson() && !t.Deleted:
			return false, personOnly("remove a dependency that a person added", t)
		default:
			dropped = append(dropped, edge)
		}
	}
	if err := addDependencies(tx, by, t, added); err != nil {
		return false, err
	}
	for _, edge := range dropped {
		target, err := tx.Task(edge.Requires)
		if err != nil {
			return false, err
		}
		if !target.Done() {
			t.Blockers--
		}
		if err := tx.RemoveDependency(edge); err != nil {
			return false, err
		}
	}
	return len(added)+len(dropped) > 0, nil
}

// checkCycle refuses to make t wait for targets if one of them already waits for t. A task waits for what it depends
// on and for its children. The search goes from t towards what waits for it, which for a new task is next to nothing.
func checkCycle(r *store.Reader, t *store.Task, targets []*store.Task) error {
	if len(targets) == 0 {
		return nil
	}
	waitsFor := map[int64]int64{t.Number: 0}
	for queue := []*store.Task{t}; len(queue) > 0; queue = queue[1:] {
		current := queue[0]
		if slices.Contains(targets, current) {
			path := []int64{t.Number}
			for number := current.Number; number != 0; number = waitsFor[number] {
				path = append(path, number)
			}
			return protocol.Cycle.Errorf("that would make a cycle, in which each task waits for the next: %s", joinNumbers(path, " → "))
		}
		waiting, err := waitingOn(r, current)
		if err != nil {
			return err
		}
		for _, other := range waiting {
			if _, seen := waitsFor[other.Number]; !seen && !other.Deleted {
				waitsFor[other.Number], queue = current.Number, append(queue, other)
			}
		}
	}
	return nil
}

func dependentTasks(r *store.Reader, t *store.Task) ([]*store.Task, error) {
	edges, err := r.Dependents(t)
	if err != nil || len(edges) == 0 {
		return nil, err
	}
	return r.TasksByNumber(Each(edges, func(d store.Dependency) int64 { return d.Task }))
}

func waitingOn(r *store.Reader, t *store.Task) ([]*store.Task, error) {
	waiting, err := dependentTasks(r, t)
	if err != nil || t.Parent == 0 {
		return waiting, err
	}
	parent, err := r.Task(t.Parent)
	return append(waiting, parent), err
}

// propagate tells what waits on t that t has just become done, or is no longer.
func propagate(tx *store.Tx, by *store.Actor, t *store.Task) error {
	dependents, err := dependentTasks(&tx.Reader, t)
	if err != nil {
		return err
	}
	for _, dependent := range dependents {
		kind, change, threshold := protocol.TaskBlocked, +1, 1
		if t.Done() {
			kind, change, threshold = protocol.TaskUnblocked, -1, 0
		}
		if dependent.Blockers += change; dependent.Blockers == threshold && !dependent.Done() {
			err = Record(tx, by, dependent, kind, &protocol.TaskChange{Ref: tx.TaskID(t.Number)})
		} else {
			err = tx.SaveTask(dependent)
		}
		if err != nil {
			return err
		}
	}
	return settleParent(tx, by, t)
}

func joinNumbers(numbers []int64, separator string) string {
	return strings.Join(Each(numbers, func(n int64) string { return strconv.FormatInt(n, 10) }), separator)
}
