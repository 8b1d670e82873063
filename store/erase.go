package store

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"delta/protocol"
)

// Occurrence is a stored value that holds a text, and what it would be without.
type Occurrence struct {
	Table, Column string

	table      *Table
	key        []any // the row's primary key
	old, fresh string
}

// Number returns the row's key, in a table whose rows are numbered.
func (o Occurrence) Number() int64 {
	number, _ := o.key[0].(int64)
	return number
}

// Occurrences finds a text, with either kind of line end, in every table. It reads them all.
func (r *Reader) Occurrences(text string) (found []Occurrence, err error) {
	tables, err := r.Tables()
	if err != nil {
		return nil, err
	}
	for _, t := range tables {
		for _, c := range t.Columns {
			if !slices.Contains([]content{plainText, foldedName, ownJSON, callersJSON}, c.content) || c.Kind != TextColumn {
				continue
			}
			more, err := r.occurrencesIn(t, c.Name, text)
			if err != nil {
				return nil, err
			}
			found = append(found, more...)
		}
	}
	return found, nil
}

func (r *Reader) occurrencesIn(t *Table, name, text string) ([]Occurrence, error) {
	if name == "folded_name" {
		text = FoldName(text)
	}
	key := t.key()
	eraser := newEraser(text, t.columns[name] == ownJSON)
	isJSON := eraser.ownNames || t.columns[name] == callersJSON
	var holding []string
	var spellings []any
	for _, spelling := range eraser.spellings {
		if isJSON {
			quoted := mustEncode(spelling)
			spelling = quoted[1 : len(quoted)-1]
		}
		holding, spellings = append(holding, "replace("+quoteName(name)+", ?, '') <> "+quoteName(name)), append(spellings, spelling)
	}
	found, err := all(r, func(o *Occurrence) []any {
		*o = Occurrence{Table: t.Name, Column: name, table: t, key: make([]any, len(key))}
		targets := []any{&o.old}
		for i := range o.key {
			targets = append(targets, &o.key[i])
		}
		return targets
	}, "SELECT "+quoteName(name)+", "+columnNames(key)+" FROM "+quoteName(t.Name)+" WHERE "+strings.Join(holding, " OR "), spellings...)
	for i := range found {
		if o := &found[i]; isJSON {
			o.fresh = eraser.fromJSON(o.old)
		} else {
			o.fresh = eraser.fromText(o.old)
		}
	}
	return slices.DeleteFunc(found, func(o Occurrence) bool { return o.fresh == o.old }), err
}

// Erase replaces a text in every row and event, and in what the store derives from them. The caller must emit
// [protocol.TextErased], and bring the word indexes up to date.
func (tx *Tx) Erase(by ActorNumber, text string) ([]Occurrence, error) {
	err := tx.flushEvents()
	for _, spelling := range spellingsOf(text) {
		err = cmp.Or(err, tx.DropRepliesHolding(spelling))
	}
	if err != nil {
		return nil, err
	}
	found, err := tx.Occurrences(text)
	if err != nil {
		return nil, err
	}
	var seals []protocol.Seal
	for _, o := range found {
		if err := tx.rewrite(o); err != nil {
			return nil, err
		}
		if o.Table == "events" {
			seals = append(seals, sealOf(o.Number(), o.fresh))
		}
	}
	const sealsPerEvent = 500
	for some := range slices.Chunk(seals, sealsPerEvent) {
		tx.Emit(by, protocol.EventsResealed, 0, protocol.Resealing{Seals: some})
	}
	tx.forgetTasks()
	tx.OnCommit(tx.db.ForgetErased)
	directory, err := tx.loadDirectory()
	if err != nil {
		return nil, err
	}
	tx.Directory, tx.ownsDirectory = directory, true
	if tx.dialect.SQLite {
		// A deleted row's trigrams stay in FTS5's segments until those are merged.
		err = tx.exec("INSERT INTO task_search (task_search) VALUES ('optimize')")
	}
	return found, err
}

// ErasedSince reports whether a text has been erased after the event with that number, in this batch of writes too.
func (tx *Tx) ErasedSince(seq int64) (bool, error) {
	if slices.ContainsFunc(tx.events, func(e *Event) bool { return e.Type == protocol.TextErased }) {
		return true, nil
	}
	erasures, err := tx.Events(EventQuery{After: seq, Type: protocol.TextErased, Limit: 1})
	return len(erasures) > 0, err
}

// ForgetErased drops the events that are held in memory. Every daemon must call it on [protocol.TextErased].
func (db *DB) ForgetErased() { db.feed.forgetTail() }

func sealOf(seq int64, data string) protocol.Seal {
	hash := sha256.Sum256([]byte(data))
	return protocol.Seal{Seq: seq, SHA256: hex.EncodeToString(hash[:])}
}

func (tx *Tx) rewrite(o Occurrence) error {
	var row, twin conditions
	inKey := false
	for i, c := range o.table.key() {
		value := o.key[i]
		if row.add(quoteName(c.Name)+" = ?", value); c.Name == o.Column {
			value, inKey = o.fresh, true
		}
		twin.add(quoteName(c.Name)+" = ?", value)
	}
	var err error
	switch {
	case inKey: // an earlier erasure may have left the very key that this row is about to have
		err = tx.exec("DELETE FROM "+quoteName(o.Table)+twin.where(), twin.args...)
	case o.Table == "events":
		original := sha256.Sum256([]byte(o.old))
		err = tx.exec("UPDATE events SET data_hash = ? WHERE seq = ? AND data_hash IS NULL", bytes.Clone(original[:]), o.Number())
	}
	err = cmp.Or(err, tx.exec("UPDATE "+quoteName(o.Table)+" SET "+quoteName(o.Column)+" = ?"+row.where(), append([]any{o.fresh}, row.args...)...))
	if err == nil && o.Table == "tasks" && (o.Column == "content" || o.Column == "description") {
		err = tx.reindexText(o.Number())
	}
	return err
}

// structural reports whether a column, or a member of Delta's own JSON, holds an id, a hash, a time or a word of a
// fixed vocabulary. Changing one would break the row, whatever text happens to match it.
func structural(name string) bool {
	switch name {
	case "id", "project", "rule", "recurrence", "destination", "superseded_by", "source", "source_ingress", "source_recurrence", "secret",
		"kind", "type", "event", "status", "state", "handoff_state", "role", "operation", "check", "verdict", "op", "field", "fields",
		"scheme", "policy", "place":
		return true
	}
	return slices.ContainsFunc([]string{"_id", "_at", "_hash", "sha256"}, func(end string) bool { return strings.HasSuffix(name, end) })
}
