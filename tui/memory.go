package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"delta/protocol"
	"delta/tui/look"
)

// memoryScope is the agent whose memory is shown, or every agent. The sections of the Memory screen share one.
type memoryScope struct {
	agent protocol.ID
	name  string
}

func memorySections(sh *shell) []section {
	scope := &memoryScope{}
	return []section{newMemories(sh, scope), newCommits(sh, scope), newBriefings(sh, scope)}
}

func (s *memoryScope) label() look.Line {
	return pick(s.agent == "", look.Muted.Text("all agents"), look.Code.Text(s.name))
}

func (s *memoryScope) chooser(sh *shell) action {
	return goes("a", "choose an agent", func() {
		sh.chooseAgent("Whose memory", "all agents", func(id protocol.ID, name string) { s.agent, s.name = id, name })
	})
}

// keepsake is a memory or a commit. The two are listed, traced and forgotten alike.
type keepsake struct {
	id, agent, task protocol.ID
	taskNumber      int64
	kind, text      string
	checkpoint      string
	untrusted       bool
	at              protocol.Time
}

func ofMemory(m protocol.Memory) keepsake {
	return keepsake{m.ID, m.AgentID, m.TaskID, m.TaskNumber, m.Kind, m.Text, "", m.Untrusted, m.OccurredAt}
}

func ofCommit(c protocol.Commit) keepsake {
	text := cmp.Or(c.Notes, c.Checkpoint)
	return keepsake{c.ID, c.AgentID, c.TaskID, c.TaskNumber, string(c.Workflow), string(text), string(pick(text == c.Checkpoint, "", c.Checkpoint)), c.Untrusted, c.CreatedAt}
}

func (k keepsake) voice() look.Voice { return look.VoiceOf(k.untrusted, false) }

type keepsakes struct {
	*shell
	listOf[keepsake]
	scope  *memoryScope
	noun   string
	fetch  func(agent protocol.ID, words string, limit int) fetcher[[]keepsake]
	reads  protocol.Op[protocol.ReadFilter, []protocol.Read]
	forget protocol.Op[protocol.ByID, protocol.OK]

	readers query[[]protocol.Read]
	writer  query[protocol.TaskDetail]
}

func (k *keepsakes) titled(name, kindTitle string) *keepsakes {
	k.init(name, []look.Column{
		{Title: "AGENT", Width: 5, Grows: true}, {Title: kindTitle, Width: len(kindTitle), Grows: true, From: 56}, {Title: strings.ToUpper(k.noun)}, {Title: "AGE", Width: 3, Right: true},
	}, func(item keepsake) string { return string(item.id) }, func(item keepsake) []look.Line {
		return []look.Line{k.named(item.agent), look.Muted.Cell(item.kind), item.voice().Cell(item.text), k.age(item.at)}
	}, func(item keepsake) string { return item.text })
	return k
}

func newMemories(sh *shell, scope *memoryScope) *keepsakes {
	k := (&keepsakes{shell: sh, scope: scope, noun: "memory", reads: protocol.MemoriesReads, forget: protocol.MemoriesForget}).titled("Memories", "KIND")
	k.searches = "ranked as the agent would recall them"
	k.fetch = func(agent protocol.ID, words string, limit int) fetcher[[]keepsake] {
		if words != "" {
			everyone := each(sh.activeAgents(), func(a protocol.Agent) protocol.ID { return a.ID })
			return recall(sh.options.Client, pick(agent == "", everyone, []protocol.ID{agent}), words)
		}
		return listMemories(sh, protocol.MemoryFilter{Reading: protocol.Reading{AgentID: agent}}, limit)
	}
	return k
}

func newMemoriesOfTask(sh *shell, t protocol.Task) *keepsakes {
	k := newMemories(sh, nil)
	k.name, k.searches = fmt.Sprintf("Memories that #%d wrote or read", t.Number), ""
	k.fetch = func(_ protocol.ID, _ string, limit int) fetcher[[]keepsake] {
		return func(ctx context.Context) ([]keepsake, error) {
			written, err := listMemories(sh, protocol.MemoryFilter{WrittenBy: t.ID}, limit)(ctx)
			seen, readErr := listMemories(sh, protocol.MemoryFilter{ReadBy: t.ID}, limit)(ctx)
			return append(written, seen...), cmp.Or(err, readErr)
		}
	}
	return k
}

func listMemories(daemon protocol.Invoker, filter protocol.MemoryFilter, limit int) fetcher[[]keepsake] {
	return pages(limit, func(ctx context.Context, paging protocol.Paging) ([]keepsake, error) {
		filter.Paging = paging
		found, err := protocol.MemoriesList.Call(ctx, daemon, filter)
		return each(found, ofMemory), err
	})
}

// recall asks each agent's index. For a person it records no read, so a read-only console may call it too.
func recall(daemon protocol.Invoker, agents []protocol.ID, words string) fetcher[[]keepsake] {
	return func(ctx context.Context) ([]keepsake, error) {
		var all []protocol.Memory
		for _, agent := range agents {
			found, err := protocol.MemoriesRecall.Call(ctx, daemon, protocol.Recall{Reading: protocol.Reading{AgentID: agent}, Query: words, Limit: firstPage - 1})
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
		slices.SortStableFunc(all, func(a, b protocol.Memory) int { return cmp.Compare(b.Score, a.Score) })
		return each(all[:min(len(all), firstPage-1)], ofMemory), nil
	}
}

func newCommits(sh *shell, scope *memoryScope) *keepsakes {
	k := (&keepsakes{shell: sh, scope: scope, noun: "commit", reads: protocol.CommitsReads, forget: protocol.CommitsForget}).titled("Commits", "WORKFLOW")
	k.searches = "every word must occur"
	k.fetch = func(agent protocol.ID, words string, limit int) fetcher[[]keepsake] {
		return pages(limit, func(ctx context.Context, paging protocol.Paging) ([]keepsake, error) {
			found, err := protocol.CommitsSearch.Call(ctx, sh, protocol.CommitFilter{Reading: protocol.Reading{AgentID: agent}, Query: words, Paging: paging})
			return each(found, ofCommit), err
		})
	}
	return k
}

func (k *keepsakes) load() {
	sh := k.shell
	var agent protocol.ID
	if k.scope != nil {
		agent, k.note = k.scope.agent, k.scope.label()
	}
	k.wantPages(sh, string(agent), func(e *protocol.Event) urgency {
		return soon.when(e.Type.Subject() == k.noun && (k.scope == nil || !isRead(e.Type)))
	}, func(limit int) fetcher[[]keepsake] { return k.fetch(agent, strings.TrimSpace(k.filter), limit) })
	if item, ok := k.selected(); ok && !k.gone {
		k.readers.want(sh, string(item.id), about(k.noun), read(sh, k.reads, protocol.ReadFilter{ID: item.id, PerTask: true, Paging: logPage}))
		k.writer.want(sh, string(item.task), about(), read(sh, protocol.TasksGet, protocol.ByID{ID: item.task}))
	}
}

func (k *keepsakes) preview(p *look.Page) look.Line {
	item := k.current()
	p.Quote(item.voice(), look.Dotted(k.named(item.agent), look.Muted.Text(item.kind), k.ago(item.at)), item.text)
	p.Gap()
	p.Field("Checkpoint", item.voice().Whole(item.checkpoint))
	p.Heading("Written by", "")
	if k.writer.loaded {
		p.Row(summaryLine(summaryOf(k.writer.value.Task)))
	} else {
		p.Row(number(item.taskNumber))
	}
	drawLog(k.shell, p, "Read by", k.readers, func(r protocol.Read) (protocol.Time, look.Line) {
		return r.At, look.Dotted(look.Plain.Textf("task #%d", r.TaskNumber), pick(r.Count < 2, "", look.Muted.Text(count(r.Count, "time"))))
	})
	return look.Title.Text(capital(k.noun))
}

func (k *keepsakes) empty(p *look.Page) {
	advise("There is no "+k.noun+" here yet.", look.Muted.Text("Agents write them with the tools remember and commit. Connect one with ")+look.Code.Text("deltad connect claude"))(p)
}

func (k *keepsakes) actions() []action {
	item, targets := k.current(), k.targets()
	what := pick(len(targets) == 1, "the "+k.noun, fmt.Sprintf("these %d", len(targets)))
	return []action{
		opens("enter", "the task that wrote it", func() { k.visitTask(item.task, item.taskNumber) }).or("o"),
		k.scope.chooser(k.shell).when(k.scope != nil),
		alters("D", "forget", func() {
			k.confirm("Forget "+what, func(p *look.Page) {
				for _, target := range targets {
					p.Row(k.named(target.agent) + " " + target.voice().Cell(target.text))
				}
				p.Gap()
				p.Text(look.Muted, "The text is erased, and no briefing holds it again.")
			}, writeEach(k.shell, k.forget, targets, func(target keepsake) protocol.ByID { return protocol.ByID{ID: target.id} }, "Forgot "+what))
		}).inBulk(),
	}
}
