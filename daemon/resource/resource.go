// Package resource holds what rules, ingress sources and recurrences share: how one is found, and who may change it.
package resource

import (
	"cmp"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Kind names a kind of thing in messages, such as "rule".
type Kind string

// One returns the only thing that a lookup found.
func One[T any](kind Kind, ref protocol.ID, found []T, err error) (*T, error) {
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, protocol.NotFound.Errorf("there is no %s %.100q; list the %[1]ss to see which there are", kind, ref)
	case len(found) > 1:
		return nil, protocol.Conflict.Errorf("%d %ss are called %.100q; give an id instead", len(found), kind, ref)
	}
	return &found[0], nil
}

// New starts a thing, of whose kind there are count already.
func New(tx *store.Tx, by *store.Actor, kind Kind, count int, active *bool) (store.Resource, error) {
	if count >= protocol.MaxSetups {
		return store.Resource{}, protocol.Conflict.Errorf("there are %d %ss, which is the limit; remove one first", count, kind)
	}
	return store.Resource{
		ID: protocol.NewID(), Active: *cmp.Or(active, new(true)), CreatedBy: by.Number, Protected: by.IsPerson(),
		CreatedAt: tx.Now, UpdatedAt: tx.Now,
	}, nil
}

// RequireFreeName refuses a new name that another thing of the kind has. find looks things up as callers name them.
// A thing may keep a name that it shares: earlier releases let names repeat.
func RequireFreeName[T any](kind Kind, name, oldName string, find func(protocol.ID) ([]T, error)) error {
	if store.FoldName(name) == store.FoldName(oldName) {
		return nil
	}
	found, err := find(protocol.ID(name))
	if err != nil {
		return err
	}
	if len(found) > 0 {
		return protocol.NameTaken.Errorf("there is already a %s %q; choose another name, or edit that one", kind, name)
	}
	return nil
}

// Change begins a change to a thing, or its removal. What a person has made or changed, only a person changes.
func Change(tx *store.Tx, by *store.Actor, kind Kind, u *store.Resource, active *bool) error {
	if u.Protected && !by.IsPerson() {
		return protocol.Forbidden.Errorf("a person made or changed this %s, so only a person may change or remove it; ask one", kind)
	}
	u.Protected = by.IsPerson()
	u.Active = *cmp.Or(active, &u.Active)
	u.UpdatedAt = tx.Now
	return nil
}

// RequireClean refuses an agent that holds ingress work. It may be obeying that text, and what it set up would go on
// doing so with the daemon's authority. deed is such as "add a rule".
func RequireClean(tx *store.Tx, by *store.Actor, deed string) error {
	source, err := work.Taint(tx, by, nil)
	if source != "" {
		return protocol.Forbidden.Errorf("you hold ingress work, whose text came from outside, so you may not %s; ask a person", deed)
	}
	return err
}

// Announce emits an event about a thing.
func Announce(tx *store.Tx, by store.ActorNumber, event protocol.EventType, u store.Resource, note string) {
	tx.Emit(by, event, 0, protocol.Subject{ID: u.ID, Name: u.Name, Note: note})
}

// Switched is the note for a change that switched a thing on or off.
func Switched(was, is bool) string {
	switch {
	case was == is:
		return ""
	case is:
		return "switched on"
	default:
		return "switched off"
	}
}

// PinAgent replaces an agent's name with its id, so that a later agent of that name gains nothing.
func PinAgent(d *store.Directory, ref *protocol.ID) error {
	number, err := work.AgentNumber(d, *ref)
	*ref = d.AgentID(number)
	return err
}

// PinProject replaces a project's name with its id.
func PinProject(d *store.Directory, ref *protocol.ID) error {
	id, err := work.ProjectID(d, *ref)
	*ref = id
	return err
}

// Surviving returns a project and an agent that were pinned earlier, without the one that has been removed since.
func Surviving(d *store.Directory, project, agent protocol.ID) (protocol.ID, protocol.ID) {
	if p := d.FindProject(project); p == nil || p.ID != project {
		project = ""
	}
	if a := d.FindActor(agent); a == nil || a.ID != agent {
		agent = ""
	}
	return project, agent
}

// AgentName returns the name of an agent, or the id itself where there is no such agent.
func AgentName(d *store.Directory, id protocol.ID) protocol.ID {
	if agent := d.FindActor(id); agent != nil {
		return protocol.ID(agent.Name)
	}
	return id
}

// ProjectName returns the name of a project, or the id itself where there is no such project.
func ProjectName(d *store.Directory, id protocol.ID) protocol.ID {
	if project := d.FindProject(id); project != nil {
		return protocol.ID(project.Name)
	}
	return id
}
