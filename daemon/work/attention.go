package work

import (
	"delta/protocol"
	"delta/store"
	"delta/task"
)

const loopingAfter = 3

var leased = []task.Stage{task.Leased}

func silent(now protocol.Time) store.TaskQuery {
	return store.TaskQuery{Stages: leased, SilentSince: now.Add(-protocol.SilentAfter)}
}

// Overdue selects the unfinished tasks whose due date has passed.
func Overdue(today protocol.Day) store.TaskQuery {
	return store.TaskQuery{Stages: task.UnfinishedStages, DueTo: today.Plus(-1).Date()}
}

func attention(r *store.Reader, by *store.Actor, _ protocol.None) (protocol.Attention, error) {
	var out protocol.Attention
	for bucket, q := range map[*[]protocol.Task]store.TaskQuery{
		&out.Buckets.AbandonedClaims: {Stages: task.UnfinishedStages, Abandoned: true},
		&out.Buckets.SilentHolders:   silent(r.Now),
		&out.Buckets.Errored:         {Stages: leased, State: protocol.Errored},
		&out.Buckets.WaitingInput:    {Stages: leased, State: protocol.WaitingInput},
		&out.Buckets.Overdue:         Overdue(r.Today()),
		&out.Buckets.Looping:         {Stages: task.UnfinishedStages, Reopened: loopingAfter},
	} {
		q.Limit = protocol.MaxPage
		tasks, err := r.Tasks(Own(by, q))
		if err != nil {
			return out, err
		}
		*bucket, err = views(r, by, tasks)
		if err != nil {
			return out, err
		}
		out.Count += len(*bucket)
	}
	return out, nil
}

// Inbox lists the reviews, parked tasks and silent holders that need a person.
func Inbox(r *store.Reader) ([]protocol.InboxItem, error) {
	var items []protocol.InboxItem
	for kind, q := range map[protocol.InboxKind]store.TaskQuery{
		protocol.InboxReview: {Stages: []task.Stage{task.InReview}},
		protocol.InboxParked: {Stages: []task.Stage{task.Parked}},
		protocol.InboxSilent: silent(r.Now),
	} {
		q.Limit = protocol.MaxInboxItems
		tasks, err := r.Tasks(q)
		if err != nil {
			return nil, err
		}
		for _, t := range tasks {
			agent, since := t.Holder, t.UpdatedAt
			switch kind {
			case protocol.InboxReview:
				agent, since = t.CompletedBy, t.CompletedAt
			case protocol.InboxSilent:
				since = t.ActiveAt
			}
			item, err := InboxItem(r, kind, t, agent, since)
			if err != nil {
				return nil, err
			}
			if t.OnHold() {
				item.Ref = protocol.Text(r.Actor(t.ParkedBy).Name)
			}
			items = append(items, item)
		}
	}
	return items, nil
}
