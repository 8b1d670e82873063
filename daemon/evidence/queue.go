package evidence

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"delta/daemon/duty"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

const (
	checksPerRound = 32
	checksAtOnce   = 4
)

// retryPauses space the attempts at an item that may yet appear: a commit that is not pushed, a run that is not over.
var retryPauses = [...]time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 4 * time.Hour}

// HandIns queues a check for each hand-in that has evidence.
func HandIns() duty.Consumer {
	return duty.Consumer{
		Name: "evidence",
		Wants: func(e *store.Event) bool {
			handIn := e.Type == protocol.TaskCompleted || e.Type == protocol.TaskHandedIn
			return handIn && strings.Contains(e.Data, `"evidence":[`)
		},
		Apply: func(tx *store.Tx, e *store.Event) error {
			t, err := tx.Task(e.Task)
			if err != nil || t == nil || !slices.ContainsFunc(t.Evidence, awaitsCheck) {
				return err
			}
			return request(tx, tx.Actor(store.Daemon), t)
		},
	}
}

func awaitsCheck(item protocol.Evidence) bool {
	return item.Check == protocol.Unchecked && item.Kind != protocol.EvidenceOutput
}

func request(tx *store.Tx, by *store.Actor, t *store.Task) error {
	if err := tx.RequestCheck(t); err != nil {
		return err
	}
	return work.Record(tx, by, t, protocol.EvidenceRequested, protocol.EvidenceChange{})
}

// Loop makes the checks that are due.
func (c *Checker) Loop() duty.Loop {
	return duty.Loop{
		Name:    "evidence checks",
		WakesOn: func(e *store.Event) bool { return e.Type == protocol.EvidenceRequested },
		Step:    c.checkDue,
	}
}

func (c *Checker) checkDue(ctx context.Context) (next protocol.Time, err error) {
	checks, err := store.Reading(ctx, c.db, func(r *store.Reader) ([]store.PendingCheck, error) { return r.NextChecks(checksPerRound) })
	if err != nil || len(checks) == 0 {
		return 0, err
	}
	var round errgroup.Group
	round.SetLimit(checksAtOnce)
	now := c.db.Clock.Now()
	scratches := newScratches(ctx, c.home)
	defer scratches.remove()
	for _, check := range checks {
		if check.DueAt <= now {
			round.Go(func() error { return c.check(ctx, check, scratches) })
		}
	}
	return checks[0].DueAt, round.Wait()
}

func (c *Checker) check(ctx context.Context, check store.PendingCheck, scratches *scratches) error {
	var items []protocol.Evidence
	l := lookup{github: c.github, scratches: scratches}
	err := c.db.Read(ctx, func(r *store.Reader) error {
		t, err := r.Task(check.Task)
		if err != nil || !stillHandedIn(t, check) {
			return err
		}
		items = t.Evidence
		l.repository, err = r.Repository(t.Project)
		if err != nil {
			return err
		}
		l.hosts, err = r.EvidenceHosts()
		if err != nil {
			return err
		}
		l.began, err = beginning(r, t)
		return err
	})
	if err != nil {
		return err
	}
	findings := work.Each(items, func(item protocol.Evidence) finding {
		if item.Check == protocol.Confirmed || item.Check == protocol.Contradicted {
			return finding{check: item.Check, reason: item.Reason}
		}
		return l.check(ctx, item)
	})
	if err := ctx.Err(); err != nil {
		return err // lookups that a shutdown cut short found nothing out
	}
	return c.db.Write(ctx, func(tx *store.Tx) error { return record(tx, check, findings) })
}

func stillHandedIn(t *store.Task, check store.PendingCheck) bool {
	return t != nil && !t.Deleted && t.Completions == check.Completion && len(t.Evidence) > 0
}

// beginning is the earliest moment at which work on the task can have been done.
func beginning(r *store.Reader, t *store.Task) (start, error) {
	claims, err := r.Events(store.EventQuery{Task: t.Number, Type: protocol.TaskClaimed, Limit: 1})
	if err != nil {
		return start{}, err
	}
	switch {
	case len(claims) > 0:
		return start{claims[0].At, "the task was first claimed"}, nil
	case t.CreatedBy == t.CompletedBy:
		return start{}, nil // a record of work that was done already
	default:
		return start{t.CreatedAt, "the task was created"}, nil
	}
}

func record(tx *store.Tx, check store.PendingCheck, findings []finding) error {
	current, err := tx.PendingCheck(check.Task)
	if err != nil || current == nil || *current != check {
		return err
	}
	t, err := tx.Task(check.Task)
	if err != nil {
		return err
	}
	if !stillHandedIn(t, check) || len(findings) != len(t.Evidence) {
		return tx.FinishCheck(check.Task)
	}
	if err := reschedule(tx, check, findings); err != nil {
		return err
	}
	before := slices.Clone(t.Evidence)
	for i, found := range findings {
		t.Evidence[i].Check = found.check
		t.Evidence[i].Reason = found.reason
	}
	if check.Attempts > 0 && slices.Equal(before, t.Evidence) {
		return nil
	}
	change := protocol.EvidenceChange{Checks: work.Each(findings, func(f finding) protocol.Check { return f.check }), Untrusted: t.Untrusted()}
	if err := work.Record(tx, tx.Actor(store.Daemon), t, protocol.EvidenceChecked, change); err != nil {
		return err
	}
	return trackContradiction(tx, t, before, change)
}

func reschedule(tx *store.Tx, check store.PendingCheck, findings []finding) error {
	var next protocol.Time
	for _, found := range findings {
		if found.mayChange && check.Attempts < len(retryPauses) {
			next = max(next, tx.Now.Add(retryPauses[check.Attempts]), found.notBefore)
		}
	}
	if next == 0 {
		return tx.FinishCheck(check.Task)
	}
	return tx.PostponeCheck(check.Task, next)
}

// trackContradiction reports what this round has found, and nothing that a person may have reviewed already.
func trackContradiction(tx *store.Tx, t *store.Task, before []protocol.Evidence, change protocol.EvidenceChange) error {
	known, err := tx.Contradiction(t.Number)
	if err != nil {
		return err
	}
	reported := known != nil && known.Completion == t.Completions
	item := -1
	for i, check := range slices.Backward(change.Checks) {
		if check == protocol.Contradicted && before[i].Check != check {
			item = i
		}
	}
	switch {
	case reported && !slices.Contains(change.Checks, protocol.Contradicted):
		return tx.DropContradiction(t.Number)
	case item < 0 || reported:
		return nil
	}
	change.Note = t.Evidence[item].Reason
	tx.Emit(store.Daemon, protocol.EvidenceContradicted, t.Number, change)
	return tx.SaveContradiction(store.Contradiction{Task: t.Number, Completion: t.Completions, Agent: t.CompletedBy, FoundAt: tx.Now})
}
