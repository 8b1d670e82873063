package work

import (
	"delta/protocol"
	"delta/store"
)

// Origin is what only the daemon can say about a new task.
type Origin struct {
	Ingress      protocol.ID // the source whose text it may carry
	Recurrence   protocol.ID
	Conversation bool
	parent       *store.Task
	cycles       *CycleCheck
}

func create(tx *store.Tx, by *store.Actor, in protocol.NewTask) (protocol.Task, error) {
	under, err := WorkedUnder(&tx.Reader, by, in.Under)
	if err != nil {
		return protocol.Task{}, err
	}
	source, err := Taint(tx, by, under)
	if err != nil {
		return protocol.Task{}, err
	}
	t, err := Create(tx, by, in.TaskFields, Origin{Ingress: source})
	if err != nil {
		return protocol.Task{}, err
	}
	if under != nil {
		if err := Touch(tx, by, under); err != nil {
			return protocol.Task{}, err
		}
	}
	return View(&tx.Reader, by, t)
}

// Create adds a task from fields that have been validated. It checks no permission, and takes taint from origin alone.
func Create(tx *store.Tx, by *store.Actor, f protocol.TaskFields, origin Origin) (*store.Task, error) {
	t, err := newTask(tx, by, f, origin)
	if err != nil {
		return nil, err
	}
	requires, err := dependencyTargets(&tx.Reader, f.DependsOn)
	if err != nil {
		return nil, err
	}
	if err := origin.cycles.Admit(tx, t, requires); err != nil {
		return nil, err
	}
	for _, target := range requires {
		if !target.Delivered() {
			t.Blockers++
		}
	}
	if err := Record(tx, by, t, protocol.TaskCreated, &protocol.TaskChange{Content: t.Content, Untrusted: t.Untrusted()}); err != nil {
		return nil, err
	}
	if by.IsPerson() {
		if err := tx.ProtectProject(t.Project); err != nil {
			return nil, err
		}
	}
	for _, target := range requires {
		if err := AddDependency(tx, by, t.Number, target); err != nil {
			return nil, err
		}
	}
	if t.AssignedTo != store.Nobody {
		tx.Emit(by.Number, protocol.TaskAssigned, t.Number, &protocol.TaskChange{Agent: tx.Actor(t.AssignedTo).Name})
	}
	return t, nil
}

// newTask returns a task that has not been saved.
func newTask(tx *store.Tx, by *store.Actor, f protocol.TaskFields, origin Origin) (*store.Task, error) {
	t := &store.Task{
		Content: f.Content, Description: f.Description, Priority: protocol.DefaultPriority, DueDate: f.DueDate,
		Status: protocol.Open, CreatedAt: tx.Now, CreatedBy: by.Number, Accountable: by.Number,
		Review: f.Review, NeedsEvidence: f.EvidencePolicy == protocol.EvidenceRequired,
		SourceIngress: origin.Ingress, SourceRecurrence: origin.Recurrence, Conversation: origin.Conversation,
	}
	if f.Priority != nil {
		t.Priority = *f.Priority
	}
	err := t.SetLabels(f.Labels)
	if err != nil {
		return nil, err
	}
	t.Project, err = ProjectID(tx.Directory, f.ProjectID)
	if err != nil {
		return nil, err
	}
	t.AssignedTo, err = AgentNumber(tx.Directory, f.AssignedTo)
	if err != nil {
		return nil, err
	}
	if origin.parent != nil {
		t.PlaceUnder(origin.parent)
	}
	return t, nil
}

// ProjectID resolves a project that an input refers to, by id or name. None stays none.
func ProjectID(d *store.Directory, ref protocol.ID) (protocol.ID, error) {
	if ref == "" {
		return "", nil
	}
	project := d.FindProject(ref)
	if project == nil {
		return "", protocol.Invalid.Errorf("there is no project %.100q; give a project's name or id", ref)
	}
	return project.ID, nil
}

// AgentNumber resolves an agent that an input refers to, by id or name. None gives [store.Nobody].
func AgentNumber(d *store.Directory, ref protocol.ID) (store.ActorNumber, error) {
	if ref == "" {
		return store.Nobody, nil
	}
	agent := d.FindActor(ref)
	if agent == nil || agent.IsPerson() {
		return store.Nobody, protocol.Invalid.Errorf("there is no agent %.100q; give an agent's name or id", ref)
	}
	return agent.Number, nil
}
