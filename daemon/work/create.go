package work

import (
	"cmp"
	"slices"
	"strings"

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

func create(tx *store.Tx, by *store.Actor, in protocol.NewTask) (task protocol.Task, err error) {
	under, err := WorkedUnder(&tx.Reader, by, in.Under)
	if err != nil {
		return task, err
	}
	source, err := Taint(tx, by, under)
	if err != nil {
		return task, err
	}
	t, err := Create(tx, by, in.TaskFields, Origin{Ingress: source})
	if err == nil && under != nil {
		err = Touch(tx, by, under)
	}
	if err != nil {
		return task, err
	}
	return View(&tx.Reader, by, t)
}

// Create adds a task from fields that have been validated. It checks no permission, and takes taint from origin alone.
func Create(tx *store.Tx, by *store.Actor, f protocol.TaskFields, origin Origin) (t *store.Task, err error) {
	t = &store.Task{
		Content: f.Content, Description: f.Description, Priority: protocol.DefaultPriority, DueDate: f.DueDate,
		Status: protocol.Open, CreatedAt: tx.Now, CreatedBy: by.Number, Accountable: by.Number,
		Review: f.Review, NeedsEvidence: f.EvidencePolicy == protocol.EvidenceRequired,
		SourceIngress: origin.Ingress, SourceRecurrence: origin.Recurrence, Conversation: origin.Conversation,
	}
	if f.Priority != nil {
		t.Priority = *f.Priority
	}
	var labelsErr, projectErr, agentErr error
	t.Labels, labelsErr = labelsFor(t, f.Labels)
	t.Project, projectErr = ProjectID(tx.Directory, f.ProjectID)
	t.AssignedTo, agentErr = AgentNumber(tx.Directory, f.AssignedTo)
	requires, err := dependencyTargets(&tx.Reader, f.DependsOn)
	if err := cmp.Or(labelsErr, projectErr, agentErr, err); err != nil {
		return nil, err
	}
	if parent := origin.parent; parent != nil {
		t.Parent, t.Root, t.Depth, t.Accountable = parent.Number, parent.RootNumber(), parent.Depth+1, parent.Accountable
		t.Project = cmp.Or(t.Project, parent.Project)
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

// labelsFor drops repeats, and keeps the ingress label on exactly the tasks that came from outside.
func labelsFor(t *store.Task, wanted []string) ([]string, error) {
	var labels []string
	for _, label := range wanted {
		if label = strings.TrimSpace(label); strings.EqualFold(label, protocol.IngressLabel) {
			if label = protocol.IngressLabel; !t.Untrusted() {
				return nil, protocol.Invalid.Errorf("the label %q marks tasks that came from outside, and only the daemon sets it; leave it out", label)
			}
		}
		if !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	if t.Untrusted() && !slices.Contains(labels, protocol.IngressLabel) {
		labels = append(labels, protocol.IngressLabel)
	}
	return labels, nil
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
