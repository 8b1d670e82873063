package store

import "delta/protocol"

// AnswerLink lets whoever holds its token answer one decision as one operator.
type AnswerLink struct {
	TokenHash string
	Decision  protocol.ID
	Operator  ActorNumber
	Channel   protocol.ID // that it was sent to, if any
	CreatedAt protocol.Time
	ExpiresAt protocol.Time
}

const answerLinkColumns = "token_hash, decision, operator, channel, created_at, expires_at"

func (l *AnswerLink) fields() []any {
	return []any{&l.TokenHash, &l.Decision, &l.Operator, &l.Channel, &l.CreatedAt, &l.ExpiresAt}
}

// AnswerLink returns the link whose token has that hash, or nil.
func (r *Reader) AnswerLink(tokenHash string) (*AnswerLink, error) {
	return first(r, (*AnswerLink).fields, "SELECT "+answerLinkColumns+" FROM answer_links WHERE token_hash = ?", tokenHash)
}

// AddAnswerLink stores a link.
func (tx *Tx) AddAnswerLink(l AnswerLink) error {
	return tx.exec("INSERT INTO answer_links ("+answerLinkColumns+") VALUES ("+marks(6)+")", l.fields()...)
}
