package work

import (
	"delta/protocol"
	"delta/store"
)

// openConversation gives each of an agent's conversations a task, so that what it reads and writes outside any claim
// can still be traced.
func openConversation(tx *store.Tx, by *store.Actor, in protocol.NewConversation) (protocol.Task, error) {
	if by.IsPerson() {
		return protocol.Task{}, protocol.Forbidden.Errorf("only agents have conversations; call with an agent's key")
	}
	t, err := tx.Conversation(by.Number, in.Key)
	if err != nil {
		return protocol.Task{}, err
	}
	if t == nil || t.Deleted {
		t, err = createConversation(tx, by, in)
		if err != nil {
			return protocol.Task{}, err
		}
	}
	return View(&tx.Reader, by, t)
}

func createConversation(tx *store.Tx, by *store.Actor, in protocol.NewConversation) (*store.Task, error) {
	// The ingress work that the agent holds may be another terminal's, and a task's taint is for good. So the task stays
	// clean and takes none of the agent's words; each write under it is judged when it is made.
	source, err := Taint(tx, by, nil)
	if err != nil {
		return nil, err
	}
	if source != "" {
		in.Title = "Conversation"
	}
	t, err := Create(tx, by, protocol.TaskFields{Content: in.Title}, Origin{Conversation: true})
	if err != nil {
		return nil, err
	}
	t.Holder = by.Number // lists find an agent's conversations as work that it has done
	if err := tx.SaveTask(t); err != nil {
		return nil, err
	}
	return t, tx.SaveConversation(by.Number, in.Key, t.Number)
}
