package store

import (
	"context"

	"delta/protocol"
)

// Log is a table whose rows are removed once they are old.
type Log struct {
	table string
	key   string // the first column of its primary key
	start any    // is below every key
	at    string // the column that a row's age is counted from
}

var (
	// Replies are the answers that are kept for repeated writes.
	Replies = Log{table: "replies", key: "key", start: "", at: "at"}
	// ActivityLogs tell what was delivered, received, run and refused, and which links were sent.
	ActivityLogs = []Log{
		numberedLog("deliveries"), numberedLog("ingress_deliveries"), numberedLog("rule_runs"), numberedLog("refusals"),
		numberedLog("log_pieces"),
		{table: "answer_links", key: "token_hash", start: "", at: "expires_at"},
	}
)

func numberedLog(table string) Log {
	return Log{table: table, key: "number", start: int64(0), at: "created_at"}
}

const pruneStep = 2000

// Prune removes the rows from before a time, and returns the time of the oldest that is left, or zero. It walks the
// table in short steps, so a log needs no index of its times, and other writes do not wait long.
func (db *DB) Prune(ctx context.Context, log Log, before protocol.Time) (oldest protocol.Time, err error) {
	survey := "SELECT max(place), coalesce(min(at), 0), coalesce(min(CASE WHEN at >= ? THEN at END), 0) FROM (SELECT " +
		log.key + " AS place, " + log.at + " AS at FROM " + log.table + " WHERE " + log.key + " > ? ORDER BY 1 LIMIT " + itoa(pruneStep) + ") AS step"
	remove := "DELETE FROM " + log.table + " WHERE " + log.key + " > ? AND " + log.key + " <= ? AND " + log.at + " < ?"
	for from := log.start; ; {
		var to any
		var first, firstKept protocol.Time
		err := db.Read(ctx, func(r *Reader) error {
			_, err := r.one(survey, []any{before, from}, &to, &first, &firstKept)
			return err
		})
		if err != nil {
			return oldest, err
		}
		if first != firstKept {
			err := db.Write(ctx, func(tx *Tx) error { return tx.exec(remove, from, to, before) })
			if err != nil {
				return oldest, err
			}
		}
		if to == nil {
			return oldest, nil
		}
		from = to
		if firstKept != 0 && (oldest == 0 || firstKept < oldest) {
			oldest = firstKept
		}
	}
}
