package facts

import (
	"cmp"
	"errors"
	"fmt"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// RefusedAsPerson reports whether an error refused an agent that tried to write or change a person's statement.
func RefusedAsPerson(err error) bool {
	_, refused := errors.AsType[personOnlyError](err)
	return refused
}

// find returns a task that the actor may change, and the entry whose value the key has.
func find(r *store.Reader, by *store.Actor, in protocol.FactKey) (*store.Task, *store.Fact, error) {
	t, err := work.Writable(r, by, in.Fence)
	if err != nil {
		return nil, nil, err
	}
	f, err := r.CurrentFact(t.Number, in.Key)
	if err != nil {
		return nil, nil, err
	}
	if f == nil {
		return nil, nil, protocol.NotFound.Errorf("task %d has no fact %q; read its context to see its keys", t.Number, in.Key)
	}
	return t, f, nil
}

// record saves a change to an entry's standing, with its event.
func record(tx *store.Tx, by *store.Actor, t *store.Task, f *store.Fact, kind protocol.EventType, data protocol.ContextChange) (protocol.Fact, error) {
	if err := tx.SaveFactStanding(f); err != nil {
		return protocol.Fact{}, err
	}
	data.Keys = []string{f.Key}
	data.Version = t.ContextVersion
	data.Untrusted = data.Untrusted || f.Untrusted
	if err := work.Record(tx, by, t, kind, data); err != nil {
		return protocol.Fact{}, err
	}
	return view(&tx.Reader, f), nil
}

func supersede(tx *store.Tx, by *store.Actor, in protocol.FactKey) (protocol.SupersededFact, error) {
	t, f, err := find(&tx.Reader, by, in)
	if err != nil {
		return protocol.SupersededFact{}, err
	}
	if err := checkReplace(by, f); err != nil {
		return protocol.SupersededFact{}, err
	}
	if f.SupersededAt != 0 {
		return protocol.SupersededFact{}, protocol.NotFound.Errorf("%q on task %d has no live entry: it has been superseded already", in.Key, t.Number)
	}
	f.SupersededAt = tx.Now
	if by.IsPerson() {
		f.Dispute = store.Dispute{}
	}
	fact, err := record(tx, by, t, f, protocol.ContextSuperseded, protocol.ContextChange{})
	return protocol.SupersededFact{Superseded: fact}, err
}

// dispute keeps the first reason beside the fact, so that nobody can talk over it. Later ones are in the history.
func dispute(tx *store.Tx, by *store.Actor, in protocol.NewDispute) (protocol.Fact, error) {
	t, f, err := find(&tx.Reader, by, in.FactKey)
	if err != nil {
		return protocol.Fact{}, err
	}
	if f.Dispute.By == by.Number && f.Dispute.Reason == in.Reason {
		return view(&tx.Reader, f), nil
	}
	taint, err := work.Taint(tx, by, t)
	if err != nil {
		return protocol.Fact{}, err
	}
	if f.Dispute.At == 0 {
		f.Dispute = store.Dispute{By: by.Number, At: tx.Now, Untrusted: taint != "", Reason: in.Reason}
	}
	return record(tx, by, t, f, protocol.ContextDisputed, protocol.ContextChange{Reason: in.Reason, Untrusted: taint != ""})
}

// disputeIfChangedBack disputes f if it brings back a value that another agent replaced. An agent that only undoes
// its own change disagrees with nobody.
func (e *edit) disputeIfChangedBack(old, f *store.Fact) error {
	if f.Dispute.At != 0 || old.Displaced == 0 || old.Author == f.Author || e.by.IsPerson() || e.tx.Actor(old.Author).IsPerson() {
		return nil
	}
	before, err := e.tx.Fact(old.Displaced)
	if err != nil {
		return err
	}
	if before.Author == old.Author || !sameValue(before.Value, f.Value) {
		return nil
	}
	f.Dispute = store.Dispute{By: store.Daemon, At: e.tx.Now, Reason: fmt.Sprintf("%s changed the value, and %s changed it back", e.tx.Actor(old.Author).Name, e.by.Name)}
	e.tx.Emit(store.Daemon, protocol.ContextDisputed, f.Task,
		protocol.ContextChange{Keys: []string{f.Key}, Version: f.Version, Reason: f.Dispute.Reason, Untrusted: f.Untrusted})
	return nil
}

func settle(tx *store.Tx, by *store.Actor, in protocol.Settlement) (protocol.Fact, error) {
	t, f, err := find(&tx.Reader, by, protocol.FactKey{Fence: protocol.Fence{ID: in.ID}, Key: in.Key})
	if err != nil {
		return protocol.Fact{}, err
	}
	if in.Version != 0 && in.Version != f.Version {
		return protocol.Fact{}, protocol.StaleVersion.Errorf("%q on task %d has changed since you looked; read it again", in.Key, t.Number)
	}
	if f.Dispute.At == 0 {
		return protocol.Fact{}, protocol.Conflict.Errorf("%q on task %d is not disputed; somebody may have settled it already", in.Key, t.Number)
	}
	switch in.Verdict {
	case protocol.StateFact:
		if _, err := Write(tx, by, t, protocol.HumanStated, protocol.ContextValues{in.Key: in.Value}); err != nil {
			return protocol.Fact{}, err
		}
		f, err = tx.CurrentFact(t.Number, in.Key)
		if err != nil {
			return protocol.Fact{}, err
		}
	case protocol.RetractFact:
		f.SupersededAt = cmp.Or(f.SupersededAt, tx.Now)
	case protocol.KeepFact:
		f.ConfirmedAt = tx.Now
	}
	f.Dispute = store.Dispute{}
	return record(tx, by, t, f, protocol.ContextSettled, protocol.ContextChange{Verdict: in.Verdict})
}

// Inbox lists the disputes.
func Inbox(r *store.Reader) ([]protocol.InboxItem, error) {
	disputed, err := r.DisputedFacts(protocol.MaxInboxItems)
	if err != nil {
		return nil, err
	}
	var items []protocol.InboxItem
	for _, f := range disputed {
		t, err := r.Task(f.Task)
		if err != nil {
			return nil, err
		}
		item, err := work.InboxItem(r, protocol.InboxDispute, t, cmp.Or(f.Dispute.By, f.Author), f.Dispute.At)
		if err != nil {
			return nil, err
		}
		item.Ref = protocol.Text(f.Key)
		item.Title = f.Key + ": " + f.Dispute.Reason
		item.Untrusted = f.Untrusted || f.Dispute.Untrusted
		items = append(items, item)
	}
	return items, nil
}
