package work

import (
	"delta/protocol"
	"delta/store"
)

// hearing says of a person's comments and answers whether a model has had them. It lacks those that nobody tracked.
type hearing map[protocol.ID]*bool

func hearingOf(r *store.Reader, task int64) (hearing, error) {
	events, err := r.Events(store.EventQuery{Task: task, Type: protocol.TaskWordsHeard, Latest: true, Limit: protocol.MaxPage})
	if err != nil {
		return nil, err
	}
	known := hearing{}
	for _, event := range events {
		var change protocol.TaskChange
		if event.Decode(&change) == nil {
			known[change.Ref] = new(true)
		}
	}
	unheard, err := r.Unheard(task)
	for _, id := range unheard {
		known[id] = new(false)
	}
	return known, err
}

// viewComments returns a task's comments, each of a person's with whether a model has had it.
func viewComments(r *store.Reader, t *store.Task) ([]protocol.Comment, error) {
	stored, err := r.Comments(t.Number)
	if err != nil || len(stored) == 0 {
		return nil, err
	}
	known, err := hearingOf(r, t.Number)
	comments := Each(stored, r.WireComment)
	for i := range comments {
		comments[i].Heard = known[comments[i].ID]
	}
	return comments, err
}

// ViewDecisions returns decisions, each answered one with whether a model has had its answer.
func ViewDecisions(r *store.Reader, stored []store.Decision) ([]protocol.Decision, error) {
	decisions := Each(stored, r.WireDecision)
	byTask := map[int64]hearing{}
	for i, decision := range stored {
		if decision.Status != protocol.Answered {
			continue
		}
		if byTask[decision.Task] == nil {
			known, err := hearingOf(r, decision.Task)
			if err != nil {
				return nil, err
			}
			byTask[decision.Task] = known
		}
		decisions[i].Heard = byTask[decision.Task][decision.ID]
	}
	return decisions, nil
}
