package store

import (
	"slices"

	"delta/protocol"
)

// Attempt identifies a write that its caller may send again.
type Attempt struct {
	Key         string
	Actor       ActorNumber
	Operation   string
	Fingerprint int64 // of the input
}

// Reply is what is kept of a write's answer: a reference to a task, or the answer itself, or nothing.
type Reply struct {
	Task       int64
	Generation int64
	Body       string
}

type keptReply struct {
	Attempt
	Reply
}

// Once runs change unless the same attempt has taken effect before; then it gives replay what was kept.
//
// A repeat is rare, so the quick path does not look for one first. It lets the insert of the key fail, which makes
// the writer undo the batch and run it with savepoints.
func (tx *Tx) Once(attempt Attempt, change func() (Reply, error), replay func(Reply) error) error {
	if tx.savepoints {
		if repeated, err := tx.replayed(attempt, replay); repeated || err != nil {
			return err
		}
	}
	reply, refusal := change()
	switch {
	case tx.wrote && refusal == nil:
		tx.replies = append(tx.replies, keptReply{attempt, reply})
	case !tx.wrote && !tx.savepoints:
		if repeated, err := tx.replayed(attempt, replay); repeated || err != nil {
			return err
		}
	}
	return refusal
}

func (tx *Tx) replayed(attempt Attempt, replay func(Reply) error) (bool, error) {
	var kept keptReply
	if i := slices.IndexFunc(tx.replies, func(k keptReply) bool {
		return k.Key == attempt.Key && k.Actor == attempt.Actor && k.Operation == attempt.Operation
	}); i >= 0 {
		kept = tx.replies[i]
	} else if found, err := tx.one("SELECT fingerprint, task, generation, body FROM replies WHERE key = ? AND actor = ? AND operation = ?",
		[]any{attempt.Key, attempt.Actor, attempt.Operation}, &kept.Fingerprint, &kept.Task, &kept.Generation, &kept.Body); !found {
		return false, err
	}
	if kept.Fingerprint != attempt.Fingerprint {
		return true, protocol.Conflict.Errorf("this idempotency key was used for a different %s request; use a new key", attempt.Operation)
	}
	return true, replay(kept.Reply)
}

func (tx *Tx) flushReplies() error {
	const width = 8
	args := make([]any, 0, width*len(tx.replies))
	for _, k := range tx.replies {
		args = append(args, k.Key, int64(k.Actor), k.Operation, k.Fingerprint, int64(tx.Now), k.Task, k.Generation, k.Body)
	}
	tx.replies = nil
	return tx.insertRows("INSERT INTO replies (key, actor, operation, fingerprint, at, task, generation, body)", "", width, args)
}

// DropRepliesHolding forgets every kept answer that holds text, so that none outlives a deletion. A repeat of such a
// write is then told that it was done, and no more.
func (tx *Tx) DropRepliesHolding(text string) error {
	quoted, err := protocol.Marshal(text)
	if err != nil {
		return err
	}
	if err := tx.flushReplies(); err != nil {
		return err
	}
	return tx.exec("UPDATE replies SET body = '' WHERE body <> '' AND replace(body, ?, '') <> body", string(quoted[1:len(quoted)-1]))
}
