package protocol

import "cmp"

// ConversationsOpen gives an agent that holds no task one to read and write memories under.
var ConversationsOpen = declare[NewConversation, Task](Spec{Name: "conversations.open", Route: "POST /conversations", Role: Worker,
	Help: "Get the task that stands for one of the caller's conversations. It is made on first use, and is never in the queue."})

// NewConversation names a conversation.
type NewConversation struct {
	Key   string `json:"key"`   // the same key gives the same task
	Title string `json:"title"` // for people; the first one stays
}

// Validate implements [Validator].
func (c NewConversation) Validate() error {
	return cmp.Or(RequireLine("key", c.Key, MaxIdempotencyKey), RequireLine("title", c.Title, MaxContent))
}
