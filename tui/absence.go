package tui

import (
	"context"
	"time"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/screens/activity"
)

const (
	leastAbsence = 4 * time.Hour
	// A person who presses keys is recorded as present this often. An idle console writes nothing.
	attendEvery = 5 * time.Minute
)

// attendance is what the console knows of the person's presence.
type attendance struct {
	recordedAt protocol.Time
	keys       int // pressed so far
}

// noteKey counts a key as a sign of presence.
func (r *root) noteKey() {
	r.attendance.keys++
	if r.attendance.recordedAt != 0 && r.session.Now().Sub(r.attendance.recordedAt) >= attendEvery {
		r.attend(false)
	}
}

// attendOnOpening runs after every message, and acts once.
func (r *root) attendOnOpening() {
	if r.attendance.recordedAt == 0 && r.session.State() == data.Live && !r.session.ReadOnly() {
		r.attend(true)
	}
}

// attend records the person's presence, and after an absence offers the report on it. It takes the screen only from
// a person who has not begun anything.
func (r *root) attend(opening bool) {
	r.attendance.recordedAt = r.session.Now()
	keys := r.attendance.keys
	record := func(ctx context.Context, daemon protocol.Invoker) (protocol.Absence, error) {
		return protocol.ReportAttend.Call(ctx, daemon, protocol.None{})
	}
	data.Once(r.session, record, func(absence protocol.Absence, err error) {
		if err != nil || absence.Since == 0 || absence.Until.Sub(absence.Since) < leastAbsence {
			return
		}
		r.session.AwaySince = absence.Since
		if !opening || keys != r.attendance.keys {
			r.ShowSuccess("Welcome back. Activity has a report on the time that you were away.")
			return
		}
		r.Push(activity.NewReport(r.host))
		r.ShowSuccess("This happened while you were away. Press esc for the inbox.")
	})
}
