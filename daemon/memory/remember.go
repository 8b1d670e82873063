package memory

import (
	"cmp"
	"context"
	"strings"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// receipt is all that is kept of a write for its retry, so that no text outlives its memory.
type receipt struct {
	ID       protocol.ID `json:"id"`
	Repeated bool        `json:"repeated,omitzero"`
}

func (m service) remember(ctx context.Context, call *api.Call, in protocol.NewMemory) (protocol.Memory, error) {
	done, err := api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (receipt, error) { return addMemory(tx, by, in) })
	if err != nil {
		return protocol.Memory{}, err
	}
	return store.Reading(ctx, m.db, func(r *store.Reader) (protocol.Memory, error) {
		stored, err := r.Memory(done.ID)
		if err != nil {
			return protocol.Memory{}, err
		}
		if stored == nil || stored.Forgotten {
			return protocol.Memory{}, protocol.Gone.Errorf("this text was remembered, and has been forgotten since")
		}
		memory := r.WireMemory(*stored)
		memory.Repeated = done.Repeated
		return memory, nil
	})
}

func addMemory(tx *store.Tx, by *store.Actor, in protocol.NewMemory) (receipt, error) {
	t, err := writingTask(&tx.Reader, by, in.TaskID, in.Generation)
	if err != nil {
		return receipt{}, err
	}
	trace, err := newTrace(tx, by, t)
	if err != nil {
		return receipt{}, err
	}
	var outdated *store.Memory
	if in.Replaces != "" {
		outdated, err = replaceable(&tx.Reader, by, in.Replaces, trace.Untrusted)
		if err != nil {
			return receipt{}, err
		}
	}
	said := store.Memory{
		Trace: trace, Text: in.Text, Kind: cmp.Or(strings.TrimSpace(in.Kind), protocol.DefaultKind), OccurredAt: cmp.Or(in.OccurredAt, tx.Now),
	}
	done, err := keep(tx, by, &said)
	if err != nil {
		return receipt{}, err
	}
	if outdated != nil && outdated.ID != done.ID {
		emit(tx, by, protocol.MemoryReplaced, t.Number, outdated.Trace)
		if err := tx.ReplaceMemory(outdated, done.ID); err != nil {
			return receipt{}, err
		}
	}
	return done, work.Touch(tx, by, t)
}

// keep stores what was said, or makes current the memory that already says it.
func keep(tx *store.Tx, by *store.Actor, said *store.Memory) (receipt, error) {
	known, err := tx.MemoryHolding(by.Number, said.Text)
	if err != nil {
		return receipt{}, err
	}
	if known == nil {
		emit(tx, by, protocol.MemoryWritten, said.Task, said.Trace)
		return receipt{ID: said.ID}, tx.AddMemory(said)
	}
	emit(tx, by, protocol.MemoryRepeated, said.Task, known.Trace)
	done := receipt{ID: known.ID, Repeated: true}
	if said.Untrusted && !known.Untrusted {
		return done, nil // outside text must not bring back a belief that passes for trusted
	}
	known.OccurredAt = max(known.OccurredAt, said.OccurredAt)
	if said.Project != "" && said.Project != known.Project {
		known.Project = "" // what holds in two projects is no one project's habit
	}
	return done, tx.RestateMemory(known)
}

func replaceable(r *store.Reader, by *store.Actor, id protocol.ID, tainted bool) (*store.Memory, error) {
	memory, err := findKept(r, by, id)
	if err != nil {
		return nil, err
	}
	if memory.ReplacedBy != "" {
		return nil, protocol.Conflict.Errorf("memory %s has already been replaced by %s; replace that one", id, memory.ReplacedBy)
	}
	return memory, checkDiscard(by, memory, tainted)
}

// checkDiscard says whether the caller may replace or forget a memory that it reaches.
func checkDiscard(by *store.Actor, memory *store.Memory, tainted bool) error {
	switch {
	case by.IsPerson():
		return nil
	case memory.Reviewer != store.Nobody:
		return protocol.Forbidden.Errorf("memory %s holds a reviewer's words, so only an operator can remove it", memory.ID)
	case tainted && !memory.Untrusted:
		return protocol.Forbidden.Errorf("you are working on text from outside, so you may not replace or forget the trusted memory %s", memory.ID)
	}
	return nil
}

func (m service) forget(ctx context.Context, call *api.Call, in protocol.ByID) (protocol.OK, error) {
	agent, err := api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (store.ActorNumber, error) { return forgetMemory(tx, by, in.ID) })
	if err != nil {
		return protocol.OK{}, err
	}
	return protocol.Done, m.finishForgetting(ctx, agent)
}

// forgetMemory returns the agent whose memory it was.
func forgetMemory(tx *store.Tx, by *store.Actor, id protocol.ID) (store.ActorNumber, error) {
	memory, err := findKept(&tx.Reader, by, id)
	if err != nil {
		return 0, err
	}
	source, err := work.Taint(tx, by, nil)
	if err != nil {
		return 0, err
	}
	if err := checkDiscard(by, memory, source != ""); err != nil {
		return 0, err
	}
	emit(tx, by, protocol.MemoryForgotten, memory.Task, memory.Trace)
	return memory.Agent, tx.ForgetMemory(memory)
}

// finishForgetting clears a forgotten text from the database's files and from the agent's index.
func (m service) finishForgetting(ctx context.Context, agent store.ActorNumber) error {
	scrubErr := m.scrub(ctx)
	refreshErr := m.indexes.refresh(ctx, agent)
	return cmp.Or(scrubErr, refreshErr)
}
