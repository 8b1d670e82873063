package store

import "delta/protocol"

// QuietestSince is the oldest last sign of life, after the given time, among holders that wait for no answer.
func (r *Reader) QuietestSince(after protocol.Time) (protocol.Time, error) {
	return scalar[protocol.Time](r,
		"SELECT COALESCE(MIN(active_at), 0) FROM tasks WHERE "+atStage(Leased)+" AND pending_decisions = 0 AND active_at > ?", after)
}
