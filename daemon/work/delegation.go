package work

import (
	"cmp"

	"delta/protocol"
	"delta/store"
	"delta/task"
)

const maxDelegationDepth = 50

func delegate(tx *store.Tx, by *store.Actor, in protocol.Delegation, cycles *CycleCheck) (protocol.Task, error) {
	parent, err := Writable(&tx.Reader, by, in.Fence)
	if err != nil {
		return protocol.Task{}, err
	}
	child, err := addChild(tx, by, parent, in.TaskFields, cycles)
	if err != nil {
		return protocol.Task{}, err
	}
	return View(&tx.Reader, by, child)
}

// Delegate makes a child of a task that the actor may write. The child inherits the parent's taint and, unless it
// names its own, its project.
func Delegate(tx *store.Tx, by *store.Actor, parent *store.Task, fields protocol.TaskFields) (*store.Task, error) {
	return addChild(tx, by, parent, fields, nil)
}

func addChild(tx *store.Tx, by *store.Actor, parent *store.Task, fields protocol.TaskFields, cycles *CycleCheck) (*store.Task, error) {
	switch {
	case parent.Done() || parent.Status == protocol.InReview:
		return nil, protocol.Conflict.Errorf("task %d is %s; only unfinished work can be delegated", parent.Number, describe(parent))
	case parent.OnHold() && !by.IsPerson():
		return nil, personOnly("delegate a task that is on hold", parent)
	case parent.Depth >= maxDelegationDepth:
		return nil, protocol.Invalid.Errorf("task %d is already %d delegations deep, which is the limit", parent.Number, parent.Depth)
	}
	source, err := Taint(tx, by, parent)
	if err != nil {
		return nil, err
	}
	child, err := Create(tx, by, fields, Origin{Ingress: cmp.Or(parent.SourceIngress, source), parent: parent, cycles: cycles})
	if err != nil {
		return nil, err
	}
	if parent.Draft {
		return child, nil // it starts to wait when both are approved
	}
	delegator := by.Number
	if by.IsPerson() || parent.Plan {
		delegator = task.Nobody
	}
	parent.Delegate(delegator)
	if err := Record(tx, by, parent, protocol.TaskBlocked, &protocol.TaskChange{Status: parent.Status, Ref: tx.TaskID(child.Number)}); err != nil {
		return nil, err
	}
	tx.Emit(by.Number, protocol.TaskDelegated, child.Number, &protocol.TaskChange{Ref: tx.TaskID(parent.Number)})
	return child, nil
}

// settleParent tells a parent that a child has become done, or is no longer.
func settleParent(tx *store.Tx, by *store.Actor, child *store.Task) error {
	if child.Parent == 0 {
		return nil
	}
	parent, err := tx.Task(child.Parent)
	if err != nil || parent.Deleted || parent.Draft {
		return err
	}
	unfinished, err := tx.UnfinishedChildren(parent)
	if err != nil {
		return err
	}
	waits := len(unfinished) > 0
	if parent.Plan {
		return settlePlan(tx, parent, child, waits)
	}
	affected := parent.FollowChildren(waits)
	if !affected {
		return nil
	}
	kind := protocol.TaskUnblocked
	if waits {
		kind = protocol.TaskBlocked
	}
	return Record(tx, by, parent, kind, &protocol.TaskChange{Status: parent.Status, Ref: tx.TaskID(child.Number)})
}

func chain(r *store.Reader, by *store.Actor, in protocol.ByID) (protocol.Chain, error) {
	t, err := Find(r, by, in.ID)
	if err != nil {
		return protocol.Chain{}, err
	}
	family, err := r.Family(t)
	if err != nil {
		return protocol.Chain{}, err
	}
	shown, err := views(r, by, family)
	if err != nil {
		return protocol.Chain{}, err
	}
	out := protocol.Chain{RootID: r.TaskID(t.RootNumber()), Chain: shown, TotalCount: len(family)}
	for _, member := range family {
		out.Depth = max(out.Depth, member.Depth)
		if member.Status == protocol.Completed {
			out.CompletedCount++
		}
	}
	return out, nil
}

func children(r *store.Reader, by *store.Actor, in protocol.ByID) ([]protocol.Task, error) {
	t, err := Find(r, by, in.ID)
	if err != nil {
		return nil, err
	}
	tasks, err := r.Children(t)
	if err != nil {
		return nil, err
	}
	return views(r, by, tasks)
}
