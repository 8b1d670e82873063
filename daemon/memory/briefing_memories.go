package memory

import (
	"context"
	"slices"
	"strings"
	"time"

	"delta/daemon/memory/page"
	"delta/daemon/memory/rank"
	"delta/protocol"
	"delta/store"
)

const (
	briefedMemories = 10
	// More are weighed than shown, since ties between tasks move some up, and near-duplicates drop out.
	weighedMemories = 40
)

func (b *briefer) findMemories(ctx context.Context, all *indexes) (relevance, error) {
	if b.agent == store.Nobody { // an operator previews a task that has no agent
		return relevance{}, nil
	}
	return all.relevant(ctx, b.agent, b.focus(), time.Duration(b.in.WaitMS)*time.Millisecond)
}

func (b *briefer) focus() rank.Focus {
	f := rank.Focus{
		Message: b.in.Query, Task: b.task.Number, Project: b.task.Project, Now: b.Now.Time().In(b.zone),
		Least: rank.Relevant, Limit: weighedMemories,
	}
	if f.Message == "" && len(b.comments) > 0 {
		f.Message = b.comments[len(b.comments)-1].Content
	}
	if !b.task.Conversation {
		f.Title = b.task.Content
		f.Body = protocol.Shorten(b.task.Description, protocol.MaxQuery) + "\n" + b.task.HandoffNote
		f.Least = rank.Relevant / tieWeight
	}
	return f
}

func (b *briefer) addMemories(r *store.Reader, found relevance) error {
	weighed, err := b.memoriesOf(r, found.hits)
	if err != nil {
		return err
	}
	if b.agent != store.Nobody && !b.task.Conversation {
		weighed, err = b.favourTied(r, weighed)
		if err != nil {
			return err
		}
	}
	weighed = slices.DeleteFunc(weighed, func(m scored) bool { return m.hit.Score < rank.Relevant })
	relevant := len(weighed) + found.more
	weighed = slices.DeleteFunc(weighed, func(m scored) bool { return len(m.Text) > b.in.MaxBytes })
	slices.SortFunc(weighed, func(x, y scored) int { return x.hit.Compare(y.hit) })
	focus := b.focus()
	chosen, duplicates := chooseBeliefs(weighed, focus.Title+"\n"+focus.Body+"\n"+focus.Message, briefedMemories)

	s := b.section(page.Section{Heading: "Your memories, most relevant first", One: "memory", Many: "memories", Percent: 25})
	if !b.isUpdate {
		s.More = relevant - duplicates - len(chosen)
	}
	if found.partial {
		s.Entries = append(s.Entries, page.Entry{Text: "Some of your older memories are still being loaded, and were not searched."})
	}
	for _, m := range chosen {
		if slices.Contains(b.Seen.Memories, m.ID) {
			continue
		}
		s.Entries = append(s.Entries, page.Entry{Text: b.wireMemory(r.Directory, m.Memory).Line(b.Now), OnShown: func() {
			b.Memories = append(b.Memories, b.showScored(r.Directory, m))
			b.Seen.Memories = append(b.Seen.Memories, m.ID)
		}})
	}
	return nil
}

func (b *briefer) addCommits(r *store.Reader, limit int) error {
	// A run's summary may fill a page, and nobody chose it for this task.
	const longestSummary = 200
	if b.isUpdate || b.agent == store.Nobody {
		return nil
	}
	latest, err := r.Commits(store.CommitQuery{Agent: b.agent, Limit: limit})
	if err != nil {
		return err
	}
	s := b.section(page.Section{Heading: "Your recent commits, newest first", One: "commit", Many: "commits", Percent: 15})
	for _, c := range latest {
		brief := b.wireCommit(r.Directory, c)
		if c.Workflow == runWorkflow {
			brief.Notes = protocol.Text(protocol.Shorten(strings.Join(strings.Fields(c.Notes), " "), longestSummary))
		}
		s.Entries = append(s.Entries, page.Entry{Text: brief.Line(b.Now), OnShown: func() {
			b.Commits = append(b.Commits, b.showCommit(r.Directory, c))
		}})
	}
	return nil
}
