// Package activity is the screen of the history and the charts.
package activity

import (
	"context"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/taskview"
	"delta/tui/widget"
)

// model shows the history, newest first. It follows the top until the person pauses it or moves.
type model struct {
	*widget.List[protocol.Event]
	host     screen.Host
	session  *data.Session
	answers  data.Query[[]protocol.Decision]
	pausedAt int64 // the last event shown; zero while following
}

// New returns the screen.
func New(host screen.Host) *screen.Screen {
	list := widget.NewList(widget.ListConfig[protocol.Event]{
		Name: "Events",
		Columns: []look.Column{
			{Title: "TIME", Width: 8},
			{Title: "WHO", Width: 6, Grows: true},
			{Title: "TASK", Width: 4, Right: true, Grows: true},
			{Title: "EVENT"},
		},
		ID: func(e protocol.Event) string { return strconv.FormatInt(e.Seq, 10) },
		Cells: func(e protocol.Event) []look.Line {
			clock := e.At.Time().Local().Format(time.TimeOnly)
			return []look.Line{look.Muted.Text(clock), render.Actor(e.Actor), render.Number(e.TaskNumber), render.Event(e)}
		},
		Copy: func(e protocol.Event) string {
			text, _ := protocol.Marshal(e) // it was just decoded
			return string(text)
		},
		SearchHint: "words in the type, actor or data  -word leaves a type out  #41  sign",
	})
	m := &model{List: list, host: host, session: host.Session()}
	return &screen.Screen{Name: "Activity", Sections: []screen.Section{m, NewReport(host)}}
}

func (m *model) following() bool { return m.pausedAt == 0 }

func (m *model) pause() {
	m.pausedAt = m.Items()[0].Seq
	m.Query.Refresh()
}

func (m *model) follow() {
	m.pausedAt = 0
	m.Query.Refresh()
	m.Rewind()
}

func (m *model) Load() {
	if m.following() && m.Cursor() > 0 {
		m.pause()
	}
	m.loadEvents()
	if m.following() {
		m.MoveTo(0)
		m.Note = look.Good.Text("following")
	} else {
		since := max(m.session.Head()-m.pausedAt, 0)
		m.Note = look.Warn.Textf("paused, %s since", look.Count(int(since), "event"))
	}
	m.session.Stats.WatchCharts()
	answered := protocol.DecisionFilter{Status: protocol.Answered, Paging: protocol.Paging{Limit: protocol.ActivitySteps}}
	m.answers.Watch(m.session, data.Read(protocol.DecisionsList, answered), data.High.On(data.DecisionEvents))
}

func (m *model) loadEvents() {
	search := parseSearch(m.Filter)
	following := m.following()
	var before int64
	if !following {
		before = m.pausedAt + 1
	}
	fetch := func(limit int) data.Fetch[[]protocol.Event] {
		return func(ctx context.Context, daemon protocol.Invoker) ([]protocol.Event, error) {
			return search.read(ctx, daemon, before, limit)
		}
	}
	m.MayMove = following
	// The key leaves the pause out, as the rows and the selection must stay when it begins.
	m.WatchPages(m.session, nil, fetch, func(event *protocol.Event) data.Urgency {
		return data.High.If(following && event.Seq != 0 && search.matches(event))
	})
}

func (m *model) Empty(p *look.Page) { p.Advice("Nothing has happened yet.") }

func (m *model) Actions() []widget.Action {
	toggle := widget.Key("p", "follow", m.follow)
	if m.following() {
		toggle = widget.Key("p", "pause", m.pause).If(m.Len() > 0)
	}
	e := m.Current()
	return []widget.Action{
		toggle,
		taskview.OpenAction(m.host, e.TaskID, e.TaskNumber).Or("enter").If(!m.following()),
		widget.Key("V", "verify the history", func() { verify(m.host) }),
		widget.WriteKey("X", "erase a text", func() { askForErasure(m.host) }).Unlisted(),
	}
}

func (m *model) Preview(p *look.Page) look.Line {
	if m.following() {
		drawCharts(p, m.session, m.answers.Value)
		return look.Title.Text("Charts")
	}
	e := m.Current()
	p.Add(look.Strong.Text(string(e.Type)))
	p.Gap()
	p.Field("When", look.Dotted(look.Plain.Text(e.At.Time().Local().Format(time.DateTime)), render.Ago(m.session, e.At)))
	p.Field("Who", render.Actor(e.Actor))
	p.Field("Task", render.Number(e.TaskNumber))
	p.Field("Says", render.EventDetails(e))
	if e.Cause != nil {
		p.Field("Cause", look.Plain.Textf("rule %.8s, on event %d", e.Cause.Rule, e.Cause.Event))
	}
	p.Heading("Data", "")
	indented := e.Data.Clone()
	_ = indented.Indent(jsontext.WithIndent("  ")) // else it is shown as it is
	p.Verbatim(render.EventDataVoice(e), string(indented))
	return look.Title.Textf("Event %d", e.Seq)
}
