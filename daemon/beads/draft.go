package beads

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"delta/daemon/facts"
	"delta/protocol"
	"delta/store"
)

const (
	// A batch of drafts is made from about this many bytes of the file. A few are in memory at once.
	batchBytes = 512 << 10
	// The text of this many tasks, or this many bytes of it, is indexed together.
	indexedTasks, indexedBytes = 128, 96 << 10
	commentsPerDraft           = 32
)

// draft is a task that is ready to be stored.
type draft struct {
	issue    int
	ref      string
	task     *store.Task
	origin   *facts.Origin
	comments []store.Comment

	continued bool  // it holds only further comments on the task of the draft before
	indexFrom int64 // if set, the text of the tasks from this number on is indexed with it
}

// draftAll runs beside the write, on another core, and closes batches when it is done.
func (w *writer) draftAll(ctx context.Context, now protocol.Time, batches chan<- []draft) error {
	defer close(batches)
	var line []byte
	var batch []draft
	var batchSize, unindexedTasks, unindexedSize int
	for place, i := range w.order {
		r, err := w.record(&w.issues[i], &line)
		if err != nil {
			return err
		}
		if _, err := w.job.server.Mask(ctx, w.by.Number, &r); err != nil {
			return err
		}
		d, err := w.draft(i, &r, now)
		if err != nil {
			return err
		}
		last := place == len(w.order)-1
		unindexedTasks++
		unindexedSize += len(d.task.Content) + len(d.task.Description)
		if last || unindexedTasks == indexedTasks || unindexedSize >= indexedBytes {
			d.indexFrom = d.task.Number - int64(unindexedTasks) + 1
			unindexedTasks, unindexedSize = 0, 0
		}
		batch = append(batch, d.inParts()...)
		batchSize += len(line)
		if batchSize < batchBytes && !last {
			continue
		}
		select {
		case batches <- batch:
			batch = nil
			batchSize = 0
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// inParts splits a draft that has too many comments for one unit of a write.
func (d draft) inParts() []draft {
	further := d.comments[min(len(d.comments), commentsPerDraft):]
	d.comments = d.comments[:len(d.comments)-len(further)]
	parts := []draft{d}
	for comments := range slices.Chunk(further, commentsPerDraft) {
		parts = append(parts, draft{task: d.task, comments: comments, continued: true})
	}
	return parts
}

func (p *plan) draft(i int, r *record, now protocol.Time) (d draft, err error) {
	n := &p.nodes[i]
	t := &store.Task{
		Number: n.number, Priority: min(protocol.FirstPriority+r.Priority, protocol.LastPriority), DueDate: r.dueDate(), Status: protocol.Open,
		CreatedAt: cmp.Or(r.CreatedAt, now), UpdatedAt: min(cmp.Or(r.UpdatedAt, r.CreatedAt, now), now),
		Root: n.root, Depth: n.depth, Blockers: n.blockers + len(n.earlier), HasDependents: n.hasDependents, Parked: n.parked,
	}
	var restOfTitle, restOfBody string
	t.Content, restOfTitle = split(protocol.Storable(strings.TrimSpace(r.Title)), protocol.MaxContent)
	t.Description, restOfBody = split(r.body(restOfTitle != ""), protocol.MaxDescription)
	var oddLabels []string
	t.Labels, oddLabels = r.labels()
	if n.parent != none {
		t.Parent = p.nodes[n.parent].number
	}
	if p.issues[i].closed {
		t.Status = protocol.Completed
		t.Completions = 1
		t.CompletedAt = cmp.Or(r.ClosedAt, t.UpdatedAt)
	} else if n.delegated {
		t.Status = protocol.Delegated
	}
	fact, restOfFact, err := r.fact(oddLabels)
	if err != nil {
		return d, err
	}
	d = draft{issue: i, ref: r.ID, task: t}
	d.addComments(comment{Author: "description, continued", Text: restOfBody})
	d.addComments(comment{Author: "other fields", Text: restOfFact})
	for _, c := range r.Comments {
		d.addComments(c)
	}
	d.origin, err = facts.NewOrigin(t, factKey, fact)
	return d, err
}

// addComments adds as many as the text needs. They are the daemon's, so that a file cannot speak as who imports it.
func (d *draft) addComments(c comment) {
	for rest := protocol.Storable(c.Text); rest != ""; {
		var content string
		content, rest = split(rest, protocol.MaxComment)
		d.comments = append(d.comments, store.Comment{
			ID: protocol.NewID(), Kind: protocol.Remark, Actor: store.Daemon, Author: author(c.Author),
			CreatedAt: cmp.Or(c.CreatedAt, d.task.CreatedAt), Content: content,
		})
	}
}
