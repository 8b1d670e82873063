// Package plan makes a parent task and its parts from Markdown, and lets a person approve them.
package plan

import (
	"context"

	"delta/daemon/api"
	"delta/daemon/plan/outline"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Bind serves plans.
func Bind(s *api.Server, stager *work.Stager) {
	api.Handle(s, protocol.PlansCreate, func(ctx context.Context, call *api.Call, in protocol.NewPlan) (protocol.Task, error) {
		return create(ctx, call, stager, in)
	})
	api.Read(s, protocol.PlansGet, work.ViewPlan)
	api.Write(s, protocol.PlansApprove, approve)
}

func create(ctx context.Context, call *api.Call, stager *work.Stager, in protocol.NewPlan) (protocol.Task, error) {
	if in.Approve && !call.By.IsPerson() {
		return protocol.Task{}, protocol.Forbidden.Errorf("only a person may approve a plan; propose it without approve")
	}
	parsed, err := outline.Parse(in.Markdown, in.Title)
	if err != nil {
		return protocol.Task{}, err
	}
	w := newWriter(in, parsed)
	if w.fitsOneWrite() {
		return api.Commit(ctx, call, w.writeAtOnce)
	}
	var parent protocol.Task
	err = stager.Run(ctx, func() error {
		var err error
		parent, err = w.writeStaged(ctx, call)
		return err
	})
	return parent, err
}

func approve(tx *store.Tx, by *store.Actor, in protocol.Approval) (protocol.Task, error) {
	t, err := work.Lookup(&tx.Reader, in.ID)
	if err != nil {
		return protocol.Task{}, err
	}
	if err := checkApproval(&tx.Reader, t, in.Version); err != nil {
		return protocol.Task{}, err
	}
	if err := work.Approve(tx, by, t); err != nil {
		return protocol.Task{}, err
	}
	return work.View(&tx.Reader, by, t)
}

func checkApproval(r *store.Reader, t *store.Task, seen string) error {
	switch {
	case t.ApprovedBy != store.Nobody:
		return protocol.Conflict.Errorf("%s has already approved task %d", r.Actor(t.ApprovedBy).Name, t.Number)
	case !t.Draft:
		return protocol.Conflict.Errorf("task %d is no draft, so there is nothing to approve", t.Number)
	case t.Parent != 0:
		return protocol.Conflict.Errorf("task %d is a part of plan %d, which is approved as a whole; drop the parts that you do not want", t.Number, t.Root)
	}
	parts, err := r.UnfinishedChildren(t)
	if err != nil {
		return err
	}
	if t.Plan && len(parts) == 0 {
		return protocol.Conflict.Errorf("plan %d has no parts left; add one, or delete it", t.Number)
	}
	if seen == "" {
		return nil
	}
	version, err := r.FamilyVersion(t.Number)
	if err != nil {
		return err
	}
	if version != seen {
		return protocol.StaleVersion.Errorf("draft %d has been changed since you read it; read it again", t.Number)
	}
	return nil
}
