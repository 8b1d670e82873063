package plan

import (
	"context"

	"delta/daemon/api"
	"delta/daemon/plan/outline"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// One write takes no more than this of a plan. A larger plan is staged, and shown when it is whole.
const (
	rowsPerUnit  = 64 // tasks and dependencies
	bytesPerUnit = 32 << 10
)

// writer stores a plan as drafts. Its tasks have consecutive numbers, the parent's first.
type writer struct {
	in            protocol.NewPlan
	items         []outline.Item // the parent, and then the parts
	hasDependents []bool

	// begin sets these.
	by      *store.Actor
	project protocol.ID
	source  protocol.ID
	first   int64
}

func newWriter(in protocol.NewPlan, parsed outline.Outline) *writer {
	w := &writer{in: in, items: append([]outline.Item{parsed.Parent}, parsed.Parts...)}
	w.hasDependents = make([]bool, len(w.items))
	for _, part := range parsed.Parts {
		for _, earlier := range part.After {
			w.hasDependents[earlier+1] = true
		}
	}
	return w
}

// unitEnd returns where a unit of work that starts with an item ends.
func (w *writer) unitEnd(start int) int {
	rows, bytes := 0, 0
	for i := start; i < len(w.items); i++ {
		item := w.items[i]
		rows += 1 + len(item.After) + len(item.AfterTasks)
		bytes += len(item.Title) + len(item.Description)
		if i > start && (rows > rowsPerUnit || bytes > bytesPerUnit) {
			return i
		}
	}
	return len(w.items)
}

func (w *writer) fitsOneWrite() bool { return w.unitEnd(0) == len(w.items) }

func (w *writer) writeAtOnce(tx *store.Tx, by *store.Actor) (protocol.Task, error) {
	if err := w.begin(tx, by); err != nil {
		return protocol.Task{}, err
	}
	for i := range w.items {
		if err := tx.SaveTask(w.task(tx.Now, i)); err != nil {
			return protocol.Task{}, err
		}
		if err := w.addDependencies(tx, i); err != nil {
			return protocol.Task{}, err
		}
	}
	return w.finish(tx, by)
}

func (w *writer) writeStaged(ctx context.Context, call *api.Call) (protocol.Task, error) {
	db := call.DB()
	staging, err := store.Writing(ctx, db, func(tx *store.Tx) (*store.Staging, error) {
		if err := w.begin(tx, call.By); err != nil {
			return nil, err
		}
		return tx.BeginStaging(len(w.items))
	})
	if err != nil {
		return protocol.Task{}, err
	}
	// This also follows a repeated request, which gets the first one's answer and publishes nothing. If it fails, the
	// tasks stay hidden until the next start or staging removes them.
	defer func() { _ = db.Write(context.WithoutCancel(ctx), staging.Discard) }()

	_, err = store.WriteInSteps(ctx, db, 0, func(tx *store.Tx, start int) (int, bool, error) {
		end := w.unitEnd(start)
		return end, end == len(w.items), w.stage(tx, staging, start, end)
	})
	if err != nil {
		return protocol.Task{}, err
	}
	return api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (protocol.Task, error) {
		if err := staging.Publish(tx); err != nil {
			return protocol.Task{}, err
		}
		return w.finish(tx, by)
	})
}

func (w *writer) stage(tx *store.Tx, staging *store.Staging, start, end int) error {
	if err := staging.Continue(tx); err != nil {
		return err
	}
	for i := start; i < end; i++ {
		t := w.task(tx.Now, i)
		t.Number = w.number(i)
		if err := staging.Add(tx, t); err != nil {
			return err
		}
		if err := w.addDependencies(tx, i); err != nil {
			return err
		}
	}
	return staging.IndexText(tx, w.number(start), w.number(end-1))
}

func (w *writer) begin(tx *store.Tx, by *store.Actor) error {
	var err error
	w.by = by
	w.project, err = work.ProjectID(tx.Directory, w.in.ProjectID)
	if err != nil {
		return err
	}
	w.source, err = work.TaintUnder(tx, by, w.in.Under)
	if err != nil {
		return err
	}
	w.first, err = tx.NextTaskNumber()
	return err
}

func (w *writer) number(i int) int64 { return w.first + int64(i) }

// task returns an item as a task that has no number yet. Its blockers are counted when it is approved.
func (w *writer) task(now protocol.Time, i int) *store.Task {
	item := w.items[i]
	t := &store.Task{
		Content: item.Title, Description: item.Description, Priority: item.Priority, Project: w.project,
		Status: protocol.Open, Draft: true, Plan: i == 0, HasDependents: w.hasDependents[i],
		CreatedAt: now, UpdatedAt: now, CreatedBy: w.by.Number, Accountable: w.by.Number, SourceIngress: w.source,
	}
	if t.Untrusted() {
		t.Labels = []string{protocol.IngressLabel}
	}
	if !t.Plan {
		t.PlaceUnder(&store.Task{Number: w.first, Accountable: w.by.Number})
	}
	return t
}

func (w *writer) addDependencies(tx *store.Tx, i int) error {
	for _, earlier := range w.items[i].After {
		err := tx.AddDependency(store.Dependency{Task: w.number(i), Requires: w.number(earlier + 1), ByPerson: w.by.IsPerson()})
		if err != nil {
			return err
		}
	}
	for _, named := range w.items[i].AfterTasks {
		target, err := tx.Task(named.Number)
		if err != nil {
			return err
		}
		if target == nil || target.Deleted || target.Conversation || target.Number >= w.first {
			return protocol.Invalid.Errorf("line %d: there is no task #%d; name a part of this plan by its title or position, without #", named.Line, named.Number)
		}
		if err := work.AddDependency(tx, w.by, w.number(i), target); err != nil {
			return err
		}
	}
	return nil
}

// finish records the plan, all of whose tasks can be seen by now.
func (w *writer) finish(tx *store.Tx, by *store.Actor) (protocol.Task, error) {
	// Both may have gone while the plan was staged.
	if _, err := work.ProjectID(tx.Directory, w.project); err != nil {
		return protocol.Task{}, err
	}
	if _, err := work.WorkedUnder(&tx.Reader, by, w.in.Under); err != nil {
		return protocol.Task{}, err
	}
	parent, err := tx.Task(w.first)
	if err != nil {
		return protocol.Task{}, err
	}
	tx.Emit(by.Number, protocol.TaskDrafted, parent.Number, &protocol.TaskChange{Content: parent.Content, Untrusted: parent.Untrusted()})
	if by.IsPerson() {
		if err := tx.ProtectProject(w.project); err != nil {
			return protocol.Task{}, err
		}
	}
	if w.in.Approve {
		if err := work.Approve(tx, by, parent); err != nil {
			return protocol.Task{}, err
		}
	}
	return work.View(&tx.Reader, by, parent)
}
