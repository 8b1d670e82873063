package store

import "delta/protocol"

// ReadLog is a table that says which tasks were shown what.
type ReadLog string

// The logs.
const (
	MemoryReads ReadLog = "memory_reads"
	CommitReads ReadLog = "commit_reads"
)

// AddReads records that a task has been shown items, which must all differ.
func (tx *Tx) AddReads(log ReadLog, task int64, items []int64) error {
	var args []any
	for _, item := range items {
		args = append(args, item, int64(tx.Now), task, int64(1))
	}
	return tx.insertRows("INSERT INTO "+string(log)+" (item, at, task, times)",
		" ON CONFLICT (item, at, task) DO UPDATE SET times = "+string(log)+".times + 1", 4, args)
}

// Reads returns an item's reads, latest first.
func (r *Reader) Reads(log ReadLog, item int64, filter protocol.ReadFilter) ([]protocol.Read, error) {
	query := "SELECT at, task, times FROM " + string(log) + " WHERE item = ?"
	if filter.PerTask {
		query = "SELECT max(at), task, CAST(sum(times) AS BIGINT) FROM " + string(log) + " WHERE item = ? GROUP BY task"
	}
	reads, err := all(r, func(read *protocol.Read) []any { return []any{&read.At, &read.TaskNumber, &read.Count} },
		query+" ORDER BY 1 DESC, 2 DESC LIMIT ? OFFSET ?", item, filter.Size(), filter.Offset)
	for i := range reads {
		reads[i].TaskID = r.TaskID(reads[i].TaskNumber)
	}
	return reads, err
}

func (tx *Tx) deleteReads(log ReadLog, item int64) error {
	return tx.exec("DELETE FROM "+string(log)+" WHERE item = ?", item)
}
