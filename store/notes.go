package store

import "delta/protocol"

// Note is a person's standing instruction.
type Note struct {
	ID        protocol.ID
	Project   protocol.ID // empty for all
	Agent     ActorNumber // [Nobody] for all
	Author    ActorNumber
	CreatedAt protocol.Time
	Text      string
}

const noteColumns = "id, project, agent, author, created_at, text"

func (n *Note) fields() []any {
	return []any{&n.ID, &n.Project, &n.Agent, &n.Author, &n.CreatedAt, &n.Text}
}

// AppliesTo reports whether the note is for an agent that works in a project.
func (n *Note) AppliesTo(project protocol.ID, agent ActorNumber) bool {
	return (n.Project == "" || n.Project == project) && (n.Agent == Nobody || n.Agent == agent)
}

// WireNote returns the wire form.
func (d *Directory) WireNote(n Note) protocol.Note {
	wire := protocol.Note{ID: n.ID, Text: n.Text, Author: d.Actor(n.Author).Name, ProjectID: n.Project, CreatedAt: n.CreatedAt}
	if project := d.projects[n.Project]; project != nil {
		wire.ProjectName = protocol.Text(project.Name)
	}
	if n.Agent != Nobody {
		wire.AgentID = d.AgentID(n.Agent)
		wire.AgentName = protocol.Text(d.Actor(n.Agent).Name)
	}
	return wire
}

// NoteWord is a note as a model gets it.
func (d *Directory) NoteWord(n Note) protocol.Word {
	lead := "Standing instruction"
	if n.Agent != Nobody {
		lead += " for you"
	}
	if n.Project != "" {
		lead += " in this project"
	}
	return protocol.Word{ID: n.ID, Lead: lead, Quote: protocol.ByPerson(d.Actor(n.Author).Name, n.Text)}
}

// Notes lists all notes, oldest first.
func (r *Reader) Notes() ([]Note, error) {
	return all(r, (*Note).fields, "SELECT "+noteColumns+" FROM notes ORDER BY number")
}

// NotesFor lists the notes that apply to an agent in a project, oldest first.
func (r *Reader) NotesFor(project protocol.ID, agent ActorNumber) ([]Note, error) {
	return all(r, (*Note).fields, "SELECT "+noteColumns+" FROM notes WHERE project IN ('', ?) AND agent IN (?, ?) ORDER BY number", project, Nobody, agent)
}

// AddNote stores a note.
func (tx *Tx) AddNote(n Note) error {
	return tx.exec("INSERT INTO notes ("+noteColumns+") VALUES ("+marks(6)+")", n.fields()...)
}

// RemoveNote removes a note, also from what models have yet to hear.
func (tx *Tx) RemoveNote(id protocol.ID) error {
	if err := tx.exec("DELETE FROM unheard WHERE id = ?", id); err != nil {
		return err
	}
	return tx.exec("DELETE FROM notes WHERE id = ?", id)
}
