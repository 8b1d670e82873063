// Package conversation gives each of an agent's conversations a task, so that what it reads and writes outside any
// claim can still be traced.
package conversation

import (
	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Bind serves conversations.
func Bind(s *api.Server) { api.Write(s, protocol.ConversationsOpen, open) }

func open(tx *store.Tx, by *store.Actor, in protocol.NewConversation) (protocol.Task, error) {
	if by.IsPerson() {
		return protocol.Task{}, protocol.Forbidden.Errorf("only agents have conversations; call with an agent's key")
	}
	t, err := tx.Conversation(by.Number, in.Key)
	if err == nil && (t == nil || t.Deleted) {
		t, err = create(tx, by, in)
	}
	if err != nil {
		return protocol.Task{}, err
	}
	return work.View(&tx.Reader, by, t)
}

func create(tx *store.Tx, by *store.Actor, in protocol.NewConversation) (*store.Task, error) {
	// The ingress work that the agent holds may be another terminal's, and a task's taint is for good. So the task stays
	// clean and takes none of the agent's words; each write under it is judged when it is made.
	source, err := work.Taint(tx, by, nil)
	if err != nil {
		return nil, err
	}
	if source != "" {
		in.Title = "Conversation"
	}
	t, err := work.Create(tx, by, protocol.TaskFields{Content: in.Title}, work.Origin{Conversation: true})
	if err != nil {
		return nil, err
	}
	t.Holder = by.Number // lists find an agent's conversations as work that it has done
	if err := tx.SaveTask(t); err != nil {
		return nil, err
	}
	return t, tx.SaveConversation(by.Number, in.Key, t.Number)
}
