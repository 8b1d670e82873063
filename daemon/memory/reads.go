package memory

import (
	"context"
	"slices"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

func (look *reading) isElsewhere(trace store.Trace, c protocol.Circumstances) bool {
	return look.task != nil && c.ProjectName != "" && trace.Project != look.task.Project
}

func (look *reading) wireMemory(d *store.Directory, m store.Memory) protocol.Memory {
	wire := d.WireMemory(m)
	wire.Elsewhere = look.isElsewhere(m.Trace, wire.Circumstances)
	return wire
}

func (look *reading) wireCommit(d *store.Directory, c store.Commit) protocol.Commit {
	wire := d.WireCommit(c)
	wire.Elsewhere = look.isElsewhere(c.Trace, wire.Circumstances)
	return wire
}

func (look *reading) showMemory(d *store.Directory, m store.Memory) protocol.Memory {
	look.memories = append(look.memories, m.Trace)
	return look.wireMemory(d, m)
}

func (look *reading) showCommit(d *store.Directory, c store.Commit) protocol.Commit {
	look.commits = append(look.commits, c.Trace)
	return look.wireCommit(d, c)
}

// recorded runs a read, and answers only once what it showed to an agent is on record. It keeps no reply for a retry:
// a repeat reads again, so no text lingers and no read goes unnoted.
func recorded[Out any](ctx context.Context, db *store.DB, look *reading, read func(*store.Reader) (Out, error)) (Out, error) {
	out, err := store.Reading(ctx, db, read)
	if err != nil || look.by.IsPerson() {
		return out, err
	}
	if len(look.memories)+len(look.commits) == 0 && !look.task.HeldBy(look.by.Number) {
		return out, nil
	}
	return out, db.Write(ctx, func(tx *store.Tx) error {
		t, err := tx.Task(look.task.Number)
		if err != nil {
			return err
		}
		if err := look.record(tx, store.MemoryReads, protocol.MemoryRead, look.memories); err != nil {
			return err
		}
		if err := look.record(tx, store.CommitReads, protocol.CommitRead, look.commits); err != nil {
			return err
		}
		return work.Touch(tx, look.by, t)
	})
}

// record notes what the task had not been shown before.
func (look *reading) record(tx *store.Tx, log store.ReadLog, kind protocol.EventType, shown []store.Trace) error {
	if len(shown) == 0 {
		return nil
	}
	known, err := tx.ReadBy(log, look.agent, look.task.Number)
	if err != nil {
		return err
	}
	fresh := slices.DeleteFunc(slices.Clone(shown), func(t store.Trace) bool { return slices.Contains(known, t.Number) })
	if len(fresh) == 0 {
		return nil
	}
	if !look.quiet {
		emit(tx, look.by, kind, look.task.Number, fresh...)
	}
	return tx.AddReads(log, look.agent, look.task.Number, work.Each(fresh, func(t store.Trace) int64 { return t.Number }))
}
