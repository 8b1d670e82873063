package store

import (
	"encoding/binary"
	"errors"
	"maps"

	"delta/protocol"
	"delta/task"
)

// A batch changes a few tallies of every agent in it. Updating those rows would cost as much as the tasks' own, so the
// batch appends one row of changes, which readers add in. When enough have gathered, they are settled together.
const (
	maxTallyChangeRows = 48
	tallyChangeBytes   = 1024 // a longer row counts as several
)

func (tx *Tx) flushTallies() error {
	changes := tx.tallyChanges
	tx.tallyChanges = nil // not cleared: a savepoint's copy of tx would share the map, and keep a failed request's changes
	maps.DeleteFunc(changes, func(_ tally, change int) bool { return change == 0 })
	if len(changes) == 0 {
		return nil
	}
	last, err := tx.cache.lastTallyChange.get(func() (int, error) {
		return scalar[int](&tx.Reader, "SELECT coalesce(max(number), 0) FROM tally_changes")
	})
	if err != nil {
		return err
	}
	encoded := changes.encode()
	number := last + 1 + len(encoded)/tallyChangeBytes
	if number > maxTallyChangeRows {
		return tx.settleTallies(changes)
	}
	tx.cache.lastTallyChange.set(number)
	return tx.exec("INSERT INTO tally_changes (number, changes) VALUES (?, ?)", int64(number), encoded)
}

// settleTallies moves the stored changes, and those given, into the tallies.
func (tx *Tx) settleTallies(changes counts) error {
	if err := tx.eachTallyChange(func(t tally, change int) { changes[t] += change }); err != nil {
		return err
	}
	const width = 5
	rows := make([]any, 0, width*len(changes))
	for t, change := range changes {
		if change != 0 {
			rows = append(rows, int64(t.agent), int64(t.period), int64(t.stage), string(t.project), int64(change))
		}
	}
	tx.cache.lastTallyChange.set(0)
	if err := tx.insertRows("INSERT INTO tallies (agent, period, stage, project, total)", addToTallies, width, rows); err != nil {
		return err
	}
	return tx.exec("DELETE FROM tally_changes")
}

// encode writes five varints for each change, of which the last is the length of the project's id that follows.
func (c counts) encode() []byte {
	encoded := make([]byte, 0, 8*len(c))
	for t, change := range c {
		for _, n := range [...]int64{int64(t.agent), int64(t.period), int64(t.stage), int64(change), int64(len(t.project))} {
			encoded = binary.AppendVarint(encoded, n)
		}
		encoded = append(encoded, t.project...)
	}
	return encoded
}

var errDamagedTallies = errors.New("the database is damaged: a row of tally_changes cannot be read")

func decodeCounts(encoded []byte, each func(tally, int)) error {
	for len(encoded) > 0 {
		var n [5]int64
		for i := range n {
			value, size := binary.Varint(encoded)
			if size <= 0 {
				return errDamagedTallies
			}
			n[i] = value
			encoded = encoded[size:]
		}
		if n[4] < 0 || n[4] > int64(len(encoded)) {
			return errDamagedTallies
		}
		t := tally{agent: ActorNumber(n[0]), period: period(n[1]), stage: task.Stage(n[2]), project: protocol.ID(encoded[:n[4]])}
		if !t.period.isFormat9Day() {
			each(t, int(n[3]))
		}
		encoded = encoded[n[4]:]
	}
	return nil
}

func (r *Reader) eachTallyChange(each func(tally, int)) error {
	var encoded []byte
	return r.conn.Query("SELECT changes FROM tally_changes", nil, func(row row) error {
		if err := row.Scan(&encoded); err != nil {
			return err
		}
		return decodeCounts(encoded, each)
	})
}
