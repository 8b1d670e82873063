package work

import (
	"slices"

	"delta/protocol"
	"delta/store"
)

// View returns a task as the actor may see it.
func View(r *store.Reader, by *store.Actor, t *store.Task) (protocol.Task, error) {
	shown := [1]protocol.Task{unmarkedView(r, by, t)}
	err := markContexts(r, shown[:])
	return shown[0], err
}

func views(r *store.Reader, by *store.Actor, tasks []*store.Task) ([]protocol.Task, error) {
	shown := make([]protocol.Task, 0, len(tasks))
	for _, t := range tasks {
		if CanRead(by, t) {
			shown = append(shown, unmarkedView(r, by, t))
		}
	}
	return shown, markContexts(r, shown)
}

func unmarkedView(r *store.Reader, by *store.Actor, t *store.Task) protocol.Task {
	task := r.WireTask(t)
	if !by.Role.AtLeast(protocol.Coordinator) && !t.DescriptionVisibleTo(by.Number) {
		task.Description = ""
	}
	return task
}

// markContexts gives each fact its source and flags. It takes one query, and none where no task has a context.
func markContexts(r *store.Reader, tasks []protocol.Task) error {
	var numbers []int64
	for i := range tasks {
		if tasks[i].ContextVersion != 0 {
			numbers = append(numbers, tasks[i].Number)
		}
	}
	if numbers == nil {
		return nil
	}
	places := make(map[int64]int, len(tasks))
	for i := range tasks {
		places[tasks[i].Number] = i
	}
	facts, err := r.FactStandings(numbers)
	for i := range facts {
		tasks[places[facts[i].Task]].MarkFact(facts[i].Key, r.Provenance(&facts[i]))
	}
	return err
}

// Each applies a function to every item.
func Each[From, To any](items []From, convert func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func viewWithDecisions(r *store.Reader, by *store.Actor, t *store.Task) (protocol.Task, error) {
	task, err := View(r, by, t)
	if err != nil {
		return task, err
	}
	decisions, err := r.TaskDecisions(t)
	if err != nil {
		return task, err
	}
	task.Decisions, err = ViewDecisions(r, decisions)
	return task, err
}

// replay answers a repeated write. It must not hand over a claim that has passed to another process, nor let an
// earlier holder go on reading.
func replay(r *store.Reader, by *store.Actor, number, generation int64) (protocol.Task, error) {
	t, err := r.Task(number)
	if err != nil {
		return protocol.Task{}, err
	}
	switch {
	case generation != 0:
		if err := CheckGeneration(r, by, t, &generation); err != nil {
			return protocol.Task{}, err
		}
		return viewWithDecisions(r, by, t)
	case t.Deleted || !CanRead(by, t):
		return r.WireTask(&store.Task{Number: t.Number, Status: t.Status, Priority: t.Priority}), nil
	}
	return View(r, by, t)
}

func get(r *store.Reader, by *store.Actor, in protocol.ByID) (protocol.TaskDetail, error) {
	t, aboveOwn, err := findForHolder(r, by, in.ID)
	if err != nil {
		return protocol.TaskDetail{}, err
	}
	shown, err := viewWithDecisions(r, by, t)
	if err != nil {
		return protocol.TaskDetail{}, err
	}
	if aboveOwn {
		shown.Description = protocol.Text(t.Description) // even from outside: its descendants are too
	}
	comments, err := viewComments(r, t)
	if err != nil {
		return protocol.TaskDetail{}, err
	}
	requires, err := required(r, t)
	if err != nil {
		return protocol.TaskDetail{}, err
	}
	dependents, err := firstDependents(r, t)
	if err != nil {
		return protocol.TaskDetail{}, err
	}
	notReady, err := whyNotReady(r, t)
	if err != nil {
		return protocol.TaskDetail{}, err
	}
	summarise := func(other *store.Task) protocol.TaskSummary { return summary(r, by, other) }
	return protocol.TaskDetail{
		Task: shown, Comments: comments, NotReady: notReady,
		DependsOn: Each(Each(requires, numberOf), r.TaskID), Requires: Each(requires, summarise), Dependents: Each(dependents, summarise),
	}, nil
}

func whyNotReady(r *store.Reader, t *store.Task) (protocol.Text, error) {
	if t.Done() || t.Status == protocol.Claimed {
		return "", nil
	}
	err := checkReady(r, t)
	if protocol.CodeOf(err) == protocol.NotReady {
		return protocol.Text(err.Error()), nil
	}
	return "", err
}

func firstDependents(r *store.Reader, t *store.Task) ([]*store.Task, error) {
	edges, err := r.Dependents(t, 0, protocol.MaxPage)
	if err != nil {
		return nil, err
	}
	dependents, err := r.TasksByNumber(Each(edges, dependentOf))
	return slices.DeleteFunc(dependents, isDeleted), err
}

func summary(r *store.Reader, by *store.Actor, t *store.Task) protocol.TaskSummary {
	s := protocol.TaskSummary{ID: r.TaskID(t.Number), Number: t.Number, Status: t.Status, Untrusted: t.Untrusted()}
	if CanRead(by, t) {
		s.Content = protocol.Text(t.Content)
	}
	return s
}
