package memory

import (
	"cmp"
	"context"
	"slices"

	"delta/daemon/api"
	"delta/daemon/memory/rank"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

func (m service) recall(ctx context.Context, call *api.Call, in protocol.Recall) ([]protocol.Memory, error) {
	look, err := store.Reading(ctx, m.db, func(r *store.Reader) (reading, error) { return startReading(r, call.By, in.Reading) })
	if err != nil {
		return nil, err
	}
	if look.agent == store.Nobody {
		return nil, protocol.Invalid.Errorf("agent_id is required; say whose memories to search")
	}
	x, err := m.indexes.current(ctx, look.agent)
	if err != nil {
		return nil, err
	}
	query := rank.Query{Text: in.Query, Kind: in.Kind, Now: m.db.Clock.Now().Time().In(m.Zone), Limit: cmp.Or(in.Limit, protocol.DefaultRecall)}
	if look.task != nil {
		query.Project = look.task.Project
	}
	hits, err := x.search(query)
	if err != nil {
		return nil, err
	}
	return recorded(ctx, m.db, &look, func(r *store.Reader) ([]protocol.Memory, error) {
		found, err := look.memoriesOf(r, hits)
		if in.Similar {
			found = similarTo(in.Query, found)
		}
		return work.Each(found, func(m scored) protocol.Memory { return look.showScored(r.Directory, m) }), err
	})
}

type scored struct {
	store.Memory
	hit rank.Hit
}

// memoriesOf passes over a hit that has been replaced or forgotten since the search.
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
		look, err = startReading(r, call.By, in.Reading)
		if err != nil {
			return nil, err
		}
		q := store.MemoryQuery{Agent: look.agent, Kind: in.Kind, Limit: in.Size(), Offset: in.Offset}
		q.WrittenBy, err = taskFilter(r, in.WrittenBy)
		if err != nil {
			return nil, err
		}
		q.ReadBy, err = taskFilter(r, in.ReadBy)
		if err != nil {
			return nil, err
		}
		found, err := r.Memories(q)
		return work.Each(found, func(stored store.Memory) protocol.Memory { return look.showMemory(r.Directory, stored) }), err
	})
}

func noMemory(id protocol.ID) error {
	return protocol.NotFound.Errorf("there is no memory %.40q that you may read", id)
}

// findMemory also finds what is left of a forgotten one.
func findMemory(r *store.Reader, by *store.Actor, id protocol.ID) (*store.Memory, error) {
	memory, err := r.Memory(id)
	if err != nil {
		return nil, err
	}
	if memory == nil || !reaches(by, memory.Trace) {
		return nil, noMemory(id)
	}
	return memory, nil
}

func findKept(r *store.Reader, by *store.Actor, id protocol.ID) (*store.Memory, error) {
	memory, err := findMemory(r, by, id)
	if err != nil {
		return nil, err
	}
	if memory.Forgotten {
		return nil, noMemory(id)
	}
	return memory, nil
}

func memoryReads(r *store.Reader, by *store.Actor, in protocol.ReadFilter) ([]protocol.Read, error) {
	memory, err := findMemory(r, by, in.ID)
	if err != nil {
		return nil, err
	}
	return r.Reads(store.MemoryReads, memory.Trace, in)
}
