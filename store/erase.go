package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"delta/protocol"
	"delta/store/redact"
)

const (
	eraseStepDuration = 10 * time.Millisecond
	sealsPerEvent     = 500
)

// Reindexer brings the word index of a row up to date, if its table has one. The store cannot, as it does not know how
// a row is split into words.
type Reindexer func(tx *Tx, table string, number int64) error

// Erasure takes the text out of some [Occurrences], in writes so short that others go on meanwhile. The chain of events
// verifies after each.
type Erasure struct {
	*Occurrences
	By      ActorNumber
	Reindex Reindexer
}

// Step erases the occurrences from that place in their list, for a few milliseconds, and returns the place that it has
// reached. The step that reaches the end emits [protocol.TextErased].
func (e Erasure) Step(tx *Tx, from int) (int, error) {
	resumeMerging, err := tx.pauseMerging()
	if err != nil {
		return from, err
	}
	began := time.Now()
	reached := from
	var seals []protocol.Seal
	for reached < e.Len() && len(seals) < sealsPerEvent {
		seal, err := e.erase(tx, e.list[reached])
		if err != nil {
			return from, err
		}
		seals = append(seals, seal...)
		reached++
		if time.Since(began) > eraseStepDuration {
			break
		}
	}
	if err := resumeMerging(); err != nil {
		return from, err
	}
	// Every step needs an event, since that is what makes each daemon load its directory again.
	if len(seals) > 0 || reached < e.Len() {
		tx.Emit(e.By, protocol.EventsResealed, 0, protocol.Resealing{Seals: seals})
	}
	if reached == e.Len() {
		tx.Emit(e.By, protocol.TextErased, 0, e.Report)
	}
	tx.forgetTasks()
	tx.OnCommit(tx.db.ForgetErased)
	return reached, tx.reloadDirectory()
}

// pauseMerging keeps FTS5 from merging hundreds of pages in the middle of a step. [DB.PrepareErasureStep] merges instead.
func (tx *Tx) pauseMerging() (resume func() error, err error) {
	if !tx.dialect.SQLite {
		return func() error { return nil }, nil
	}
	usual, err := scalar[int](&tx.Reader, "SELECT v FROM task_search_config WHERE k = 'automerge'")
	if err != nil {
		return nil, err
	}
	const set = "INSERT INTO task_search (task_search, rank) VALUES ('automerge', ?)"
	return func() error { return tx.exec(set, usual) }, tx.exec(set, 0)
}

// Finish takes all the steps from that place on.
func (e Erasure) Finish(ctx context.Context, db *DB, from int) error {
	for from < e.Len() {
		if err := db.PrepareErasureStep(ctx); err != nil {
			return err
		}
		var reached int
		err := db.writeHeavyStep(ctx, func(tx *Tx) error {
			var err error
			reached, err = e.Step(tx, from)
			return err
		})
		if err != nil {
			return err
		}
		from = reached
	}
	return nil
}

// writeHeavyStep is for a step that changes many pages. It keeps SQLite's log short, so that no commit has to.
func (db *DB) writeHeavyStep(ctx context.Context, change func(*Tx) error) error {
	if err := db.writeStep(ctx, change); err != nil {
		return err
	}
	if db.file == nil {
		return nil
	}
	return db.file.Checkpoint()
}

func (tx *Tx) reloadDirectory() error {
	directory, err := tx.loadDirectory()
	if err != nil {
		return err
	}
	tx.Directory = directory
	tx.ownsDirectory = true
	return nil
}

// erase reads an occurrence again, since other writes may have changed it. It returns a seal if it has changed an event.
func (e Erasure) erase(tx *Tx, o occurrence) ([]protocol.Seal, error) {
	rows, err := tx.readOccurrence(o)
	if err != nil {
		return nil, err
	}
	var seals []protocol.Seal
	for i, text := range o.redacted(e.redactor, rows) {
		old := rows[i]
		if text == old.text {
			continue
		}
		if err := tx.rewrite(o.table, o.column, old, text); err != nil {
			return nil, err
		}
		number, numbered := old.key[0].(int64)
		if !numbered {
			continue
		}
		if err := e.Reindex(tx, o.table.Name, number); err != nil {
			return nil, err
		}
		if o.table.Name == "events" {
			seals = append(seals, sealOf(number, text))
		}
	}
	return seals, nil
}

// readOccurrence returns each row's text, with its primary key.
func (tx *Tx) readOccurrence(o occurrence) ([]piece, error) {
	rowKey := o.table.rowKey()
	end := len(rowKey) - 1
	wanted := matching(rowKey[:end], o.first)
	lastColumn := quoteName(rowKey[end].Name)
	wanted.add(lastColumn+" BETWEEN ? AND ?", o.first[end], o.last[end])
	key := o.table.key()
	query := "SELECT " + quoteName(o.column.Name) + ", " + columnNames(key) + " FROM " + quoteName(o.table.Name) + wanted.where() + " ORDER BY " + lastColumn
	var rows []piece
	err := tx.conn.Query(query, wanted.args, func(row row) error {
		values := make([]any, 1+len(key))
		if err := row.Scan(pointersTo(values)...); err != nil {
			return err
		}
		rows = append(rows, piece{key: values[1:], text: o.column.decode(values[0])})
		return nil
	})
	return rows, err
}

func (o occurrence) redacted(r redact.Redactor, rows []piece) []string {
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = row.text
	}
	if o.table.inPieces(o.column) {
		return r.Pieces(texts)
	}
	for i, text := range texts {
		texts[i] = o.column.redact(r, text)
	}
	return texts
}

func matching(columns []Column, values []any) conditions {
	var c conditions
	for i, column := range columns {
		c.add(quoteName(column.Name)+" = ?", values[i])
	}
	return c
}

// rewrite stores a column's new text, and brings up to date what the store has made from the old.
func (tx *Tx) rewrite(t *Table, c Column, old piece, text string) error {
	key := slices.Clone(old.key)
	if c.keyPlace != 0 {
		// An earlier erasure may have left the very key that this row is about to have.
		key[c.keyPlace-1] = text
		twin := matching(t.key(), key)
		if err := tx.exec("DELETE FROM "+quoteName(t.Name)+twin.where(), twin.args...); err != nil {
			return err
		}
	}
	set, values := quoteName(c.Name)+" = ?", []any{c.encode(text)}
	switch {
	case t.Name == "events":
		original := sha256.Sum256([]byte(old.text))
		set += ", data_hash = coalesce(data_hash, ?)"
		values = append(values, original[:])
	case c.Name == "name" && t.columns["folded_name"] == derived:
		set += ", folded_name = ?"
		values = append(values, FoldName(text))
	}
	row := matching(t.key(), old.key)
	if err := tx.exec("UPDATE "+quoteName(t.Name)+" SET "+set+row.where(), append(values, row.args...)...); err != nil {
		return err
	}
	if t.Name == "tasks" {
		return tx.reindexErasedTask(key[0].(int64), c.Name, old.text, text)
	}
	if t.afterErase == nil {
		return nil
	}
	return t.afterErase(tx, key)
}

func (tx *Tx) reindexErasedTask(number int64, column, old, text string) error {
	switch column {
	case "content", "description":
		return tx.reindexText(number)
	case "labels":
		return tx.replaceIndexedLabels(number, old, text)
	}
	return nil
}

func (tx *Tx) replaceIndexedLabels(number int64, oldJSON, newJSON string) error {
	var removed, added []string
	if err := asJSON(&removed).Scan(oldJSON); err != nil {
		return err
	}
	if err := asJSON(&added).Scan(newJSON); err != nil {
		return err
	}
	const place = "stage, priority, number FROM tasks WHERE number = ?"
	for _, label := range removed {
		if err := tx.exec("DELETE FROM task_labels WHERE label = ? AND (at_stage, at_priority, task) = (SELECT "+place+")", label, number); err != nil {
			return err
		}
	}
	for _, label := range added {
		if err := tx.exec("INSERT INTO task_labels (label, at_stage, at_priority, task) SELECT ?, "+place+" ON CONFLICT DO NOTHING", label, number); err != nil {
			return err
		}
	}
	return nil
}

// Scrub removes what has been deleted from the database's files too.
func (db *DB) Scrub(ctx context.Context) error { return db.engine.Scrub(ctx) }

// ScrubErased is [DB.Scrub] after an [Erasure]. It also rewrites the tasks' text index, which takes much longer.
func (db *DB) ScrubErased(ctx context.Context) error {
	if err := db.mergeTaskSearch(ctx, -mergePages); err != nil {
		return err
	}
	return db.Scrub(ctx)
}

// PrepareErasureStep must come before each [Erasure.Step]. It does the merging of the text index that is due, in short writes.
func (db *DB) PrepareErasureStep(ctx context.Context) error {
	return db.mergeTaskSearch(ctx, mergePages)
}

const mergePages = 16 // in one write

// mergeTaskSearch runs FTS5's command "merge" until nothing is left to do. With a negative number of pages at first, it
// merges all segments into one, as "optimize" does at once. A deleted row's trigrams stay in a segment until it is merged.
func (db *DB) mergeTaskSearch(ctx context.Context, pages int) error {
	if !db.dialect.SQLite {
		return nil
	}
	for done := false; !done; pages = mergePages {
		err := db.writeHeavyStep(ctx, func(tx *Tx) error {
			before, err := scalar[int64](&tx.Reader, "SELECT total_changes()")
			if err != nil {
				return err
			}
			if err := tx.exec("INSERT INTO task_search (task_search, rank) VALUES ('merge', ?)", pages); err != nil {
				return err
			}
			after, err := scalar[int64](&tx.Reader, "SELECT total_changes()")
			done = after-before < 2 // which is how FTS5 says that nothing was left to do
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ErasedSince reports whether a text has been erased after the event with that number, in this batch of writes too.
func (tx *Tx) ErasedSince(seq int64) (bool, error) { return tx.emittedSince(seq, protocol.TextErased) }

func (tx *Tx) emittedSince(seq int64, kind protocol.EventType) (bool, error) {
	if slices.ContainsFunc(tx.events, func(e *Event) bool { return e.Type == kind }) {
		return true, nil
	}
	events, err := tx.Events(EventQuery{After: seq, Type: kind, Limit: 1})
	return len(events) > 0, err
}

// ForgetErased drops the events that are held in memory. Every daemon must call it on [protocol.TextErased].
func (db *DB) ForgetErased() { db.feed.forgetTail() }

func sealOf(seq int64, data string) protocol.Seal {
	hash := sha256.Sum256([]byte(data))
	return protocol.Seal{Seq: seq, SHA256: hex.EncodeToString(hash[:])}
}
