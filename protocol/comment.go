package protocol

import "cmp"

// Operations on comments.
var (
	CommentsList = declare[ByID, []Comment](Spec{Name: "comments.list", Route: "GET /tasks/{id}/comments", Role: Worker,
		Help: "List a task's comments, oldest first."})
	CommentsCreate = declare[NewComment, Comment](Spec{Name: "comments.create", Route: "POST /tasks/{id}/comments", Role: Worker, Creates: true,
		Help: "Comment on a task."})
)

// CommentKind says how a comment came about. All kinds but [Remark] are written by a person's act alone.
type CommentKind string

// The kinds of comment.
const (
	Remark         CommentKind = "comment"
	AnswerGiven    CommentKind = "answer"
	AcceptanceNote CommentKind = "accepted"
	RejectionNote  CommentKind = "sent_back"
)

// Comment is a message on a task.
type Comment struct {
	ID      ID          `json:"id"`
	TaskID  ID          `json:"task_id"`
	Kind    CommentKind `json:"kind"`
	Content string      `json:"content"`
	// Author is free text and proves nothing. By says who wrote the comment.
	Author        string `json:"author"`
	AuthorAgentID ID     `json:"author_agent_id"`
	By            Actor  `json:"by"`
	Untrusted     bool   `json:"untrusted"`
	CreatedAt     Time   `json:"created_at"`
	// Lines is set on a reviewer's comment about some of a change's.
	Lines *Lines `json:"lines,omitzero"`
	// Heard says of a person's comment whether a model has had it.
	Heard *bool `json:"heard,omitzero"`
	Masking
}

// NewComment adds a comment to the fenced task.
type NewComment struct {
	Fence
	Content string `json:"content"`
	Author  string `json:"author,omitzero"`
}

// Validate implements [Validator].
func (c NewComment) Validate() error {
	return cmp.Or(RequireText("content", c.Content, MaxComment), CheckText("author", c.Author, MaxName))
}
