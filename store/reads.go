package store

import (
	"strconv"
	"strings"

	"delta/protocol"
)

// ReadLog says whether reads are of memories or of commits.
type ReadLog int64

// The logs. Their numbers are stored.
const (
	MemoryReads ReadLog = 1
	CommitReads ReadLog = 2
)

// listed returns items as a row of reads holds them.
func listed(items ...int64) string {
	list := []byte{','}
	for _, item := range items {
		list = strconv.AppendInt(list, item, 10)
		list = append(list, ',')
	}
	return string(list)
}

// AddReads records that a task has been shown some of an agent's items.
func (tx *Tx) AddReads(log ReadLog, agent ActorNumber, task int64, items []int64) error {
	return tx.exec(`INSERT INTO reads (agent, log, task, at, times, items) VALUES (?, ?, ?, ?, 1, ?)
		ON CONFLICT (agent, log, task, at, times) DO UPDATE SET items = reads.items || substr(excluded.items, 2)`,
		agent, int64(log), task, tx.Now, listed(items...))
}

// ReadBy returns the items of an agent's, or of anyone's for [Nobody], that a task has been shown.
func (r *Reader) ReadBy(log ReadLog, agent ActorNumber, task int64) ([]int64, error) {
	var c conditions
	c.addIf(agent != Nobody, "agent = ?", agent)
	c.addIf(agent == Nobody, "agent IN (SELECT number FROM actors)") // lets the primary key serve
	c.add("log = ? AND task = ?", int64(log), task)
	lists, err := column[string](r, "SELECT items FROM reads"+c.where(), c.args...)
	if err != nil {
		return nil, err
	}
	items := []int64{}
	for _, list := range lists {
		for field := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
			item, err := strconv.ParseInt(field, 10, 64)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
	}
	return items, nil
}

const readsOfItem = " WHERE agent = ? AND log = ? AND items LIKE ?"

// Reads returns an item's reads, latest first. It goes through all of its agent's, which is rarely asked for.
func (r *Reader) Reads(log ReadLog, item Trace, filter protocol.ReadFilter) ([]protocol.Read, error) {
	query := "SELECT at, task, times FROM reads" + readsOfItem
	if filter.PerTask {
		query = "SELECT max(at), task, CAST(sum(times) AS BIGINT) FROM reads" + readsOfItem + " GROUP BY task"
	}
	reads, err := all(r, func(read *protocol.Read) []any { return []any{&read.At, &read.TaskNumber, &read.Count} },
		query+" ORDER BY 1 DESC, 2 DESC LIMIT ? OFFSET ?", item.Agent, int64(log), "%"+listed(item.Number)+"%", filter.Size(), filter.Offset)
	for i := range reads {
		reads[i].TaskID = r.TaskID(reads[i].TaskNumber)
	}
	return reads, err
}

func (tx *Tx) deleteReads(log ReadLog, item Trace) error {
	return tx.exec("UPDATE reads SET items = replace(items, ?, ',')"+readsOfItem,
		listed(item.Number), item.Agent, int64(log), "%"+listed(item.Number)+"%")
}
