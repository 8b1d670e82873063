package store

import (
	"slices"

	"delta/protocol"
)

// Comment is a message on a task.
type Comment struct {
	ID        protocol.ID
	Task      int64
	Kind      protocol.CommentKind
	Actor     ActorNumber
	Author    string
	Untrusted bool
	CreatedAt protocol.Time
	Content   string
	Lines     *protocol.Lines
}

const commentColumns = "id, task, kind, actor, author, untrusted, created_at, content, lines"

func (c *Comment) fields() []any {
	return []any{&c.ID, &c.Task, &c.Kind, &c.Actor, &c.Author, &c.Untrusted, &c.CreatedAt, &c.Content, optionalJSON(&c.Lines)}
}

// WireComment returns the wire form.
func (d *Directory) WireComment(c Comment) protocol.Comment {
	return protocol.Comment{
		ID: c.ID, TaskID: d.TaskID(c.Task), Kind: c.Kind, Content: c.Content, Author: c.Author,
		AuthorAgentID: d.AgentID(c.Actor), By: d.Actor(c.Actor).Ref(), Untrusted: c.Untrusted, CreatedAt: c.CreatedAt, Lines: c.Lines,
	}
}

// MaxComments is how many of a task's latest comments are read at once.
const MaxComments = 1000

// Comments returns a task's latest comments, oldest first.
func (r *Reader) Comments(task int64) ([]Comment, error) {
	comments, err := all(r, (*Comment).fields, "SELECT "+commentColumns+" FROM comments WHERE task = ? ORDER BY number DESC LIMIT "+itoa(MaxComments), task)
	slices.Reverse(comments)
	return comments, err
}

// AddComment stores a comment.
func (tx *Tx) AddComment(c Comment) error {
	return tx.exec("INSERT INTO comments ("+commentColumns+") VALUES ("+marks(9)+")", c.fields()...)
}
