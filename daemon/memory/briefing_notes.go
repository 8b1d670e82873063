package memory

import (
	"delta/protocol"
	"delta/store"
)

const notesHeading = "\n## Standing instructions from people\n"

// readNotes sets out the notes that apply. An update repeats them only when they have changed, and then all of them,
// so that the model also learns which no longer hold.
func (b *briefer) readNotes(r *store.Reader) error {
	notes, err := r.NotesFor(b.task.Project, b.agent)
	if err != nil {
		return err
	}
	someNotes := digestOf([]any{"notes"})
	if len(notes) == 0 {
		if b.told[someNotes] {
			b.notes = notesHeading + "The earlier ones have been removed, and no longer hold.\n"
		}
		return nil
	}
	list := ""
	for _, n := range notes {
		list += r.NoteWord(n).Line()
	}
	theseNotes := digestOf([]any{"notes", list})
	b.Seen.Entries = append(b.Seen.Entries, someNotes, theseNotes)
	switch {
	case b.told[theseNotes]:
	case b.told[someNotes]:
		b.notes = notesHeading + "They have changed. Only these hold now:\n" + list
	default:
		b.notes = notesHeading + list
	}
	return nil
}

// budgetWithNotes lets a briefing outgrow its budget, rather than cut a note or crowd out the task.
func (b *briefer) budgetWithNotes() int {
	leastForTheRest := max(b.in.MaxBytes/3, protocol.MinBriefingBytes)
	return max(b.in.MaxBytes, len(b.notes)+leastForTheRest)
}
