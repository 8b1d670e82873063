package work

import (
	"slices"

	"delta/protocol"
	"delta/store"
)

// settlePlan completes a plan whose last part has been delivered, and opens it again for a part that has come back.
func settlePlan(tx *store.Tx, plan, part *store.Task, waits bool) error {
	daemon := tx.Actor(store.Daemon)
	switch {
	case plan.HandedIn() && !part.Delivered():
		return reopen(tx, daemon, plan, protocol.TaskReopened, "One of its parts has come back.")
	case plan.HandedIn() || waits:
		return nil
	}
	plan.HandIn(store.Daemon, tx.Now, nil, false)
	if err := Record(tx, daemon, plan, protocol.TaskCompleted, &protocol.TaskChange{Untrusted: plan.Untrusted()}); err != nil {
		return err
	}
	return propagate(tx, daemon, plan)
}

// findForHolder is [Find] that also gives the ancestors of a task that the actor holds. above says that it is one.
func findForHolder(r *store.Reader, by *store.Actor, ref protocol.ID) (t *store.Task, above bool, err error) {
	t, err = Lookup(r, ref)
	if err != nil {
		return nil, false, err
	}
	if CanRead(by, t) {
		return t, false, nil
	}
	held, err := r.HeldBelow(t.RootNumber(), by.Number)
	if err != nil {
		return nil, false, err
	}
	for _, own := range held {
		ancestors, err := r.Ancestors(own)
		if err != nil {
			return nil, false, err
		}
		if slices.Contains(Each(ancestors, numberOf), t.Number) {
			return t, true, nil
		}
	}
	return nil, false, noSuchTask(ref)
}

// ViewPlan returns the plan that a task belongs to, as far as the actor may read it.
func ViewPlan(r *store.Reader, by *store.Actor, in protocol.ByID) (protocol.Plan, error) {
	member, _, err := findForHolder(r, by, in.ID)
	if err != nil {
		return protocol.Plan{}, err
	}
	root, _, err := findForHolder(r, by, r.TaskID(member.RootNumber()))
	if err != nil {
		return protocol.Plan{}, err
	}
	family, err := r.Family(root)
	if err != nil {
		return protocol.Plan{}, err
	}
	after, outside, err := planDependencies(r, family)
	if err != nil {
		return protocol.Plan{}, err
	}
	shownRoot, err := View(r, by, root)
	if err != nil {
		return protocol.Plan{}, err
	}
	parts, err := views(r, by, family[1:])
	if err != nil {
		return protocol.Plan{}, err
	}
	version, err := r.FamilyVersion(root.Number)
	if err != nil {
		return protocol.Plan{}, err
	}
	withAfter := func(t protocol.Task) protocol.PlanTask { return protocol.PlanTask{Task: t, After: after[t.Number]} }
	return protocol.Plan{
		PlanTask: withAfter(shownRoot), Parts: Each(parts, withAfter), Version: version,
		Outside: Each(outside, func(t *store.Task) protocol.TaskSummary { return summary(r, by, t) }),
	}, nil
}

// planDependencies returns what each task of a family depends on, and those of them that are not in it.
func planDependencies(r *store.Reader, family []*store.Task) (after map[int64][]int64, outside []*store.Task, err error) {
	edges, err := r.FamilyDependencies(family[0].Number)
	if err != nil {
		return nil, nil, err
	}
	known := map[int64]bool{}
	for _, t := range family {
		known[t.Number] = true
	}
	after = map[int64][]int64{}
	var others []int64
	for _, edge := range edges {
		after[edge.Task] = append(after[edge.Task], edge.Requires)
		if !known[edge.Requires] {
			known[edge.Requires] = true
			others = append(others, edge.Requires)
		}
	}
	outside, err = r.TasksByNumber(others)
	return after, outside, err
}
