package data

import (
	"context"
	"slices"

	"delta/protocol"
)

// TimelineLength is how many of a task's events its details hold.
const TimelineLength = 50

// TaskCache holds all that is known about the one task that is being previewed. The screens share it, so that a
// task stays in sight on the way from one to another.
type TaskCache struct {
	Details Query[TaskDetails]
	Output  Query[protocol.Output]
	Diffs   Query[[]Diff]

	session *Session
}

// TaskDetails is a task with all that belongs to it.
type TaskDetails struct {
	protocol.TaskDetail
	Facts        []protocol.Fact
	Events       []protocol.Event
	Links        []protocol.Link
	Children     []protocol.Task
	Reservations []protocol.Reservation
	Workflow     protocol.WorkflowProgress
	Origin       protocol.TaskOrigin
	Cost         protocol.TaskCost
	Runs         []protocol.Run
	Change       *protocol.Change // nil where no run has stored one
	PartErr      error            // why one of the parts is missing
}

// Diff is the change behind a piece of evidence.
type Diff struct {
	protocol.Diff
	Evidence protocol.Evidence
	Err      error
}

// Get returns a task's details, or nil until they have come.
func (c *TaskCache) Get(id protocol.ID) *TaskDetails {
	if c.Details.Loaded && c.Details.Value.ID == id {
		return &c.Details.Value
	}
	return nil
}

// Watch keeps one task's details fresh for this pass. An empty id is ignored.
func (c *TaskCache) Watch(id protocol.ID) {
	if id == "" {
		return
	}
	fetch := func(ctx context.Context, daemon protocol.Invoker) (TaskDetails, error) {
		return ReadTaskDetails(ctx, daemon, id)
	}
	c.Details.Watch(c.session, Request[TaskDetails]{Key: id, Fetch: fetch}, func(event *protocol.Event) Urgency {
		if event.TaskID == id {
			return High.If(event.Type != OutputShown)
		}
		return High.If(c.Details.Value.mentions(event.TaskID))
	})

	task := c.Get(id)
	if task == nil {
		return
	}
	if task.Status == protocol.Claimed {
		c.watchOutput(id, task.ClaimGeneration)
	}
	if task.Stage == protocol.StageLanding {
		c.Details.MarkStale(Lowest) // no event says that a runner has come or gone
	}
	if task.ShowsEvidenceDiffs() {
		c.watchDiffs(id, task.CompletedAt, task.Evidence)
	}
}

func (c *TaskCache) watchOutput(id protocol.ID, generation int64) {
	request := Read(protocol.OutputGet, protocol.ByID{ID: id})
	request.Key = []any{id, generation}
	c.Output.Watch(c.session, request, func(event *protocol.Event) Urgency {
		return High.If(event.TaskID == id && event.Type == OutputShown)
	})
}

func (c *TaskCache) watchDiffs(id protocol.ID, handedIn protocol.Time, evidence []protocol.Evidence) {
	fetch := func(ctx context.Context, daemon protocol.Invoker) ([]Diff, error) {
		return ReadDiffs(ctx, daemon, id, evidence), nil
	}
	c.Diffs.Watch(c.session, Request[[]Diff]{Key: []any{id, handedIn, evidence}, Fetch: fetch}, NoEvent)
}

func (d *TaskDetails) mentions(id protocol.ID) bool {
	isRelative := func(t protocol.TaskSummary) bool { return t.ID == id }
	isChild := func(t protocol.Task) bool { return t.ID == id }
	return slices.ContainsFunc(d.Requires, isRelative) ||
		slices.ContainsFunc(d.Dependents, isRelative) ||
		slices.ContainsFunc(d.Children, isChild)
}

// ReadTaskDetails runs off the loop.
func ReadTaskDetails(ctx context.Context, daemon protocol.Invoker, id protocol.ID) (TaskDetails, error) {
	var d TaskDetails
	byID := protocol.ByID{ID: id}
	group := NewGroup(ctx, daemon)
	ReadInto(group, &d.Facts, protocol.ContextFacts, byID)
	ReadInto(group, &d.Events, protocol.EventsList, protocol.EventFilter{TaskID: id, Latest: true, Limit: TimelineLength})
	ReadInto(group, &d.Links, protocol.LinksList, byID)
	ReadInto(group, &d.Cost, protocol.CostsOfTask, byID)
	ReadInto(group, &d.Origin, protocol.TasksOrigin, byID)
	task, err := protocol.TasksGet.Call(ctx, daemon, byID)
	if err != nil {
		return TaskDetails{}, err
	}
	d.TaskDetail = task
	if task.Status == protocol.Delegated {
		ReadInto(group, &d.Children, protocol.TasksChildren, byID)
	}
	if task.Status == protocol.Claimed {
		ReadInto(group, &d.Reservations, protocol.ReservationsList, protocol.ReservationFilter{TaskID: id})
		ReadInto(group, &d.Workflow, protocol.WorkflowsGet, byID)
	}
	if task.ClaimGeneration > 0 {
		ReadInto(group, &d.Runs, protocol.RunsList, byID)
		// A verdict rests on the change, so the task is not shown without it.
		change, err := protocol.ChangesGet.Call(ctx, daemon, protocol.ChangeQuery{ID: id})
		if err == nil {
			d.Change = &change
		} else if protocol.CodeOf(err) != protocol.NotFound {
			return TaskDetails{}, err
		}
	}
	d.PartErr = group.Wait()
	return d, nil
}

// ReadDiffs runs off the loop. It leaves out the evidence that has no diff.
func ReadDiffs(ctx context.Context, daemon protocol.Invoker, id protocol.ID, evidence []protocol.Evidence) []Diff {
	var diffs []Diff
	for i, item := range evidence {
		if !item.Kind.HasDiff() || item.Check == protocol.Unchecked {
			continue
		}
		diff, err := protocol.EvidenceDiff.Call(ctx, daemon, protocol.DiffQuery{ID: id, Index: i})
		if err != nil && item.Check != protocol.Confirmed {
			continue // the check has said why there is none
		}
		diffs = append(diffs, Diff{Diff: diff, Evidence: item, Err: err})
	}
	return diffs
}
