package work

import (
	"delta/protocol"
	"delta/store"
)

func (w service) delete(tx *store.Tx, by *store.Actor, in protocol.Fence) (protocol.OK, error) {
	t, err := Fenced(&tx.Reader, by, in)
	if err != nil {
		return protocol.OK{}, err
	}
	if err := checkDelete(tx, by, t); err != nil {
		return protocol.OK{}, err
	}
	if err := w.questions.WithdrawAll(tx, by, t); err != nil {
		return protocol.OK{}, err
	}
	if err := remove(tx, by, t); err != nil {
		return protocol.OK{}, err
	}
	if !t.Draft || t.Parent != 0 {
		return protocol.Done, nil
	}
	// Nobody could approve its parts any more.
	return protocol.Done, dropParts.Start(tx, store.FollowUp{Subject: string(protocol.TaskNumber(t.Number)), Actor: by.Number})
}

func remove(tx *store.Tx, by *store.Actor, t *store.Task) error {
	wasDelivered := t.Delivered()
	if err := withdrawLanding(tx, by, t); err != nil {
		return err
	}
	passOn, err := passesOnDependencies(tx, t)
	if err != nil {
		return err
	}
	t.Delete()
	if !passOn {
		if _, err := replaceDependencies(tx, by, t, nil, nil); err != nil {
			return err
		}
	}
	if err := Record(tx, by, t, protocol.TaskDeleted, &protocol.TaskChange{}); err != nil {
		return err
	}
	if wasDelivered {
		return tellDependents(tx, by, t)
	}
	return propagate(tx, by, t)
}

// passesOnDependencies tells a part of a plan whose dependents must go on waiting for what it waited for, so that the
// plan keeps its order without it. [updateDependents] hands them over.
func passesOnDependencies(tx *store.Tx, t *store.Task) (bool, error) {
	if t.Root == 0 || !t.HasDependents || t.Delivered() {
		return false, nil
	}
	root, err := tx.Task(t.Root)
	if err != nil {
		return false, err
	}
	return root.Plan && !root.Deleted, nil
}

func checkDelete(tx *store.Tx, by *store.Actor, t *store.Task) error {
	if by.IsPerson() {
		return nil
	}
	if err := checkDraft(by, t); err != nil {
		return err
	}
	dependents, err := tx.Dependents(t, 0, 1)
	if err != nil {
		return err
	}
	requiredByPerson, err := tx.RequiredByPerson(t)
	if err != nil {
		return err
	}
	admin := by.Role.AtLeast(protocol.Admin)
	switch {
	case !admin && t.CreatedBy != by.Number:
		return protocol.Forbidden.Errorf("only its creator or an admin may delete task %d", t.Number)
	case !admin && t.Status == protocol.Claimed && t.Holder != by.Number:
		return heldError(&tx.Reader, by, t)
	case isPersons(tx.Directory, t):
		return personOnly("delete a task that a person "+personsPart(t), t)
	case requiredByPerson:
		return personOnly("delete a task that a person made others depend on", t)
	case t.OnHold():
		return personOnly("delete a task that is on hold", t)
	case t.Judged():
		return personOnly("delete work that a person is reviewing or has accepted", t)
	case t.Done() || len(dependents) == 0 && t.Parent == 0:
		return nil
	}
	// Deleting it frees what waits on it, which must not be a way round what holds it back in turn.
	if t.Review || t.Parked || t.Blockers > 0 || t.PendingDecisions > 0 || t.Status == protocol.Delegated || t.ChildReopened {
		return personOnly("delete a task that others wait on while it waits for a review, a person or other tasks", t)
	}
	return nil
}
