package mcp

import (
	"context"
	"fmt"
	"slices"
	"time"

	"delta/protocol"
)

type remembering struct {
	Text     string      `json:"text" jsonschema:"complete in itself"`
	Kind     string      `json:"kind,omitzero"`
	Replaces protocol.ID `json:"replaces,omitzero" jsonschema:"an outdated memory's id"`
	onTask
}

func (s *server) remember(ctx context.Context, in remembering) (string, error) {
	task, err := s.writingTask(ctx, in.ref())
	if err != nil {
		return "", err
	}
	memory, err := protocol.MemoriesCreate.Call(ctx, s.Daemon, protocol.NewMemory{TaskID: task, Text: in.Text, Kind: in.Kind, Replaces: in.Replaces})
	if err != nil {
		return "", err
	}
	answer := "Remembered."
	if memory.Repeated {
		answer = "You already remember this."
	}
	if in.Replaces != "" && in.Replaces != memory.ID {
		answer += " It replaces " + string(in.Replaces) + "."
	}
	return answer + s.nearest(ctx, task, memory), nil
}

// nearest lists the memories that a new one may outdate. It is stored by now, so a failure here is not the tool's.
func (s *server) nearest(ctx context.Context, task protocol.ID, memory protocol.Memory) string {
	const most, longest = 3, 300
	found, err := protocol.MemoriesRecall.Call(ctx, s.Daemon, protocol.Recall{
		Reading: protocol.Reading{TaskID: task}, Query: protocol.Shorten(memory.Text, protocol.MaxQuery), Limit: most + 1, Similar: true,
	})
	found = slices.DeleteFunc(found, func(m protocol.Memory) bool { return m.ID == memory.ID })
	if err != nil || len(found) == 0 {
		return ""
	}
	return " If it outdates one of these, call again with replaces:\n" + bulletList(found, "", func(m protocol.Memory) string {
		m.Text = protocol.Shorten(m.Text, longest)
		return s.memoryLine(m)
	})
}

func (s *server) memoryLine(m protocol.Memory) string { return string(m.ID) + " " + m.Line(s.now()) }

type forgetting struct {
	ID protocol.ID `json:"id"`
}

func (s *server) forget(ctx context.Context, in forgetting) (string, error) {
	if err := s.refuseLaundering(ctx, ""); err != nil {
		return "", err
	}
	_, err := protocol.MemoriesForget.Call(ctx, s.Daemon, protocol.ByID{ID: in.ID})
	return said(err, "Forgotten.")
}

func (s *server) now() protocol.Time {
	if s.Clock != nil {
		return s.Clock.Now()
	}
	return protocol.At(time.Now())
}

type recalling struct {
	Query string `json:"query"`
	Limit int    `json:"limit,omitzero"`
	onTask
}

func (s *server) recall(ctx context.Context, in recalling) (string, error) {
	task, err := s.attribution(ctx, in.ref())
	if err != nil {
		return "", err
	}
	memories, err := protocol.MemoriesRecall.Call(ctx, s.Daemon, protocol.Recall{Reading: protocol.Reading{TaskID: task}, Query: in.Query, Limit: in.Limit})
	return said(err, "%s", bulletList(memories, "No memory matches.", func(m protocol.Memory) string {
		m.Text = share(m.Text, len(memories))
		return s.memoryLine(m)
	}))
}

type committing struct {
	Notes      string `json:"notes"`
	Workflow   string `json:"workflow,omitzero" jsonschema:"kind of work"`
	Checkpoint string `json:"checkpoint,omitzero"`
	onTask
}

func (s *server) commit(ctx context.Context, in committing) (string, error) {
	task, err := s.writingTask(ctx, in.ref())
	if err != nil {
		return "", err
	}
	commit, err := protocol.CommitsCreate.Call(ctx, s.Daemon, protocol.NewCommit{TaskID: task, Workflow: in.Workflow, Checkpoint: in.Checkpoint, Notes: in.Notes})
	return said(err, "Recorded under task %d.", commit.TaskNumber)
}

type commitSearch struct {
	Query    string        `json:"query,omitzero"`
	Workflow string        `json:"workflow,omitzero"`
	Since    protocol.Time `json:"since,omitzero"`
	Until    protocol.Time `json:"until,omitzero"`
	Offset   int           `json:"offset,omitzero"`
	onTask
}

func (s *server) searchCommits(ctx context.Context, in commitSearch) (string, error) {
	task, err := s.attribution(ctx, in.ref())
	if err != nil {
		return "", err
	}
	commits, err := protocol.CommitsSearch.Call(ctx, s.Daemon, protocol.CommitFilter{
		Reading: protocol.Reading{TaskID: task}, Paging: protocol.Paging{Limit: pageSize, Offset: in.Offset},
		Query: in.Query, Workflow: in.Workflow, Since: in.Since, Until: in.Until,
	})
	text := bulletList(commits, "No commit matches.", func(c protocol.Commit) string {
		c.Notes = protocol.Text(share(string(c.Notes), len(commits)))
		return fmt.Sprintf("Task %d: %s", c.TaskNumber, c.Line(s.now()))
	})
	// Asking for one more would record a read of a commit that the model never saw.
	if len(commits) == pageSize {
		text += fmt.Sprintf("\nMore may remain; call again with offset %d.", in.Offset+pageSize)
	}
	return said(err, "%s", text)
}
