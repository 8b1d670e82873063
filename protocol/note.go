package protocol

// Operations on standing instructions. They are for people alone: an agent meets them in its briefings.
var (
	NotesList = declare[None, []Note](Spec{Name: "notes.list", Route: "GET /notes", Role: Operator,
		Help: "List the standing instructions, oldest first."})
	NotesCreate = declare[NewNote, Note](Spec{Name: "notes.create", Route: "POST /notes", Role: Operator, Creates: true,
		Help: "Add a standing instruction, which briefings give as the caller's words. It may replace or take up a memory."})
	NotesDelete = declare[ByID, OK](Spec{Name: "notes.delete", Route: "DELETE /notes/{id}", Role: Operator,
		Help: "Remove a standing instruction."})
	MemoriesInspect = declare[ByID, Memory](Spec{Name: "memories.inspect", Route: "GET /memories/{id}/inspect", Role: Operator,
		Help: "Read one memory, as before making a note of it. No read is recorded."})
)

// Limits on notes.
const (
	MaxNoteText = 2000
	// MaxNotesBytes bounds the notes of one briefing, so that it still fits what a harness takes from a hook.
	MaxNotesBytes = 7000
)

// Events about notes carry a [Subject] with the note's id, and never its text.
const (
	NoteAdded   EventType = "note.added"
	NoteRemoved EventType = "note.removed"
)

// TaskNoteAdded says that a held task's model has a new note to hear. It carries a [TaskChange].
const TaskNoteAdded EventType = "task.note_added"

// Note is a person's standing instruction. With neither a project nor an agent it is for everyone, and with both for
// that agent in that project.
type Note struct {
	ID          ID     `json:"id"`
	Text        string `json:"text"`
	Author      string `json:"author"` // an operator's name
	ProjectID   ID     `json:"project_id"`
	ProjectName Text   `json:"project_name"`
	AgentID     ID     `json:"agent_id"`
	AgentName   Text   `json:"agent_name"`
	CreatedAt   Time   `json:"created_at"`
	Masking
}

// Scope says whom the note is for.
func (n Note) Scope() string {
	switch {
	case n.AgentID != "" && n.ProjectID != "":
		return string("agent " + n.AgentName + " in project " + n.ProjectName)
	case n.AgentID != "":
		return string("agent " + n.AgentName)
	case n.ProjectID != "":
		return string("project " + n.ProjectName)
	}
	return "everyone"
}

// NewNote adds a note. Its text is always the caller's to send: the daemon never copies a memory into one.
type NewNote struct {
	Text      string `json:"text"`
	ProjectID ID     `json:"project_id,omitzero"`
	AgentID   ID     `json:"agent_id,omitzero"`
	// Replaces is a wrong memory, which is forgotten in the same write.
	Replaces ID `json:"replaces_memory_id,omitzero"`
	// Raises is the memory that the text was taken from.
	Raises ID `json:"raises_memory_id,omitzero"`
	// OwnOutsideText must be set to take up a memory that may hold text from outside.
	OwnOutsideText bool `json:"own_outside_text,omitzero"`
}

// Validate implements [Validator].
func (n NewNote) Validate() error {
	if n.Replaces != "" && n.Raises != "" {
		return Invalid.Errorf("a note either replaces a memory or raises one; give only one of the two")
	}
	return RequireText("text", n.Text, MaxNoteText)
}
