package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"delta/daemon/api"
	"delta/daemon/memory/rank"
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
		if stored == nil {
			return protocol.Memory{}, cmp.Or[error](err, protocol.Gone.Errorf("this text was remembered, and has been forgotten since"))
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
	known, err := tx.MemoryHolding(by.Number, in.Text)
	if err != nil {
		return receipt{}, err
	}
	if known != nil {
		emit(tx, by, protocol.MemoryRepeated, t.Number, known.Trace)
		return receipt{ID: known.ID, Repeated: true}, work.Touch(tx, by, t)
	}
	memory := store.Memory{Text: in.Text, Kind: cmp.Or(strings.TrimSpace(in.Kind), protocol.DefaultKind), OccurredAt: cmp.Or(in.OccurredAt, tx.Now)}
	if memory.Trace, err = newTrace(tx, by, t); err != nil {
		return receipt{}, err
	}
	emit(tx, by, protocol.MemoryWritten, t.Number, memory.Trace)
	if err := tx.AddMemory(&memory); err != nil {
		return receipt{}, err
	}
	return receipt{ID: memory.ID}, work.Touch(tx, by, t)
}

// mostRecallTerms bounds the work of one recall.
const mostRecallTerms = 32

func (m service) recall(ctx context.Context, call *api.Call, in protocol.Recall) ([]protocol.Memory, error) {
	look, err := store.Reading(ctx, m.db, func(r *store.Reader) (reading, error) { return startReading(r, call.By, in.Reading) })
	if err != nil {
		return nil, err
	}
	if look.agent == store.Nobody {
		return nil, protocol.Invalid.Errorf("agent_id is required; say whose memories to search")
	}
	hits, _, err := m.indexes.search(ctx, look.agent, rank.Query{
		Parts: []rank.Part{{Text: in.Query, Weight: 1, Most: mostRecallTerms}},
		Dates: in.Query, Kind: in.Kind, Now: m.db.Clock.Now().Time().In(m.Zone), Limit: cmp.Or(in.Limit, protocol.DefaultRecall),
	})
	if err != nil {
		return nil, err
	}
	return recorded(ctx, m.db, &look, func(r *store.Reader) ([]protocol.Memory, error) {
		found, err := look.memoriesOf(r, hits)
		return work.Each(found, func(m scored) protocol.Memory { return look.showScored(r.Directory, m) }), err
	})
}

type scored struct {
	store.Memory
	hit rank.Hit
}

// memoriesOf passes over a hit that has been forgotten since the search.
func (look *reading) memoriesOf(r *store.Reader, hits []rank.Hit) ([]scored, error) {
	numbers := work.Each(hits, func(h rank.Hit) int64 { return h.Number })
	found, err := r.MemoriesByNumber(look.agent, numbers)
	return work.Each(found, func(m store.Memory) scored { return scored{m, hits[slices.Index(numbers, m.Number)]} }), err
}

func (look *reading) showScored(d *store.Directory, m scored) protocol.Memory {
	memory := look.showMemory(d, m.Memory)
	memory.Score = m.hit.Score
	return memory
}

func (m service) list(ctx context.Context, call *api.Call, in protocol.MemoryFilter) ([]protocol.Memory, error) {
	var look reading
	return recorded(ctx, m.db, &look, func(r *store.Reader) (_ []protocol.Memory, err error) {
		if look, err = startReading(r, call.By, in.Reading); err != nil {
			return nil, err
		}
		q := store.MemoryQuery{Agent: look.agent, Kind: in.Kind, Limit: in.Size(), Offset: in.Offset}
		if q.WrittenBy, err = taskFilter(r, in.WrittenBy); err != nil {
			return nil, err
		}
		if q.ReadBy, err = taskFilter(r, in.ReadBy); err != nil {
			return nil, err
		}
		found, err := r.Memories(q)
		return work.Each(found, func(stored store.Memory) protocol.Memory { return look.showMemory(r.Directory, stored) }), err
	})
}

func findMemory(r *store.Reader, by *store.Actor, id protocol.ID) (*store.Memory, error) {
	memory, err := r.Memory(id)
	if err == nil && (memory == nil || !reaches(by, memory.Trace)) {
		return nil, protocol.NotFound.Errorf("there is no memory %.40q that you may read", id)
	}
	return memory, err
}

func memoryReads(r *store.Reader, by *store.Actor, in protocol.ReadFilter) ([]protocol.Read, error) {
	memory, err := findMemory(r, by, in.ID)
	if err != nil {
		return nil, err
	}
	return r.Reads(store.MemoryReads, memory.Number, in)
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
	memory, err := findMemory(&tx.Reader, by, id)
	if err != nil {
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
