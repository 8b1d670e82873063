package store

import (
	"context"
	"fmt"

	"delta/protocol"
)

// FollowUp is the part of a change that may touch any number of rows, such as telling all that waited for a task. The
// change itself does the first few. The rest is stored with it and done in steps: before the caller is answered, or after
// a crash, by the daemon that leads.
type FollowUp struct {
	Subject string // an id or a number
	Actor   ActorNumber
	Reached int64 // how far it has come, in its own terms
}

// FollowUpKind is a way to follow a change up.
type FollowUpKind struct {
	name    string
	advance func(*Tx, *FollowUp) (done bool, err error)
}

var followUpKinds = map[string]*FollowUpKind{}

// DeclareFollowUp makes a kind, for a variable of a package. Its name is stored. advance does a few milliseconds' work,
// on the rows as they are by then: other writes come between its calls.
func DeclareFollowUp(name string, advance func(*Tx, *FollowUp) (done bool, err error)) *FollowUpKind {
	kind := &FollowUpKind{name, advance}
	followUpKinds[name] = kind
	return kind
}

// followUpKey names a stored follow-up.
type followUpKey struct{ kind, subject string }

// Start does the first part of a follow-up, and stores what is left. One with the same subject starts over.
func (k *FollowUpKind) Start(tx *Tx, f FollowUp) error {
	done, err := k.advance(tx, &f)
	if err != nil || done {
		return err
	}
	tx.followUps = append(tx.followUps, followUpKey{k.name, f.Subject})
	tx.Emit(f.Actor, protocol.FollowUpStarted, 0, protocol.Subject{Name: k.name})
	return tx.saveFollowUp(k.name, f)
}

func (tx *Tx) saveFollowUp(kind string, f FollowUp) error {
	return tx.exec(`INSERT INTO follow_ups (kind, subject, actor, reached) VALUES (?, ?, ?, ?)
		ON CONFLICT (kind, subject) DO UPDATE SET actor = excluded.actor, reached = excluded.reached`, kind, f.Subject, f.Actor, f.Reached)
}

// FinishFollowUps does all that are stored.
func (db *DB) FinishFollowUps(ctx context.Context) error {
	keys, err := Reading(ctx, db, func(r *Reader) ([]followUpKey, error) {
		return all(r, func(k *followUpKey) []any { return []any{&k.kind, &k.subject} }, "SELECT kind, subject FROM follow_ups")
	})
	if err != nil {
		return err
	}
	return db.finishFollowUps(ctx, keys)
}

func (db *DB) finishFollowUps(ctx context.Context, keys []followUpKey) error {
	for _, key := range keys {
		_, err := WriteInSteps(ctx, db, key, func(tx *Tx, key followUpKey) (followUpKey, bool, error) {
			done, err := tx.advanceFollowUp(key)
			return key, done, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) advanceFollowUp(key followUpKey) (done bool, err error) {
	kind := followUpKinds[key.kind]
	if kind == nil {
		return false, fmt.Errorf("the database holds a follow-up of the unknown kind %q", key.kind)
	}
	f := FollowUp{Subject: key.subject}
	found, err := tx.one("SELECT actor, reached FROM follow_ups WHERE kind = ? AND subject = ?", []any{key.kind, key.subject}, &f.Actor, &f.Reached)
	if err != nil || !found {
		return true, err
	}
	done, err = kind.advance(tx, &f)
	if err != nil {
		return false, err
	}
	if done {
		return true, tx.exec("DELETE FROM follow_ups WHERE kind = ? AND subject = ?", key.kind, key.subject)
	}
	return false, tx.saveFollowUp(key.kind, f)
}

// declarePurge makes a follow-up that deletes the rows whose column owner holds its subject. key is the column that
// follows owner in an index, and tells those rows apart.
func declarePurge(table, owner, key string) *FollowUpKind {
	return DeclareFollowUp("purge "+table, func(tx *Tx, f *FollowUp) (bool, error) {
		return tx.deleteSome(table, owner, key, f.Subject)
	})
}

// deleteSome deletes a bounded number of an owner's rows, and reports whether those were the last.
func (tx *Tx) deleteSome(table, owner, key string, subject any) (done bool, err error) {
	const rows = 200
	owned := " FROM " + table + " WHERE " + owner + " = ?"
	var boundary any
	more, err := tx.one("SELECT "+key+owned+" ORDER BY "+key+" LIMIT 1 OFFSET "+itoa(rows), []any{subject}, &boundary)
	if err != nil {
		return false, err
	}
	if more {
		return false, tx.exec("DELETE"+owned+" AND "+key+" < ?", subject, boundary)
	}
	return true, tx.exec("DELETE"+owned, subject)
}

// purge starts each of the purges of what belonged to a row that has been deleted.
func (tx *Tx) purge(id protocol.ID, purges ...*FollowUpKind) error {
	for _, kind := range purges {
		if err := kind.Start(tx, FollowUp{Subject: string(id)}); err != nil {
			return err
		}
	}
	return nil
}
