package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/screen"
	"delta/tui/widget"
)

var memoryKind = recordKind{
	noun:          "memory",
	categoryTitle: "KIND",
	makesNotes:    true,
	events:        data.MemoryEvents,
	reads:         protocol.MemoriesReads,
	forget:        protocol.MemoriesForget,
}

func memoryRecords(memories []protocol.Memory) []record {
	var converted []record
	for _, m := range memories {
		converted = append(converted, record{
			id: m.ID, agent: m.AgentID, task: m.TaskID, taskNumber: m.TaskNumber,
			category: m.Kind, text: m.Text, untrusted: m.Untrusted, at: m.OccurredAt,
		})
	}
	return converted
}

// OfAgent lists one agent's memories.
func OfAgent(host screen.Host, agent protocol.Agent) screen.Section {
	return newMemories(host, &scope{agent: agent.ID, name: agent.Name})
}

func newMemories(host screen.Host, whose *scope) *records {
	m := newRecords(host, memoryKind, "Memories", "ranked as the agent would recall them")
	m.scope = whose
	m.fetch = func(agent protocol.ID, words string, limit int) data.Fetch[[]record] {
		if words == "" {
			return listMemories(protocol.MemoryFilter{Reading: protocol.Reading{AgentID: agent}}, limit)
		}
		if agent != "" {
			return recall([]protocol.ID{agent}, words)
		}
		var everyone []protocol.ID
		for _, active := range host.Session().Directory.ActiveAgents() {
			everyone = append(everyone, active.ID)
		}
		return recall(everyone, words)
	}
	return m
}

// OfTask lists the memories that a task wrote or read.
func OfTask(host screen.Host, task protocol.Task) screen.Section {
	m := newRecords(host, memoryKind, fmt.Sprintf("Memories that #%d wrote or read", task.Number), "")
	m.fetch = func(_ protocol.ID, _ string, limit int) data.Fetch[[]record] {
		return func(ctx context.Context, daemon protocol.Invoker) ([]record, error) {
			written, err := listMemories(protocol.MemoryFilter{WrittenBy: task.ID}, limit)(ctx, daemon)
			if err != nil {
				return nil, err
			}
			read, err := listMemories(protocol.MemoryFilter{ReadBy: task.ID}, limit)(ctx, daemon)
			if err != nil {
				return nil, err
			}
			return append(written, read...), nil
		}
	}
	return m
}

func listMemories(filter protocol.MemoryFilter, limit int) data.Fetch[[]record] {
	return data.Pages(limit, func(ctx context.Context, daemon protocol.Invoker, paging protocol.Paging) ([]record, error) {
		filter.Paging = paging
		found, err := protocol.MemoriesList.Call(ctx, daemon, filter)
		return memoryRecords(found), err
	})
}

// recall asks each agent's index, and keeps the best matches.
func recall(agents []protocol.ID, words string) data.Fetch[[]record] {
	const limit = widget.FirstPage - 1 // less than a page, so that the list asks for no more
	return func(ctx context.Context, daemon protocol.Invoker) ([]record, error) {
		var all []protocol.Memory
		for _, agent := range agents {
			query := protocol.Recall{Reading: protocol.Reading{AgentID: agent}, Query: words, Limit: limit}
			found, err := protocol.MemoriesRecall.Call(ctx, daemon, query)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
		slices.SortStableFunc(all, func(a, b protocol.Memory) int { return cmp.Compare(b.Score, a.Score) })
		return memoryRecords(all[:min(len(all), limit)]), nil
	}
}
