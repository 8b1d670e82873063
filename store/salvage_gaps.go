package store

import (
	"bytes"
	"slices"
	"strings"

	"delta/protocol"
	"delta/task"
)

// lostTitle is the title of a task that stands in for a lost one. The history has the real title, but not whether it can
// be trusted.
const lostTitle = "Lost to damage in the database; see this task's history"

// FillGaps makes salvaged rows, which have been loaded into a SQLite database, fit together again. It puts placeholders
// where other rows name a lost actor, task or event, and records in the history which tables were damaged.
func (tx *Tx) FillGaps(damaged []string) error {
	for _, fill := range []func() error{tx.fillTaskIDKey, tx.fillActors, tx.fillTasks, tx.fillEvents} {
		if err := fill(); err != nil {
			return err
		}
	}
	tx.forgetTasks()
	recount, err := tx.Recount()
	if err != nil {
		return err
	}
	if _, err := tx.RepairTallies(Daemon, recount); err != nil {
		return err
	}
	tx.Emit(Daemon, protocol.DatabaseSalvaged, 0, protocol.Subject{Note: strings.Join(damaged, " ")})
	return nil
}

func (tx *Tx) fillTaskIDKey() error {
	return tx.exec("INSERT INTO settings (name, value) VALUES (?, ?) ON CONFLICT DO NOTHING", taskIDKeySetting, string(protocol.NewID()))
}

// fillActors keeps a new actor from getting a lost one's number, and so its tasks and sessions.
func (tx *Tx) fillActors() error {
	last, err := scalar[ActorNumber](&tx.Reader, `SELECT coalesce(max(number), 0) FROM (SELECT number FROM actors UNION ALL
		SELECT max(actor) FROM events UNION ALL SELECT max(max(created_by, assigned_to, holder)) FROM tasks UNION ALL SELECT actor FROM sessions)`)
	if err != nil {
		return err
	}
	for number := ActorNumber(1); number <= last; number++ {
		lost := Actor{Number: number, ID: protocol.NewID(), Name: "lost", Role: protocol.Worker, Removed: true, CreatedAt: tx.Now, UpdatedAt: tx.Now}
		fields := lost.fields()
		if err := tx.exec("INSERT INTO actors ("+actorColumns+") VALUES ("+marks(len(fields))+") ON CONFLICT DO NOTHING", fields...); err != nil {
			return err
		}
	}
	return nil
}

// fillTasks parks each placeholder, which puts it before a person and keeps its dependents waiting.
func (tx *Tx) fillTasks() error {
	lost, err := column[int64](&tx.Reader, `SELECT task FROM events UNION SELECT task FROM comments UNION SELECT task FROM decisions
		UNION SELECT task FROM facts UNION SELECT task FROM dependencies UNION SELECT requires FROM dependencies UNION SELECT parent FROM tasks
		UNION SELECT root FROM tasks EXCEPT SELECT number FROM tasks EXCEPT SELECT 0`)
	if err != nil {
		return err
	}
	for _, number := range lost {
		if err := tx.exec(`DELETE FROM dependencies WHERE task = ? OR requires = ? AND (SELECT blockers FROM tasks WHERE number = task) = 0`,
			number, number); err != nil {
			return err
		}
		if err := tx.exec(`INSERT INTO tasks (number, stage, status, parked, priority, revision, created_at, updated_at, content, has_dependents)
			VALUES (?, ?, ?, TRUE, 2, 1, ?, ?, ?, TRUE)`, number, task.Parked, protocol.Open, tx.Now, tx.Now, lostTitle); err != nil {
			return err
		}
	}
	if err := tx.reindexDone(); err != nil {
		return err
	}
	if err := tx.exec("DELETE FROM task_labels"); err != nil {
		return err
	}
	return tx.exec(`INSERT OR IGNORE INTO task_labels (label, at_stage, at_priority, task)
		SELECT label.value, stage, priority, number FROM tasks, json_each(labels) AS label WHERE json_valid(labels)`)
}

// fillEvents chains the history anew from its first gap, so an anchor from after that no longer holds.
func (tx *Tx) fillEvents() error {
	err := tx.exec(`WITH RECURSIVE wanted (seq) AS (SELECT 1 UNION ALL SELECT seq + 1 FROM wanted WHERE seq < (SELECT max(seq) FROM (
			SELECT max(seq) AS seq FROM events UNION ALL SELECT seq FROM cursors UNION ALL SELECT sent_through FROM destinations)))
		INSERT OR IGNORE INTO events (seq, type, at, actor, task, cause, data, hash) SELECT seq, ?, ?, 0, 0, '', '{}', x'' FROM wanted`,
		protocol.EventLost, tx.Now)
	if err != nil {
		return err
	}
	var head link
	var seals []protocol.Seal
	for {
		page, err := all(&tx.Reader, (*storedEvent).fields, "SELECT "+storedEventColumns+" FROM events WHERE seq > ? ORDER BY seq LIMIT 1000", head.seq)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			break
		}
		for i := range page {
			e := &page[i]
			if e.erased() {
				seals = append(seals, sealOf(e.Seq, e.Data))
			}
			head = head.chain(&e.Event, e.dataHash())
			if bytes.Equal(head.hash[:], e.hash) {
				continue
			}
			if err := tx.exec("UPDATE events SET hash = ? WHERE seq = ?", head.hash[:], e.Seq); err != nil {
				return err
			}
		}
	}
	// The events that held these seals may be among the lost.
	for some := range slices.Chunk(seals, sealsPerEvent) {
		tx.Emit(Daemon, protocol.EventsResealed, 0, protocol.Resealing{Seals: some})
	}
	return nil
}
