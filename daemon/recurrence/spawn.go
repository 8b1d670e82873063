package recurrence

import (
	"context"
	"fmt"

	"delta/daemon/duty"
	"delta/daemon/resource"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Other writes wait for one that spawns, so it takes only this many recurrences.
const spawnsPerWrite = 50

// Spawner makes each recurrence's task when it is due. Run it on the daemon that leads.
func Spawner(db *store.DB) duty.Loop {
	return duty.Loop{
		Name: "recurrences",
		WakesOn: func(e *store.Event) bool {
			return e.Type == protocol.RecurrenceCreated || e.Type == protocol.RecurrenceUpdated
		},
		Step: func(ctx context.Context) (protocol.Time, error) {
			next, err := store.Reading(ctx, db, (*store.Reader).NextRecurrence)
			if err != nil || next == 0 || next > db.Clock.Now() {
				return next, err
			}
			return next, db.Write(ctx, spawnDue)
		},
	}
}

func spawnDue(tx *store.Tx) error {
	due, err := tx.DueRecurrences(spawnsPerWrite)
	for i := 0; i < len(due) && err == nil; i++ {
		err = moveOn(tx, &due[i])
	}
	return err
}

// moveOn makes at most one task, however many dates were missed, and moves to the first date still to come.
func moveOn(tx *store.Tx, rec *store.Recurrence) error {
	note, err := rescheduleAndSpawn(tx, rec)
	if code := protocol.CodeOf(err); code == protocol.Invalid || code == protocol.Forbidden {
		rec.Active = false
		note = "switched off: " + err.Error()
	} else if err != nil {
		return err
	}
	resource.Announce(tx, store.Daemon, protocol.RecurrenceDue, rec.Resource, note)
	return tx.SaveRecurrence(rec)
}

func rescheduleAndSpawn(tx *store.Tx, rec *store.Recurrence) (string, error) {
	c, err := newCalendar(rec.Schedule, rec.Start)
	if err != nil {
		return "", err
	}
	rec.NextDueAt = c.after(tx.Now)
	return spawn(tx, rec)
}

// spawn makes the task as the recurrence's creator, who then has the standing that it would have had by hand.
func spawn(tx *store.Tx, rec *store.Recurrence) (whyNot string, err error) {
	reason, err := skipReason(&tx.Reader, rec)
	if err != nil {
		return "", err
	}
	if creatorRevoked(tx.Directory, rec) {
		return "", protocol.Forbidden.Errorf("%s", reason)
	}
	if reason != "" {
		return "skipped: " + reason, nil
	}
	by := tx.Actor(rec.CreatedBy)
	t, err := work.Create(tx, by, surviving(tx.Directory, rec.Task).Fields(), work.Origin{Ingress: rec.SourceIngress, Recurrence: rec.ID})
	if err != nil {
		return "", err
	}
	rec.LastSpawnedAt = tx.Now
	return "", tx.AddRecurrenceTask(rec.ID, t.Number)
}

// skipReason says why a recurrence would make no task now, or is empty.
func skipReason(r *store.Reader, rec *store.Recurrence) (string, error) {
	switch {
	case !rec.Active:
		return "it is switched off", nil
	case creatorRevoked(r.Directory, rec):
		return fmt.Sprintf("the key of its creator, %s, has been revoked", r.Actor(rec.CreatedBy).Name), nil
	case !rec.SkipIfOpen:
		return "", nil
	}
	open, err := r.UnfinishedRecurrenceTask(rec.ID)
	if err != nil || open == 0 {
		return "", err
	}
	return fmt.Sprintf("task %d is unfinished", open), nil
}

func creatorRevoked(d *store.Directory, rec *store.Recurrence) bool {
	creator := d.Actor(rec.CreatedBy)
	return !rec.Protected && (creator.Removed || !creator.Active)
}
