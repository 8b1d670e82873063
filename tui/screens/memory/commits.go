package memory

import (
	"context"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/screen"
)

var commitKind = recordKind{
	noun:          "commit",
	categoryTitle: "WORKFLOW",
	events:        data.CommitEvents,
	reads:         protocol.CommitsReads,
	forget:        protocol.CommitsForget,
}

func newCommits(host screen.Host, whose *scope) *records {
	m := newRecords(host, commitKind, "Commits", "every word must occur")
	m.scope = whose
	m.fetch = searchCommits
	return m
}

func searchCommits(agent protocol.ID, words string, limit int) data.Fetch[[]record] {
	return data.Pages(limit, func(ctx context.Context, daemon protocol.Invoker, paging protocol.Paging) ([]record, error) {
		filter := protocol.CommitFilter{Reading: protocol.Reading{AgentID: agent}, Query: words, Paging: paging}
		commits, err := protocol.CommitsSearch.Call(ctx, daemon, filter)
		if err != nil {
			return nil, err
		}
		var found []record
		for _, commit := range commits {
			found = append(found, commitRecord(commit))
		}
		return found, nil
	})
}

func commitRecord(c protocol.Commit) record {
	r := record{
		id: c.ID, agent: c.AgentID, task: c.TaskID, taskNumber: c.TaskNumber,
		category: string(c.Workflow), text: string(c.Notes), checkpoint: string(c.Checkpoint), untrusted: c.Untrusted, at: c.CreatedAt,
	}
	if r.text == "" || r.text == r.checkpoint {
		r.text = r.checkpoint
		r.checkpoint = ""
	}
	return r
}
