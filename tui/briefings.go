package tui

import (
	"github.com/dustin/go-humanize"

	"delta/protocol"
	"delta/tui/look"
)

// briefings shows, to the letter, what each holder would be told now, or what one agent would be told about any task.
type briefings struct {
	*taskList
	scope    *memoryScope
	briefing query[protocol.Briefing]
}

func newBriefings(sh *shell, scope *memoryScope) *briefings {
	advice := advise("No agent holds a task.", look.Hint("a", "chooses an agent, to see its briefing on any task that is still to do."))
	return &briefings{taskList: newTaskList(sh, "Briefings", protocol.TaskFilter{}, advice), scope: scope}
}

func (b *briefings) load() {
	b.base = protocol.TaskFilter{Completed: new(false), Status: pick(b.scope.agent == "", protocol.Claimed, "")}
	b.note = b.scope.label()
	b.taskList.load()
	if id := b.current().ID; id != "" {
		b.briefing.want(b.shell, string(id+b.scope.agent), func(e *protocol.Event) urgency {
			return max(eventually.when(e.TaskID == id && e.Seq != 0), paced(eventually, "memory", "commit")(e))
		}, read(b.options.Client, protocol.TasksBriefing, protocol.BriefingRequest{ID: id, AgentID: b.scope.agent})) // it records nothing for a person
	}
}

func (b *briefings) preview(p *look.Page) look.Line {
	t, briefing := b.current(), b.briefing.value
	title := look.Title.Text("Briefing ") + number(t.Number)
	if drawFailure(p, b.briefing.err); !b.briefing.loaded {
		return title
	}
	p.Behind(look.VoiceOf(t.Untrusted(), false), func(inner *look.Page) { inner.Text(look.Plain, briefing.Text) })
	return look.Dotted(title, look.Muted.Text(humanize.Bytes(uint64(len(briefing.Text)))), pick(briefing.LeftOut == 0, "", look.Warn.Textf("%d left out", briefing.LeftOut)))
}

func (b *briefings) actions() []action {
	t := b.current()
	return []action{
		b.openTask(t.ID, t.Number).or("enter"),
		b.scope.chooser(b.shell),
		opens("Y", "copy the briefing", func() { b.copy(b.briefing.value.Text) }).when(b.briefing.loaded),
	}
}
