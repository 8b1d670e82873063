package beads

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// writer carries a plan out, in one transaction.
type writer struct {
	*plan
	tx      *store.Tx
	by      *store.Actor
	project protocol.ID
	spill   func() error
}

func (w *writer) apply(ctx context.Context, progress store.Progress) error {
	if len(w.order) == 0 {
		return nil
	}
	w.spill = w.tx.Spiller()
	if err := w.tx.InBulk(func() error { return w.addTasks(ctx, progress) }); err != nil {
		return err
	}
	const spillEvery = 256
	for _, step := range []func(int) error{w.joinParent, w.requireEarlier} {
		for place, i := range w.order {
			err := cmp.Or(ctx.Err(), step(i))
			if err == nil && place%spillEvery == 0 {
				err = w.spill()
			}
			if err != nil {
				return err
			}
		}
	}
	w.tx.Emit(w.by.Number, protocol.DatabaseImported, 0, w.totals)
	if w.by.IsPerson() {
		return w.tx.PinProject(w.project)
	}
	return nil
}

func (w *writer) addTasks(ctx context.Context, progress store.Progress) (err error) {
	ctx, stop := context.WithCancel(ctx)
	var drafting errgroup.Group
	batches, now := make(chan []draft, 1), w.tx.Now
	drafting.Go(func() error { return w.draftAll(ctx, now, batches) })
	defer func() {
		stop()
		err = cmp.Or(err, drafting.Wait())
	}()
	var done int64
	for batch := range batches {
		for _, d := range batch {
			if err := w.addTask(d); err != nil {
				return err
			}
		}
		if err := w.spill(); err != nil {
			return err
		}
		done += int64(len(batch))
		progress(done, int64(len(w.order)))
	}
	return nil
}

func (w *writer) addTask(d draft) error {
	t := d.task
	t.Project, t.CreatedBy, t.Accountable = w.project, w.by.Number, w.by.Number
	if err := w.tx.SaveTask(t); err != nil {
		return err
	}
	w.tx.Emit(w.by.Number, protocol.TaskImported, t.Number, &protocol.TaskChange{Content: t.Content, Status: t.Status})
	err := cmp.Or(d.origin.Add(w.tx, w.by, t), w.tx.NoteImported(source, d.ref, t.Number))
	for _, c := range d.comments {
		c.Task = t.Number
		err = cmp.Or(err, w.tx.AddComment(c))
	}
	for _, wait := range w.nodes[d.issue].waits {
		if wait.isDependency() {
			err = cmp.Or(err, w.tx.AddDependency(store.Dependency{Task: t.Number, Requires: w.nodes[wait.on].number, ByPerson: w.by.IsPerson()}))
		}
	}
	return err
}

// joinParent tells a parent from an earlier import of its new child.
func (w *writer) joinParent(i int) error {
	n := &w.nodes[i]
	if n.parent == none || w.nodes[n.parent].fresh {
		return nil
	}
	t, err := w.tx.Task(n.number)
	if err != nil {
		return err
	}
	return work.NoteChild(w.tx, w.by, t)
}

// requireEarlier adds the dependencies on tasks from an earlier import. Only the database knows what those wait for by now.
func (w *writer) requireEarlier(i int) error {
	for _, other := range w.nodes[i].earlier {
		tasks, err := w.tx.TasksByNumber([]int64{w.nodes[i].number, w.nodes[other].number})
		if err == nil {
			err = work.Require(w.tx, w.by, tasks[0], tasks[1])
		}
		if protocol.CodeOf(err) == protocol.Cycle {
			w.skip(i, "dependency on "+w.issues[other].id, reasonCycle)
			w.totals.Dependencies--
		} else if err != nil {
			return err
		}
	}
	return nil
}
