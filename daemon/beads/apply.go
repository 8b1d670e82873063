package beads

import (
	"cmp"
	"context"
	"strings"

	"delta/daemon/facts"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// The text of this many bytes of the file may be in memory at once.
const spillBytes = 1 << 20

// writer carries a plan out, in one transaction.
type writer struct {
	*plan
	tx      *store.Tx
	by      *store.Actor
	project protocol.ID
	line    []byte
}

func (w *writer) apply(ctx context.Context, progress store.Progress) error {
	if len(w.order) == 0 {
		return nil
	}
	spill, held := w.tx.Spiller(), 0
	for pass, step := range []func(int) error{w.addTask, w.joinParent, w.requireEarlier} {
		for done, i := range w.order {
			err := cmp.Or(ctx.Err(), step(i))
			if held += w.issues[i].length; err == nil && held > spillBytes {
				held, err = 0, spill()
			}
			if err != nil {
				return err
			}
			if pass == 0 {
				progress(int64(done+1), int64(len(w.order)))
			}
		}
	}
	w.tx.Emit(w.by.Number, protocol.DatabaseImported, 0, w.totals)
	if w.by.IsPerson() {
		return w.tx.PinProject(w.project)
	}
	return nil
}

func (w *writer) addTask(i int) error {
	r, err := w.record(&w.issues[i], &w.line)
	if err != nil {
		return err
	}
	t, restOfBody := w.newTask(i, &r)
	fact, restOfFact, err := r.fact(w.issues[i].oddLabels)
	if err != nil {
		return err
	}
	// Writing the fact also saves the task, so its row is written once.
	w.tx.Emit(w.by.Number, protocol.TaskImported, w.nodes[i].number, &protocol.TaskChange{Content: t.Content, Status: t.Status})
	if _, err := facts.Write(w.tx, w.by, t, protocol.Imported, fact); err != nil {
		return err
	}
	err = cmp.Or(
		w.tx.NoteImported(source, r.ID, t.Number),
		w.addComments(t, comment{Author: "description, continued", Text: restOfBody}),
		w.addComments(t, comment{Author: "other fields", Text: restOfFact}),
	)
	for _, c := range r.Comments {
		err = cmp.Or(err, w.addComments(t, c))
	}
	for _, wait := range w.nodes[i].waits {
		if wait.isDependency() {
			err = cmp.Or(err, w.tx.AddDependency(store.Dependency{Task: t.Number, Requires: w.nodes[wait.on].number, ByPerson: w.by.IsPerson()}))
		}
	}
	return err
}

func (w *writer) newTask(i int, r *record) (t *store.Task, restOfBody string) {
	n := &w.nodes[i]
	t = &store.Task{
		Priority: min(protocol.FirstPriority+r.Priority, protocol.LastPriority), DueDate: r.dueDate(), Project: w.project,
		Status: protocol.Open, CreatedAt: cmp.Or(r.CreatedAt, w.tx.Now), CreatedBy: w.by.Number, Accountable: w.by.Number,
		Root: n.root, Depth: n.depth, Blockers: n.blockers, HasDependents: n.hasDependents, Parked: n.parked,
	}
	var restOfTitle string
	t.Content, restOfTitle = split(storable(strings.TrimSpace(r.Title)), protocol.MaxContent)
	t.Description, restOfBody = split(r.body(restOfTitle != ""), protocol.MaxDescription)
	t.Labels, _ = r.labels()
	if n.parent != none {
		t.Parent = w.nodes[n.parent].number
	}
	if w.issues[i].closed {
		t.Status, t.Completions, t.CompletedAt = protocol.Completed, 1, cmp.Or(r.ClosedAt, r.UpdatedAt, t.CreatedAt)
	} else if n.delegated {
		t.Status = protocol.Delegated
	}
	return t, restOfBody
}

// addComments adds as many as the text needs. They are the daemon's, so that a file cannot speak as who imports it.
func (w *writer) addComments(t *store.Task, c comment) (err error) {
	for rest := storable(c.Text); rest != "" && err == nil; {
		var content string
		content, rest = split(rest, protocol.MaxComment)
		err = w.tx.AddComment(store.Comment{
			ID: protocol.NewID(), Task: t.Number, Kind: protocol.Remark, Actor: store.Daemon, Author: author(c.Author),
			CreatedAt: cmp.Or(c.CreatedAt, t.CreatedAt), Content: content,
		})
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
