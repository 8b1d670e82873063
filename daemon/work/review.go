package work

import (
	"cmp"
	"strings"

	"github.com/dustin/go-humanize/english"

	"delta/daemon/memory/lessons"
	"delta/protocol"
	"delta/store"
)

func review(tx *store.Tx, by *store.Actor, in protocol.Review) (protocol.Task, error) {
	t, err := Lookup(&tx.Reader, in.ID)
	if err != nil {
		return protocol.Task{}, err
	}
	change, err := tx.HandedInChange(t)
	if err != nil {
		return protocol.Task{}, err
	}
	if err := checkReview(t, change, in); err != nil {
		return protocol.Task{}, err
	}
	if in.Verdict == protocol.Reject {
		err = sendBack(tx, by, t, change, in)
	} else {
		err = accept(tx, by, t, change, in.Note)
	}
	if err != nil {
		return protocol.Task{}, err
	}
	if err := tx.DropContradiction(t.Number); err != nil {
		return protocol.Task{}, err
	}
	return View(&tx.Reader, by, t)
}

// checkReview refuses a verdict on anything but what the reviewer saw. change is nil where the hand-in has none.
func checkReview(t *store.Task, change *store.Change, in protocol.Review) error {
	const shortestHash = 7
	switch {
	case !t.HandedIn():
		return protocol.Conflict.Errorf("task %d is %s, so there is nothing to review", t.Number, describe(t))
	case in.Head != "" && (change == nil || len(in.Head) < shortestHash || !strings.HasPrefix(change.Head, strings.ToLower(in.Head))):
		return protocol.Conflict.Errorf("the hand-in of task %d is not the commit %.12s; read it again", t.Number, in.Head)
	case in.CompletedAt != 0 && in.CompletedAt != t.CompletedAt:
		return protocol.StaleVersion.Errorf("task %d has been handed in again since you looked; read it again", t.Number)
	}
	return nil
}

func sendBack(tx *store.Tx, by *store.Actor, t *store.Task, change *store.Change, in protocol.Review) error {
	for _, comment := range in.Comments {
		comment.Run = 0
		if change != nil {
			comment.Run = change.Run
		}
		if _, err := AddComment(tx, by, t, store.Comment{Kind: protocol.RejectionNote, Content: comment.Text, Lines: &comment.Lines}); err != nil {
			return err
		}
	}
	if err := lessons.FromSendBack(tx, by, t, in); err != nil {
		return err
	}
	t.LeaveNote(by.Number, "")
	if strings.TrimSpace(in.Note) != "" {
		if _, err := AddComment(tx, by, t, store.Comment{Kind: protocol.RejectionNote, Content: in.Note}); err != nil {
			return err
		}
		t.LeaveNote(by.Number, in.Note)
	}
	return reopen(tx, by, t, protocol.TaskRejected, cmp.Or(in.Note, english.Plural(len(in.Comments), "comment", "")+" on the code"))
}

func accept(tx *store.Tx, by *store.Actor, t *store.Task, change *store.Change, note string) error {
	if t.AcceptedBy != store.Nobody {
		// Evidence that has been contradicted since is a new thing to decide on.
		late, err := tx.Contradiction(t.Number)
		if err != nil {
			return err
		}
		if late == nil {
			return protocol.Conflict.Errorf("%s has already accepted task %d", tx.Actor(t.AcceptedBy).Name, t.Number)
		}
	}
	if note != "" {
		if _, err := AddComment(tx, by, t, store.Comment{Kind: protocol.AcceptanceNote, Content: note}); err != nil {
			return err
		}
	}
	wasDone, wasDelivered := t.Done(), t.Delivered()
	t.Accept(by.Number)
	if err := queueLanding(tx, by, t, change); err != nil {
		return err
	}
	if err := Record(tx, by, t, protocol.TaskAccepted, &protocol.TaskChange{Note: note}); err != nil {
		return err
	}
	if !wasDone {
		tx.Emit(by.Number, protocol.TaskCompleted, t.Number, &protocol.TaskChange{Generation: t.Generation})
	}
	if t.Delivered() == wasDelivered {
		return nil
	}
	return propagate(tx, by, t)
}
