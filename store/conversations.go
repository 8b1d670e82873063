package store

// Conversation returns the task of an agent's conversation, or nil. It may be a deleted one.
func (r *Reader) Conversation(agent ActorNumber, key string) (*Task, error) {
	number, err := scalar[int64](r, "SELECT task FROM conversations WHERE agent = ? AND key = ?", agent, key)
	if err != nil || number == 0 {
		return nil, err
	}
	return r.Task(number)
}

// SaveConversation ties an agent's conversation to a task.
func (tx *Tx) SaveConversation(agent ActorNumber, key string, task int64) error {
	return tx.exec("INSERT INTO conversations (agent, key, task) VALUES (?, ?, ?) ON CONFLICT (agent, key) DO UPDATE SET task = excluded.task",
		agent, key, task)
}
