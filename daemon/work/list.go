package work

import (
	"slices"

	"delta/protocol"
	"delta/store"
	"delta/task"
)

// Own limits a query to a worker's own work, and leaves it whole for those who see everything.
func Own(by *store.Actor, q store.TaskQuery) store.TaskQuery {
	if !by.Role.AtLeast(protocol.Coordinator) {
		q.Involving = by.Number
	}
	return q
}

func list(r *store.Reader, by *store.Actor, in protocol.TaskFilter) (protocol.TaskList, error) {
	q, err := taskQuery(r, in)
	if err != nil {
		return protocol.TaskList{}, err
	}
	q = Own(by, q)
	tasks, err := r.Tasks(q)
	if err != nil {
		return protocol.TaskList{}, err
	}
	items, err := views(r, by, tasks)
	if err != nil {
		return protocol.TaskList{}, err
	}
	if in.Include != protocol.IncludePagination {
		return protocol.TaskList{Items: items}, nil
	}
	total := q.Offset + len(tasks)
	if len(tasks) == q.Limit || len(tasks) == 0 && q.Offset > 0 {
		total, err = r.CountTasks(q)
	}
	return protocol.TaskList{Items: items, Page: protocol.NewPage(in.Paging, total)}, err
}

func taskQuery(r *store.Reader, in protocol.TaskFilter) (store.TaskQuery, error) {
	q := store.TaskQuery{
		Stages: stagesOf(in), OrFree: true, Labels: in.AllLabels(), State: in.State, Search: in.Search,
		Unassigned: in.AssignedTo == protocol.Nobody, ByUpdate: in.Sort == protocol.SortUpdated, Limit: in.Size(), Offset: in.Offset,
	}
	if in.Priority != nil {
		q.Priority = *in.Priority
	}
	q.DueFrom, q.DueTo = dueRange(in, r.Today())
	if in.Due == protocol.DueOverdue {
		q.Stages = slices.DeleteFunc(q.Stages, func(s task.Stage) bool { return s == task.Finished })
	}
	var err error
	q.Project, err = ProjectID(r.Directory, in.ProjectID)
	if err != nil {
		return q, err
	}
	q.WorkedBy, err = AgentNumber(r.Directory, in.WorkedBy)
	if err != nil || q.Unassigned {
		return q, err
	}
	q.AssignedTo, err = AgentNumber(r.Directory, in.AssignedTo)
	return q, err
}

func stagesOf(in protocol.TaskFilter) []task.Stage {
	if in.Conversations {
		return []task.Stage{task.Conversation}
	}
	return slices.DeleteFunc(slices.Clone(task.ListedStages), func(s task.Stage) bool {
		return in.Completed != nil && *in.Completed != (s == task.Finished) ||
			in.Claimed != nil && *in.Claimed != (s == task.Leased) ||
			in.Status != "" && in.Status != s.Status() ||
			in.State != "" && s != task.Leased ||
			in.Ready && !slices.Contains(task.ReadyStages, s) ||
			in.AssignedTo == protocol.Nobody && s == task.Reserved
	})
}

// dueRange returns the first and last date that match; either is empty for no bound.
func dueRange(in protocol.TaskFilter, today protocol.Day) (from, to string) {
	switch in.Due {
	case protocol.DueToday:
		from, to = today.Date(), today.Date()
	case protocol.DueOverdue:
		to = today.Plus(-1).Date()
	case protocol.DueUpcoming:
		from, to = today.Date(), today.Plus(7).Date()
	default:
		from, to = in.Due, in.Due
	}
	if to == "" || in.DueBefore != "" && in.DueBefore < to {
		to = in.DueBefore
	}
	return max(from, in.DueAfter), to
}
