package store

import (
	"slices"

	"delta/protocol"
)

// LogPiece is a part of a run's log.
type LogPiece struct {
	Piece int
	Start int64  // how many bytes of the log come before it
	Data  []byte // see [Decompress]
}

// LogPieces returns the first pieces of a run's log that follow the given one: those that start within size bytes of
// the first of them, and at most so many.
func (r *Reader) LogPieces(run *Run, after, most int, size int64) ([]LogPiece, error) {
	const following = " FROM log_pieces WHERE task = ? AND run = ? AND piece > ? ORDER BY piece LIMIT ?"
	starts, err := column[int64](r, "SELECT start"+following, run.Task, run.Number, after, most)
	if err != nil || len(starts) == 0 {
		return nil, err
	}
	count, _ := slices.BinarySearch(starts, starts[0]+size)
	fields := func(p *LogPiece) []any { return []any{&p.Piece, &p.Start, &p.Data} }
	return all(r, fields, "SELECT piece, start, data"+following, run.Task, run.Number, after, count)
}

// AppendLog adds a piece that holds size bytes once it is decompressed, and saves the run. Past the limit on a log's
// size, its middle goes.
func (tx *Tx) AppendLog(run *Run, compressed []byte, size int) error {
	run.LogPieces++
	err := tx.exec("INSERT INTO log_pieces (task, run, piece, start, created_at, data) VALUES (?, ?, ?, ?, ?, ?)",
		run.Task, run.Number, run.LogPieces, run.LogBytes, tx.Now, compressed)
	if err != nil {
		return err
	}
	run.LogBytes += int64(size)
	if run.LogBytes > protocol.MaxLogBytes {
		tailStart := run.LogBytes - (protocol.MaxLogBytes - protocol.LogHeadBytes)
		err := tx.exec("DELETE FROM log_pieces WHERE task = ? AND run = ? AND start >= ? AND start < ?",
			run.Task, run.Number, protocol.LogHeadBytes, tailStart)
		if err != nil {
			return err
		}
	}
	return tx.exec("UPDATE runs SET log_pieces = ?, log_bytes = ?, doing = ?, doing_since = ? WHERE task = ? AND number = ?",
		run.LogPieces, run.LogBytes, run.Doing, run.DoingSince, run.Task, run.Number)
}
