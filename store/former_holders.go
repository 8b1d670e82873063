package store

// noteFormerHolder follows the change of a task. Most have one holder in their life, and so cost nothing here.
func (tx *Tx) noteFormerHolder(t, old *Task) error {
	if old == nil || old.Holder == Nobody || old.Holder == t.Holder {
		return nil
	}
	return tx.exec("INSERT INTO former_holders (agent, task) VALUES (?, ?) ON CONFLICT DO NOTHING", old.Holder, t.Number)
}

// formerlyHeldBy is the branch of the tasks that another agent has taken over from this one.
func formerlyHeldBy(agent ActorNumber, scope string) branch {
	return branch{term: "number IN (SELECT f.task FROM former_holders f WHERE f.agent = " + itoa(agent) + ") AND holder + 0 <> " + itoa(agent) + " AND " + scope}
}
