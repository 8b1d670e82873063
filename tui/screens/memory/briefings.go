package memory

import (
	"github.com/dustin/go-humanize"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/taskview"
	"delta/tui/widget"
)

// briefings shows, to the letter, what each holder would be told now, or what one agent would be told about any task.
type briefings struct {
	*taskview.List
	host     screen.Host
	scope    *scope
	briefing data.Query[protocol.Briefing]
}

func newBriefings(host screen.Host, whose *scope) *briefings {
	advice := func(p *look.Page) {
		p.Advice("No agent holds a task.", look.Hint("a", "chooses an agent, to see its briefing on any task that is still to do."))
	}
	list := taskview.NewList(host, "Briefings", protocol.TaskFilter{Completed: new(false)}, advice)
	return &briefings{List: list, host: host, scope: whose}
}

func (m *briefings) Load() {
	m.Scope.Status = ""
	if m.scope.agent == "" {
		m.Scope.Status = protocol.Claimed
	}
	m.Note = m.scope.label()
	m.List.Load()

	task, ok := m.Selected()
	if !ok {
		return
	}
	request := data.Read(protocol.TasksBriefing, protocol.BriefingRequest{ID: task.ID, AgentID: m.scope.agent})
	m.briefing.Watch(m.host.Session(), request, func(event *protocol.Event) data.Urgency {
		changesTask := event.TaskID == task.ID && event.Seq != 0
		return data.Lowest.If(changesTask || data.IsAbout(event, data.MemoryEvents, data.CommitEvents))
	})
}

func (m *briefings) Preview(p *look.Page) look.Line {
	task := m.Current()
	title := look.Title.Text("Briefing ") + render.Number(task.Number)
	p.Failure(m.briefing.Err)
	if !m.briefing.Loaded {
		return title
	}
	briefing := m.briefing.Value
	p.Behind(render.TaskVoice(&task), func(inner *look.Page) { inner.Text(look.Plain, briefing.Text) })
	size := humanize.Bytes(uint64(len(briefing.Text)))
	return look.Dotted(title, look.Muted.Text(size), look.Warn.Textf("%d left out", briefing.LeftOut).If(briefing.LeftOut > 0))
}

func (m *briefings) Actions() []widget.Action {
	task := m.Current()
	return []widget.Action{
		taskview.OpenAction(m.host, task.ID, task.Number).Or("enter"),
		m.scope.chooseAction(m.host),
		widget.RowKey("Y", "copy the briefing", func() { m.host.Copy(m.briefing.Value.Text) }).If(m.briefing.Loaded),
	}
}
