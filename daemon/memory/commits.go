package memory

import (
	"context"
	"strings"

	"delta/daemon/api"
	"delta/daemon/words"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

func commit(tx *store.Tx, by *store.Actor, in protocol.NewCommit) (protocol.Commit, error) {
	t, err := writingTask(&tx.Reader, by, in.TaskID, in.Generation)
	if err != nil {
		return protocol.Commit{}, err
	}
	return AddCommit(tx, by, t, in)
}

// AddCommit records an agent's commit under t. It checks no permission, and ignores the
// task and the generation that in names.
func AddCommit(tx *store.Tx, by *store.Actor, t *store.Task, in protocol.NewCommit) (protocol.Commit, error) {
	trace, err := newTrace(tx, by, t)
	if err != nil {
		return protocol.Commit{}, err
	}
	c := store.Commit{Trace: trace, Workflow: strings.TrimSpace(in.Workflow), Checkpoint: in.Checkpoint, Notes: in.Notes}
	if err := storeCommit(tx, by, &c); err != nil {
		return protocol.Commit{}, err
	}
	return tx.WireCommit(c), work.Touch(tx, by, t)
}

func storeCommit(tx *store.Tx, by *store.Actor, c *store.Commit) error {
	emit(tx, by, protocol.CommitWritten, c.Task, c.Trace)
	return tx.AddCommit(c, termsOf(c))
}

func termsOf(c *store.Commit) []string {
	return words.Terms(c.Workflow + "\n" + c.Checkpoint + "\n" + c.Notes)
}

// ReindexCommit brings the search index up to date with a commit whose text has been changed.
func ReindexCommit(tx *store.Tx, number int64) error {
	found, err := tx.CommitsByNumber([]int64{number})
	if err != nil || len(found) == 0 {
		return err
	}
	return tx.ReindexCommit(&found[0], termsOf(&found[0]))
}

func (m service) searchCommits(ctx context.Context, call *api.Call, in protocol.CommitFilter) ([]protocol.Commit, error) {
	var look reading
	return recorded(ctx, m.db, &look, func(r *store.Reader) (_ []protocol.Commit, err error) {
		look, err = startReading(r, call.By, in.Reading)
		if err != nil {
			return nil, err
		}
		q := store.CommitQuery{
			Agent: look.agent, Terms: words.Required(in.Query), Workflow: strings.TrimSpace(in.Workflow),
			Since: in.Since, Until: in.Until, Limit: in.Size(), Offset: in.Offset,
		}
		q.WrittenBy, err = taskFilter(r, in.WrittenBy)
		if err != nil || len(q.Terms) == 0 && strings.TrimSpace(in.Query) != "" {
			return nil, err
		}
		found, err := r.Commits(q)
		return work.Each(found, func(c store.Commit) protocol.Commit { return look.showCommit(r.Directory, c) }), err
	})
}

func findCommit(r *store.Reader, by *store.Actor, id protocol.ID) (*store.Commit, error) {
	c, err := r.Commit(id)
	if err == nil && (c == nil || !reaches(by, c.Trace)) {
		return nil, protocol.NotFound.Errorf("there is no commit %.40q that you may read", id)
	}
	return c, err
}

func commitReads(r *store.Reader, by *store.Actor, in protocol.ReadFilter) ([]protocol.Read, error) {
	c, err := findCommit(r, by, in.ID)
	if err != nil {
		return nil, err
	}
	return r.Reads(store.CommitReads, c.Trace, in)
}

func (m service) forgetCommit(ctx context.Context, call *api.Call, in protocol.ByID) (protocol.OK, error) {
	done, err := api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (protocol.OK, error) {
		c, err := findCommit(&tx.Reader, by, in.ID)
		if err != nil {
			return protocol.OK{}, err
		}
		emit(tx, by, protocol.CommitForgotten, c.Task, c.Trace)
		if err := tx.DeleteCommit(c); err != nil {
			return protocol.OK{}, err
		}
		return protocol.Done, tx.DropRepliesHolding(string(c.ID))
	})
	if err != nil {
		return done, err
	}
	return done, m.scrub(ctx)
}
