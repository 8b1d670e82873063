package store

import "strconv"

const pausedSetting = "claims_paused"

// Setting returns a stored value, or the empty text.
func (r *Reader) Setting(name string) (string, error) {
	return scalar[string](r, "SELECT value FROM settings WHERE name = ?", name)
}

// SaveSetting stores a value.
func (tx *Tx) SaveSetting(name, value string) error {
	return tx.exec("INSERT INTO settings (name, value) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value", name, value)
}

// Paused reports whether claims are paused.
func (r *Reader) Paused() (bool, error) {
	load := func() (bool, error) {
		value, err := r.Setting(pausedSetting)
		return value == strconv.FormatBool(true), err
	}
	if r.tx == nil {
		return load()
	}
	return r.tx.cache.paused.get(load)
}

// SavePaused pauses or resumes claims.
func (tx *Tx) SavePaused(paused bool) error {
	tx.cache.paused.set(paused)
	return tx.SaveSetting(pausedSetting, strconv.FormatBool(paused))
}
