package beads

import (
	"context"

	"golang.org/x/sync/errgroup"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// writer carries a plan out, in steps between which other writes go on. Its tasks are hidden until the last.
type writer struct {
	*plan
	job     *job
	db      *store.DB
	by      *store.Actor
	project protocol.ID
	staging *store.Staging
}

func (w *writer) apply(ctx context.Context, progress store.Progress) error {
	err := w.db.Write(ctx, w.begin)
	if err != nil {
		return err
	}
	w.arrange(w.staging.First)
	err = w.fillAndPublish(ctx, progress)
	if err != nil {
		// If this fails too, the tasks stay hidden until the next start or import removes them.
		_ = w.db.Write(context.WithoutCancel(ctx), w.staging.Discard)
	}
	return err
}

func (w *writer) begin(tx *store.Tx) (err error) {
	w.by, err = w.job.importer(tx)
	if err != nil {
		return err
	}
	w.project, err = work.ProjectID(tx.Directory, w.job.project)
	if err != nil {
		return err
	}
	w.staging, err = tx.BeginStaging(len(w.order))
	return err
}

func (w *writer) fillAndPublish(ctx context.Context, progress store.Progress) error {
	if err := w.addTasks(ctx, progress); err != nil {
		return err
	}
	if err := w.requireEarlier(ctx); err != nil {
		return err
	}
	return w.db.Write(ctx, w.publish)
}

func (w *writer) publish(tx *store.Tx) error {
	if _, err := w.job.importer(tx); err != nil {
		return err
	}
	if _, err := work.ProjectID(tx.Directory, w.project); err != nil {
		return err
	}
	if err := w.staging.Publish(tx); err != nil {
		return err
	}
	tx.Emit(w.by.Number, protocol.DatabaseImported, 0, w.totals)
	if w.by.IsPerson() {
		if err := tx.ProtectProject(w.project); err != nil {
			return err
		}
	}
	return work.AnnounceImported(tx, w.by, w.staging.First, w.staging.Last)
}

func (w *writer) addTasks(ctx context.Context, progress store.Progress) error {
	group, ctx := errgroup.WithContext(ctx)
	batches := make(chan []draft, 1)
	now := w.db.Clock.Now()
	group.Go(func() error { return w.draftAll(ctx, now, batches) })
	group.Go(func() error {
		for batch := range batches {
			if err := stage(ctx, w, batch, w.addDraft); err != nil {
				return err
			}
			progress(batch[len(batch)-1].task.Number-w.staging.First+1, int64(len(w.order)))
		}
		return nil
	})
	return group.Wait()
}

// stage writes items in steps.
func stage[Item any](ctx context.Context, w *writer, items []Item, write func(*store.Tx, Item) error) error {
	if len(items) == 0 {
		return nil
	}
	_, err := store.WriteInSteps(ctx, w.db, items, func(tx *store.Tx, left []Item) ([]Item, bool, error) {
		if err := w.staging.Continue(tx); err != nil {
			return nil, false, err
		}
		return left[1:], len(left) == 1, write(tx, left[0])
	})
	return err
}

func (w *writer) addDraft(tx *store.Tx, d draft) error {
	if !d.continued {
		if err := w.addTask(tx, d); err != nil {
			return err
		}
	}
	for _, c := range d.comments {
		c.Task = d.task.Number
		if err := tx.AddComment(c); err != nil {
			return err
		}
	}
	if d.indexFrom == 0 {
		return nil
	}
	return w.staging.IndexText(tx, d.indexFrom, d.task.Number)
}

func (w *writer) addTask(tx *store.Tx, d draft) error {
	t := d.task
	t.Project = w.project
	t.CreatedBy = w.by.Number
	t.Accountable = w.by.Number
	if err := w.staging.Add(tx, t); err != nil {
		return err
	}
	if err := d.origin.Add(tx, w.by, t); err != nil {
		return err
	}
	for _, wait := range w.nodes[d.issue].waits {
		if !wait.isDependency() {
			continue
		}
		if err := tx.AddDependency(store.Dependency{Task: t.Number, Requires: w.nodes[wait.on].number, ByPerson: w.by.IsPerson()}); err != nil {
			return err
		}
	}
	return tx.NoteImported(source, d.ref, t.Number)
}

// earlierLink is a dependency of a new task on one from an earlier import. Both are indexes of issues.
type earlierLink struct{ from, to int }

// requireEarlier adds those links. Only the database knows what the earlier tasks wait for by now.
func (w *writer) requireEarlier(ctx context.Context) error {
	var links []earlierLink
	joinsEarlierParent := false
	for _, i := range w.order {
		n := &w.nodes[i]
		for _, other := range n.earlier {
			links = append(links, earlierLink{i, other})
		}
		if n.parent != none && !w.nodes[n.parent].fresh {
			joinsEarlierParent = true
		}
	}
	if !joinsEarlierParent {
		// No earlier task waits for a new one, so there can be no cycle.
		return stage(ctx, w, links, w.addLink)
	}
	for _, link := range links {
		err := w.addLinkUnlessCycle(ctx, link)
		if protocol.CodeOf(err) == protocol.Cycle {
			w.skip(link.from, "dependency on "+w.issues[link.to].id, reasonCycle)
			w.totals.Dependencies--
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) addLink(tx *store.Tx, link earlierLink) error {
	target, err := tx.Task(w.nodes[link.to].number)
	if err != nil || target.Deleted {
		return err
	}
	return work.AddDependency(tx, w.by, w.nodes[link.from].number, target)
}

func (w *writer) addLinkUnlessCycle(ctx context.Context, link earlierLink) error {
	from := &store.Task{Number: w.nodes[link.from].number}
	to := &store.Task{Number: w.nodes[link.to].number}
	_, err := work.CheckingCycles(ctx, w.db, func(cycles *work.CycleCheck) (protocol.None, error) {
		return protocol.None{}, w.db.Write(ctx, func(tx *store.Tx) error {
			if err := w.staging.Continue(tx); err != nil {
				return err
			}
			if err := cycles.Admit(tx, from, []*store.Task{to}); err != nil {
				return err
			}
			return w.addLink(tx, link)
		})
	})
	return err
}
