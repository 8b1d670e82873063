package store

import "delta/protocol"

// QuietestSince is the oldest last sign of life, after the given time, among holders that wait for no answer.
func (r *Reader) QuietestSince(after protocol.Time) (protocol.Time, error) {
	return scalar[protocol.Time](r,
		"SELECT COALESCE(MIN(active_at), 0) FROM tasks WHERE "+atStage(Leased)+" AND pending_decisions = 0 AND active_at > ?", after)
}

// ConversationsFrom lists the numbers of the conversations from a task's number on.
func (r *Reader) ConversationsFrom(number int64) ([]int64, error) {
	// Naming the priorities lets the queue's index bound the numbers.
	return column[int64](r, "SELECT number FROM tasks WHERE "+atStage(Talk)+" AND priority IN (1, 2, 3, 4) AND number >= ?", number)
}
