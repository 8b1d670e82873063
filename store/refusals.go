package store

import "delta/protocol"

// Refusal records a refused attempt to speak as a person or to reach a credential.
type Refusal struct {
	Actor      ActorNumber // zero for a caller with no key
	Operation  string
	Unrecorded int
	Dismissed  bool
	CreatedAt  protocol.Time
}

const refusalColumns = "actor, operation, unrecorded, dismissed, created_at"

func (f *Refusal) fields() []any {
	return []any{&f.Actor, &f.Operation, &f.Unrecorded, &f.Dismissed, &f.CreatedAt}
}

// Refusals returns those of one agent, or with zero of everybody, newest first.
func (r *Reader) Refusals(agent ActorNumber, page protocol.Paging) ([]Refusal, error) {
	var c conditions
	c.addIf(agent != Nobody, "actor = ?", agent)
	return all(r, (*Refusal).fields, "SELECT "+refusalColumns+" FROM refusals"+c.where()+" ORDER BY number DESC LIMIT ? OFFSET ?",
		append(c.args, page.Size(), page.Offset)...)
}

// RefusedCaller sums up the refusals of one caller that nobody has dismissed.
type RefusedCaller struct {
	Actor         ActorNumber
	Attempts      int
	Since         protocol.Time
	LastOperation string
}

// RefusedCallers returns up to limit of them.
func (r *Reader) RefusedCallers(limit int) ([]RefusedCaller, error) {
	return all(r, func(c *RefusedCaller) []any { return []any{&c.Actor, &c.Attempts, &c.Since, &c.LastOperation} },
		`SELECT callers.actor, attempts, since, operation FROM (
			SELECT actor, CAST(sum(1 + unrecorded) AS BIGINT) AS attempts, min(created_at) AS since, max(number) AS newest
			FROM refusals WHERE NOT dismissed GROUP BY actor
		) callers JOIN refusals ON number = newest ORDER BY since LIMIT ?`, limit)
}

// AddRefusal stores a record.
func (tx *Tx) AddRefusal(f Refusal) error {
	return tx.exec("INSERT INTO refusals ("+refusalColumns+") VALUES ("+marks(5)+")", f.fields()...)
}

// DismissRefusals marks all of a caller's records as seen.
func (tx *Tx) DismissRefusals(actor ActorNumber) error {
	return tx.exec("UPDATE refusals SET dismissed = TRUE WHERE actor = ? AND NOT dismissed", actor)
}
