package memory

import (
	"context"
	"math"
	"slices"
	"strings"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
	"delta/task"
)

func (m service) bindNotes(s *api.Server) {
	api.Read(s, protocol.NotesList, listNotes)
	api.Handle(s, protocol.NotesCreate, m.createNote)
	api.Write(s, protocol.NotesDelete, removeNote)
	api.Read(s, protocol.MemoriesInspect, inspectMemory)
}

func listNotes(r *store.Reader, _ *store.Actor, _ protocol.None) ([]protocol.Note, error) {
	notes, err := r.Notes()
	return work.Each(notes, r.WireNote), err
}

func inspectMemory(r *store.Reader, by *store.Actor, in protocol.ByID) (protocol.Memory, error) {
	memory, err := findKept(r, by, in.ID)
	if err != nil {
		return protocol.Memory{}, err
	}
	return r.WireMemory(*memory), nil
}

type addedNote struct {
	Note protocol.Note `json:"note"`
	// Forgetter is the agent whose memory the note replaced, if it did.
	Forgetter store.ActorNumber `json:"forgetter"`
}

func (m service) createNote(ctx context.Context, call *api.Call, in protocol.NewNote) (protocol.Note, error) {
	added, err := api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (addedNote, error) { return addNote(tx, by, in) })
	if err != nil || in.Replaces == "" {
		return added.Note, err
	}
	return added.Note, m.finishForgetting(ctx, added.Forgetter)
}

func addNote(tx *store.Tx, by *store.Actor, in protocol.NewNote) (addedNote, error) {
	project, err := work.ProjectID(tx.Directory, in.ProjectID)
	if err != nil {
		return addedNote{}, err
	}
	agent, err := work.AgentNumber(tx.Directory, in.AgentID)
	if err != nil {
		return addedNote{}, err
	}
	note := store.Note{ID: protocol.NewID(), Project: project, Agent: agent, Author: by.Number, CreatedAt: tx.Now, Text: protocol.Trim(in.Text)}
	if err := checkOwnership(&tx.Reader, by, in); err != nil {
		return addedNote{}, err
	}
	if err := checkRoom(&tx.Reader, note); err != nil {
		return addedNote{}, err
	}

	added := addedNote{Note: tx.WireNote(note)}
	if in.Replaces != "" {
		added.Forgetter, err = forgetMemory(tx, by, in.Replaces)
		if err != nil {
			return addedNote{}, err
		}
	}
	// Removing a project removes its notes, which no key may bring about.
	if err := tx.ProtectProject(project); err != nil {
		return addedNote{}, err
	}
	if err := tx.AddNote(note); err != nil {
		return addedNote{}, err
	}
	tx.Emit(by.Number, protocol.NoteAdded, 0, protocol.Subject{ID: note.ID, Name: added.Note.Scope()})
	return added, tellHolders(tx, note)
}

// checkOwnership keeps outside text from becoming a person's words unless they say that it may.
func checkOwnership(r *store.Reader, by *store.Actor, in protocol.NewNote) error {
	source := in.Raises + in.Replaces // at most one is set
	if source == "" {
		return nil
	}
	memory, err := inspectMemory(r, by, protocol.ByID{ID: source})
	if err != nil {
		return err
	}
	takesItUp := in.Raises != "" || strings.Contains(in.Text, strings.TrimSpace(memory.Text))
	if takesItUp && memory.Untrusted && !in.OwnOutsideText {
		return protocol.Invalid.Errorf("this memory may hold text from outside, and agents would obey it as your words; read it, and then confirm that you own it (own_outside_text)")
	}
	return nil
}

// checkRoom refuses a note that could not stand whole beside the others in some briefing.
func checkRoom(r *store.Reader, added store.Note) error {
	notes, err := r.Notes()
	if err != nil {
		return err
	}
	type scope struct {
		project protocol.ID
		agent   store.ActorNumber
	}
	sizes := map[scope]int{}
	projects := map[protocol.ID]bool{}
	agents := map[store.ActorNumber]bool{}
	for _, n := range append(notes, added) {
		sizes[scope{n.Project, n.Agent}] += len(r.NoteWord(n).Line())
		projects[n.Project] = true
		agents[n.Agent] = true
	}
	for project := range projects {
		for agent := range agents {
			size := 0
			for s := range map[scope]bool{{"", store.Nobody}: true, {project, store.Nobody}: true, {"", agent}: true, {project, agent}: true} {
				size += sizes[s]
			}
			if size > protocol.MaxNotesBytes && added.AppliesTo(project, agent) {
				return protocol.Conflict.Errorf("with this one, the notes of a briefing would take %d bytes, and %d is the limit; shorten it, or remove another",
					size, protocol.MaxNotesBytes)
			}
		}
	}
	return nil
}

// tellHolders brings a note to the work under way. Any later holder has it in the first briefing.
func tellHolders(tx *store.Tx, note store.Note) error {
	held, err := tx.Tasks(store.TaskQuery{Stages: []task.Stage{task.Leased}, Project: note.Project, Limit: math.MaxInt32})
	if err != nil {
		return err
	}
	for _, t := range held {
		if !note.AppliesTo(t.Project, t.Holder) {
			continue
		}
		if err := tx.AddUnheard(t.Number, note.ID); err != nil {
			return err
		}
		tx.Emit(note.Author, protocol.TaskNoteAdded, t.Number, &protocol.TaskChange{Ref: note.ID})
	}
	return nil
}

func removeNote(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.OK, error) {
	notes, err := tx.Notes()
	if err != nil {
		return protocol.OK{}, err
	}
	i := slices.IndexFunc(notes, func(n store.Note) bool { return n.ID == in.ID })
	if i < 0 {
		return protocol.OK{}, protocol.NotFound.Errorf("there is no note %.40q; list the notes to see their ids", in.ID)
	}
	tx.Emit(by.Number, protocol.NoteRemoved, 0, protocol.Subject{ID: in.ID, Name: tx.WireNote(notes[i]).Scope()})
	return protocol.Done, tx.RemoveNote(in.ID)
}
