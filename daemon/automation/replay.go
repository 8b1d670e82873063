package automation

import (
	"context"
	"slices"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

const (
	// The log has no index by type, so a replay looks only this far back.
	replayWindow = 1_000_000
	// A claim is looked for among this many of a task's events before the one that is replayed.
	claimLookback = 200
)

type replayer struct{ db *store.DB }

func (p replayer) replay(ctx context.Context, call *api.Call, in protocol.RuleTest) (protocol.RuleReplay, error) {
	after := max(p.db.Head()-replayWindow, 0)
	return store.Reading(ctx, p.db, func(r *store.Reader) (out protocol.RuleReplay, err error) {
		rule := &store.Rule{Resource: store.Resource{CreatedBy: call.By.Number}}
		if in.ID != "" {
			rule, err = find(r, in.ID)
		} else {
			rule.RuleLogic, err = pin(r.Directory, in.RuleLogic)
		}
		if err != nil {
			return out, err
		}
		events, err := r.Events(store.EventQuery{After: after, Type: rule.Event, Latest: true, Limit: protocol.Paging{Limit: in.Limit}.Size()})
		if err != nil {
			return out, err
		}
		out.Summary = summarise(r.Directory, rule.RuleLogic)
		out.Replayed = len(events)
		for _, e := range slices.Backward(events) {
			if err := replayOne(r, rule, e, &out); err != nil {
				return out, err
			}
		}
		return out, nil
	})
}

func replayOne(r *store.Reader, rule *store.Rule, e *store.Event, out *protocol.RuleReplay) error {
	t, err := r.Task(e.Task)
	if t == nil || !allHold(r.Directory, rule, t) {
		return err
	}
	if !matches(r.Directory, rule, t) {
		out.PassedOver++
		return nil
	}
	if left, err := withoutAuthors(r, []*store.Rule{rule}, e, t); len(left) == 0 || err != nil {
		return err
	}
	claimed, err := claimedAt(r, e)
	then := *t
	then.Deleted = e.Type == protocol.TaskDeleted
	run := newRun(answering(rule, e), e, e.At)
	run.TaskID = r.TaskID(t.Number)
	for _, a := range rule.Actions {
		s := step{rule: rule, action: a, event: e.Type, task: &then}
		if run.Depth > protocol.MaxCascadeDepth {
			addResult(&run, s.result(protocol.RunSkippedLimit, tooDeep(run.OriginSeq)))
		} else {
			addResult(&run, s.foresee(r.Directory, claimed))
		}
	}
	out.Runs = append(out.Runs, protocol.ReplayedRun{RuleRun: run, Content: t.Content, Untrusted: t.Untrusted()})
	return err
}

// claimedAt reports whether an event's task was under a live claim just after it.
func claimedAt(r *store.Reader, e *store.Event) (bool, error) {
	history, err := r.Events(store.EventQuery{Task: e.Task, Before: e.Seq + 1, Latest: true, Limit: claimLookback})
	for _, earlier := range slices.Backward(history) {
		if held := earlier.Type == protocol.TaskClaimed || earlier.Type == protocol.TaskStateChanged; held || work.EndsLease(earlier) {
			return held, err
		}
	}
	return false, err
}
