package work

import (
	"delta/protocol"
	"delta/store"
)

func listComments(r *store.Reader, by *store.Actor, in protocol.ByID) ([]protocol.Comment, error) {
	t, _, err := findForHolder(r, by, in.ID)
	if err != nil {
		return nil, err
	}
	return viewComments(r, t)
}

func createComment(tx *store.Tx, by *store.Actor, in protocol.NewComment) (protocol.Comment, error) {
	t, err := Fenced(&tx.Reader, by, in.Fence)
	if err != nil {
		return protocol.Comment{}, err
	}
	if err := checkDraft(by, t); err != nil {
		return protocol.Comment{}, err
	}
	if !by.Role.AtLeast(protocol.Coordinator) && !t.HeldBy(by.Number) {
		if err := requireStanding(&tx.Reader, by, t); err != nil {
			return protocol.Comment{}, err
		}
	}
	comment, err := AddComment(tx, by, t, store.Comment{Kind: protocol.Remark, Content: in.Content, Author: in.Author})
	shown := tx.WireComment(comment)
	if by.IsPerson() {
		shown.Heard = new(false)
	}
	return shown, err
}

// AddComment adds a comment, of which the caller gives the kind, the content and perhaps an author. It checks no
// permission. An author that could be taken for a person is replaced by the agent's own name.
func AddComment(tx *store.Tx, by *store.Actor, t *store.Task, c store.Comment) (store.Comment, error) {
	source, err := Taint(tx, by, t)
	if err != nil {
		return c, err
	}
	if c.Author == "" || by.IsPerson() || SuggestsPerson(tx.Directory, c.Author) {
		c.Author = by.Name
	}
	c.ID = protocol.NewID()
	c.Task = t.Number
	c.Actor = by.Number
	c.CreatedAt = tx.Now
	c.Untrusted = source != ""
	if err := tx.AddComment(c); err != nil {
		return c, err
	}
	// An answer is heard with its question, and an acceptance ends the work.
	if by.IsPerson() && (c.Kind == protocol.Remark || c.Kind == protocol.RejectionNote) {
		if err := tx.AddUnheard(t.Number, c.ID); err != nil {
			return c, err
		}
	}
	return c, Record(tx, by, t, protocol.TaskCommented, &protocol.TaskChange{Ref: c.ID})
}
