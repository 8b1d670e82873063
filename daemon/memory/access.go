package memory

import (
	"slices"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// ownTask returns a task that the agent created, holds or has held.
func ownTask(r *store.Reader, agent *store.Actor, ref protocol.ID) (*store.Task, error) {
	if ref == "" {
		return nil, protocol.Invalid.Errorf("task_id is required; name a task that you created, hold or have held")
	}
	t, err := work.Lookup(r, ref)
	if err != nil || t.CreatedBy == agent.Number {
		return t, err
	}
	if held, err := work.HasHeld(r, agent, t); held || err != nil {
		return t, err
	}
	if _, err := work.Find(r, agent, ref); err != nil {
		return nil, err
	}
	return nil, protocol.ClaimRequired.Errorf("memory calls name a task that you created, hold or have held, and task %d is none of these; claim it first", t.Number)
}

// writingTask returns the task under which the caller may write a memory or a commit.
func writingTask(r *store.Reader, by *store.Actor, ref protocol.ID, generation *int64) (*store.Task, error) {
	if by.IsPerson() {
		return nil, protocol.Invalid.Errorf("memories and commits are an agent's own; call with its key, or tell it through a comment or a fact on the task")
	}
	t, err := ownTask(r, by, ref)
	if err != nil {
		return nil, err
	}
	return t, work.CheckGeneration(r, by, t, generation)
}

// newTrace says who writes what now, and under which task.
func newTrace(tx *store.Tx, by *store.Actor, t *store.Task) (store.Trace, error) {
	source, err := work.Taint(tx, by, t)
	trace := store.TraceUnder(t, by.Number, tx.Now)
	trace.Untrusted = source != ""
	return trace, err
}

// reaches reports whether the caller may look at a memory or a commit.
func reaches(by *store.Actor, trace store.Trace) bool {
	return by.IsPerson() || trace.Agent == by.Number
}

// reading is a look at one agent's memories and commits.
type reading struct {
	by    *store.Actor
	agent store.ActorNumber // none only for an operator
	task  *store.Task       // nil only for an operator

	memories, commits []store.Trace // what has been shown
	quiet             bool          // its reads are recorded without events, which would take several times the room
}

func startReading(r *store.Reader, by *store.Actor, in protocol.Reading) (look reading, err error) {
	look.by = by
	if !by.IsPerson() {
		if named := r.FindActor(in.AgentID); in.AgentID != "" && (named == nil || named.Number != by.Number) {
			return look, protocol.Forbidden.Errorf("an agent reads only its own memories and commits; leave agent_id out")
		}
		look.agent = by.Number
		look.task, err = ownTask(r, by, in.TaskID)
		return look, err
	}
	if in.TaskID != "" {
		look.task, err = work.Lookup(r, in.TaskID)
		if err != nil {
			return look, err
		}
		look.agent = agentOn(r, look.task)
	}
	if in.AgentID != "" {
		look.agent, err = findAgent(r, in.AgentID)
	}
	return look, err
}

// agentOn returns the agent that works on a task, or did, or will.
func agentOn(r *store.Reader, t *store.Task) store.ActorNumber {
	for _, actor := range []store.ActorNumber{t.Holder, t.AssignedTo, t.CreatedBy} {
		if r.AgentID(actor) != "" {
			return actor
		}
	}
	return store.Nobody
}

// findAgent also finds a removed agent by its id, since its memories stay.
func findAgent(r *store.Reader, ref protocol.ID) (store.ActorNumber, error) {
	agent := r.FindActor(ref)
	if agent == nil {
		actors := r.Actors()
		if i := slices.IndexFunc(actors, func(a *store.Actor) bool { return a.ID == ref }); i >= 0 {
			agent = actors[i]
		}
	}
	if agent == nil || agent.IsPerson() {
		return 0, protocol.NotFound.Errorf("there is no agent %.60q; give an agent's name or id", ref)
	}
	return agent.Number, nil
}

// taskFilter reads an optional task by which to select.
func taskFilter(r *store.Reader, ref protocol.ID) (int64, error) {
	number := r.TaskNumber(ref)
	if number == 0 && ref != "" {
		return 0, protocol.Invalid.Errorf("%.40q is not a task's number or id", ref)
	}
	return number, nil
}

// emit tells of memories or commits, which are all one agent's.
func emit(tx *store.Tx, by *store.Actor, kind protocol.EventType, task int64, about ...store.Trace) {
	ids := work.Each(about, func(t store.Trace) protocol.ID { return t.ID })
	tx.Emit(by.Number, kind, task, protocol.MemoryChange{Agent: tx.AgentID(about[0].Agent), IDs: ids})
}
