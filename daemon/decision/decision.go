// Package decision holds the questions that agents ask and people answer. A question belongs to its task, not to its
// asker or its lease, so it outlives both.
package decision

import (
	"context"
	"slices"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Desk serves decisions. It implements [work.Questions].
type Desk struct{}

// Bind serves decisions.
func Bind(s *api.Server) Desk {
	desk := Desk{}
	api.Write(s, protocol.DecisionsAsk, desk.ask)
	api.Handle(s, protocol.DecisionsGet, desk.await)
	api.Read(s, protocol.DecisionsList, list)
	api.Write(s, protocol.DecisionsAnswer, answer)
	api.Write(s, protocol.DecisionsWithdraw, withdraw)
	return desk
}

func (desk Desk) ask(tx *store.Tx, by *store.Actor, in protocol.Question) (protocol.Decision, error) {
	t, err := work.Writable(&tx.Reader, by, in.Fence)
	if err != nil {
		return protocol.Decision{}, err
	}
	d, err := desk.Open(tx, by, t, in)
	if err != nil {
		return protocol.Decision{}, err
	}
	if d.Status == protocol.Pending && t.HeldBy(by.Number) {
		err = work.SetState(tx, by, t, protocol.WaitingInput, protocol.Shorten(in.Question, protocol.MaxNote))
	}
	return tx.WireDecision(*d), err
}

// Open implements [work.Questions]. An answer holds until the task is next handed in: after that, the same words
// may well be about something else, and an old yes must not approve it.
func (Desk) Open(tx *store.Tx, by *store.Actor, t *store.Task, q protocol.Question) (*store.Decision, error) {
	earlier, err := tx.TaskDecisions(t)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(earlier, func(d store.Decision) bool {
		return d.Round == t.Completions && d.Status != protocol.Withdrawn && d.Question == q.Question && slices.Equal(d.Options, q.Options)
	}); i >= 0 {
		return &earlier[i], nil
	}
	switch {
	case t.Status == protocol.Completed || t.Status == protocol.InReview:
		return nil, protocol.Conflict.Errorf("task %d is %s; ask on a task that is still being worked on", t.Number, t.Status)
	case t.Decisions >= protocol.MaxDecisions:
		return nil, protocol.Conflict.Errorf("task %d has had %d questions, which is the limit; delegate the rest to a new task", t.Number, t.Decisions)
	case t.PendingDecisions >= protocol.MaxPendingDecisions:
		return nil, protocol.Conflict.Errorf("task %d already has %d open questions; wait for answers, or withdraw some", t.Number, t.PendingDecisions)
	}
	source, err := work.Taint(tx, by, t)
	if err != nil {
		return nil, err
	}
	t.Decisions++
	t.PendingDecisions++
	d := &store.Decision{
		ID: protocol.NewID(), Task: t.Number, Ordinal: t.Decisions, Round: t.Completions, Status: protocol.Pending,
		AskedBy: by.Number, Untrusted: source != "", CreatedAt: tx.Now, Question: q.Question, Options: q.Options,
	}
	if err := tx.SaveDecision(d); err != nil {
		return nil, err
	}
	return d, work.Record(tx, by, t, protocol.DecisionAsked,
		protocol.DecisionChange{ID: d.ID, Question: d.Question, Options: d.Options, Untrusted: d.Untrusted})
}

// find returns a decision that the actor asked, or whose task it may read.
func find(r *store.Reader, by *store.Actor, id protocol.ID) (*store.Decision, *store.Task, error) {
	missing := protocol.NotFound.Errorf("there is no decision %.40q that you may read", id)
	d, err := r.Decision(id)
	if err != nil {
		return nil, nil, err
	}
	if d == nil {
		return nil, nil, missing
	}
	t, err := r.Task(d.Task)
	if err != nil {
		return nil, nil, err
	}
	if d.AskedBy != by.Number && (t.Deleted || !work.CanRead(by, t)) {
		return nil, nil, missing
	}
	return d, t, nil
}

func (desk Desk) await(ctx context.Context, call *api.Call, in protocol.AwaitDecision) (protocol.Decision, error) {
	look := func(r *store.Reader) (protocol.Decision, bool, error) {
		d, _, err := find(r, call.By, in.ID)
		if err != nil {
			return protocol.Decision{}, false, err
		}
		shown, err := work.ViewDecisions(r, []store.Decision{*d})
		if err != nil {
			return protocol.Decision{}, false, err
		}
		return shown[0], d.Status != protocol.Pending, nil
	}
	decision, err := api.Await(ctx, call, 0, nil, look)
	if err != nil || decision.Status != protocol.Pending || in.Wait == 0 {
		return decision, err
	}
	return api.AwaitTask(ctx, call, decision.TaskID, in.Wait, look)
}

func list(r *store.Reader, by *store.Actor, in protocol.DecisionFilter) ([]protocol.Decision, error) {
	q := store.DecisionQuery{Status: in.Status, Limit: in.Size(), Offset: in.Offset}
	if in.TaskID != "" {
		t, err := work.Find(r, by, in.TaskID)
		if err != nil {
			return nil, err
		}
		q.Task = t.Number
	} else if !by.Role.AtLeast(protocol.Coordinator) {
		q.AskedBy = by.Number
	}
	decisions, err := r.Decisions(q)
	if err != nil {
		return nil, err
	}
	return work.ViewDecisions(r, decisions)
}

// Inbox lists the open questions.
func Inbox(r *store.Reader) (items []protocol.InboxItem, err error) {
	pending, err := r.Decisions(store.DecisionQuery{Status: protocol.Pending, OldestFirst: true, Limit: protocol.MaxInboxItems})
	if err != nil {
		return nil, err
	}
	for _, d := range pending {
		t, err := r.Task(d.Task)
		if err != nil {
			return nil, err
		}
		item, err := work.InboxItem(r, protocol.InboxQuestion, t, d.AskedBy, d.CreatedAt)
		if err != nil {
			return nil, err
		}
		item.Ref = protocol.Text(d.ID)
		item.Title = d.Question
		item.Untrusted = d.Untrusted
		items = append(items, item)
	}
	return items, nil
}
