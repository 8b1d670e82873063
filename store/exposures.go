package store

import "delta/protocol"

// Exposure records that a working key or token was found in a text.
type Exposure struct {
	Hash      string        `json:"hash"`
	WrittenBy ActorNumber   `json:"written_by"`
	At        protocol.Time `json:"at"`
}

const exposureSetting = "exposed_"

// CredentialOwner returns whose key or token has that hash, or nil if it does not work now.
func (d *Directory) CredentialOwner(hash string, now protocol.Time) *Actor {
	if agent := d.AgentByKey(hash); agent != nil && agent.Active {
		return agent
	}
	if session, ok := d.Session(hash); ok && session.ExpiresAt > now {
		return d.Actor(session.Actor)
	}
	return nil
}

// IsExposed reports whether the credential with that hash has been found before.
func (r *Reader) IsExposed(hash string) (bool, error) {
	value, err := r.Setting(exposureSetting + hash)
	return value != "", err
}

// AddExposure stores a record.
func (tx *Tx) AddExposure(e Exposure) error {
	value, err := protocol.Marshal(e)
	if err != nil {
		return err
	}
	return tx.SaveSetting(exposureSetting+e.Hash, string(value))
}

// Exposures lists all records, also of credentials that no longer work.
func (r *Reader) Exposures() ([]Exposure, error) {
	fields := func(e *Exposure) []any { return []any{jsonObject{e}} }
	return all(r, fields, "SELECT value FROM settings WHERE name LIKE ?", exposureSetting+"%")
}
