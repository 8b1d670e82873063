package store

import "delta/protocol"

// Session is an operator's sign-in.
type Session struct {
	TokenHash string
	Actor     ActorNumber
	ExpiresAt protocol.Time
}

func (s *Session) fields() []any { return []any{&s.TokenHash, &s.Actor, &s.ExpiresAt} }

// Session looks a session up by its token's hash.
func (d *Directory) Session(hash string) (Session, bool) {
	session, ok := d.sessions[hash]
	return session, ok
}

func (r *Reader) loadSessions(d *Directory) error {
	sessions, err := all(r, (*Session).fields, "SELECT token_hash, actor, expires_at FROM sessions")
	for _, session := range sessions {
		d.sessions[session.TokenHash] = session
	}
	return err
}

// AddSession stores a session.
func (tx *Tx) AddSession(s Session) error {
	tx.editDirectory().sessions[s.TokenHash] = s
	return tx.exec("INSERT INTO sessions (token_hash, actor, expires_at) VALUES (?, ?, ?)", s.fields()...)
}

// EndSessions removes the sessions for which ends returns true.
func (tx *Tx) EndSessions(ends func(Session) bool) error {
	for hash, session := range tx.sessions {
		if !ends(session) {
			continue
		}
		delete(tx.editDirectory().sessions, hash)
		if err := tx.exec("DELETE FROM sessions WHERE token_hash = ?", hash); err != nil {
			return err
		}
	}
	return nil
}
