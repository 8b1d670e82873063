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
	Draft        bool
	parent       *store.Task
	cycles       *CycleCheck
}

func create(tx *store.Tx, by *store.Actor, in protocol.NewTask) (protocol.Task, error) {
	source, err := TaintUnder(tx, by, in.Under)
	if err != nil {
		return protocol.Task{}, err
	}
	t, err := Create(tx, by, in.TaskFields, Origin{Ingress: source, Draft: in.Draft})
	if err != nil {
		return protocol.Task{}, err
	}
	if err := touchUnder(tx, by, in.Under); err != nil {
		return protocol.Task{}, err
	}
	return View(&tx.Reader, by, t)
}

// TaintUnder is [Taint] for a new task, whose maker may name the claim that it works under.
func TaintUnder(tx *store.Tx, by *store.Actor, claim *protocol.Fence) (protocol.ID, error) {
	under, err := WorkedUnder(&tx.Reader, by, claim)
	if err != nil {
		return "", err
	}
	return Taint(tx, by, under)
}

func touchUnder(tx *store.Tx, by *store.Actor, claim *protocol.Fence) error {
	under, err := WorkedUnder(&tx.Reader, by, claim)
	if err != nil || under == nil {
		return err
	}
	return Touch(tx, by, under)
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
	t.UpdatedAt = tx.Now
	if err := tx.SaveTask(t); err != nil {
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
	announce(tx, t)
	return t, nil
}

// announce emits the events of a task that has just been made or approved.
func announce(tx *store.Tx, t *store.Task) {
	made := &protocol.TaskChange{Content: t.Content, Untrusted: t.Untrusted()}
	if t.Draft {
		tx.Emit(t.CreatedBy, protocol.TaskDrafted, t.Number, made)
		return
	}
	tx.Emit(t.CreatedBy, protocol.TaskCreated, t.Number, made)
	if t.AssignedTo != store.Nobody {
		tx.Emit(t.CreatedBy, protocol.TaskAssigned, t.Number, &protocol.TaskChange{Agent: tx.Actor(t.AssignedTo).Name})
	}
}

// newTask returns a task that has not been saved.
func newTask(tx *store.Tx, by *store.Actor, f protocol.TaskFields, origin Origin) (*store.Task, error) {
	t := &store.Task{
		Content: f.Content, Description: f.Description, Priority: protocol.DefaultPriority, DueDate: f.DueDate,
		Status: protocol.Open, CreatedAt: tx.Now, CreatedBy: by.Number, Accountable: by.Number,
		Review: f.Review, NeedsEvidence: f.EvidencePolicy == protocol.EvidenceRequired,
		SourceIngress: origin.Ingress, SourceRecurrence: origin.Recurrence, Conversation: origin.Conversation, Draft: origin.Draft,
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
