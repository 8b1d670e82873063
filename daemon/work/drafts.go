package work

import (
	"delta/protocol"
	"delta/store"
)

// draftsPerUnit is how many parts one unit of a follow-up approves or drops.
const draftsPerUnit = 32

// checkDraft keeps every key from changing a draft, so that what a person approves is what they read.
func checkDraft(by *store.Actor, t *store.Task) error {
	if t.Draft && !by.IsPerson() {
		return protocol.NotReady.Errorf("task %d is a draft, which only a person may change or approve; propose another if it is wrong", t.Number)
	}
	return nil
}

func draftError(t *store.Task) error {
	return protocol.NotReady.Errorf("task %d is a draft until a person approves it, with: deltad plan approve %d", t.Number, t.RootNumber())
}

// Approve puts a draft that is no part of another into the queue, and then its parts. person must be one.
func Approve(tx *store.Tx, person *store.Actor, root *store.Task) error {
	tx.Emit(person.Number, protocol.TaskApproved, root.Number, &protocol.TaskChange{})
	if err := admitDrafts(tx, person, []*store.Task{root}); err != nil {
		return err
	}
	return approveParts.Start(tx, store.FollowUp{Subject: string(protocol.TaskNumber(root.Number)), Actor: person.Number})
}

var approveParts = declareOnDrafts("approve the parts of a plan", admitDrafts)

var dropParts = declareOnDrafts("drop the parts of a plan", func(tx *store.Tx, by *store.Actor, drafts []*store.Task) error {
	for _, t := range drafts {
		if err := remove(tx, by, t); err != nil {
			return err
		}
	}
	return nil
})

// declareOnDrafts makes a follow-up that goes through the drafts under the root that is its subject.
func declareOnDrafts(name string, each func(*store.Tx, *store.Actor, []*store.Task) error) *store.FollowUpKind {
	return store.DeclareFollowUp(name, func(tx *store.Tx, f *store.FollowUp) (bool, error) {
		parts, err := tx.UnfinishedBelow(tx.TaskNumber(protocol.ID(f.Subject)), f.Reached, draftsPerUnit)
		if err != nil {
			return false, err
		}
		var drafts []*store.Task
		for _, t := range parts {
			f.Reached = t.Number
			if t.Draft {
				drafts = append(drafts, t)
			}
		}
		return len(parts) < draftsPerUnit, each(tx, tx.Actor(f.Actor), drafts)
	})
}

// admitDrafts makes drafts ordinary tasks. Only now are they announced as their authors', so rules route them before
// anyone can claim them.
func admitDrafts(tx *store.Tx, person *store.Actor, drafts []*store.Task) error {
	// A part that was staged missed any news of its dependencies.
	blockers, err := tx.CountBlockers(Each(drafts, numberOf))
	if err != nil {
		return err
	}
	for _, t := range drafts {
		children, err := tx.UnfinishedChildren(t)
		if err != nil {
			return err
		}
		t.Blockers = blockers[t.Number]
		t.Approve(person.Number, len(children) > 0)
		t.UpdatedAt = tx.Now
		if err := tx.SaveTask(t); err != nil {
			return err
		}
		announce(tx, t)
		if tx.Actor(t.CreatedBy).IsPerson() {
			continue
		}
		if err := tx.ProtectDependencies(t.Number); err != nil {
			return err
		}
	}
	return nil
}

// DraftInbox lists the drafts that wait for a person. A plan is one item, on which its parts wait.
func DraftInbox(r *store.Reader) ([]protocol.InboxItem, error) {
	drafts, err := r.Proposals(protocol.MaxInboxItems)
	if err != nil {
		return nil, err
	}
	items := make([]protocol.InboxItem, len(drafts))
	for i, t := range drafts {
		author := t.CreatedBy
		if r.Actor(author).IsPerson() {
			author = store.Nobody
		}
		items[i], err = InboxItem(r, protocol.InboxDraft, t, author, t.CreatedAt)
		if err != nil {
			return nil, err
		}
		parts, err := r.CountUnfinishedBelow(t.Number)
		if err != nil {
			return nil, err
		}
		items[i].Waiting += parts
	}
	return items, nil
}
