package activity

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/taskview"
	"delta/tui/widget"
)

// reportRow is anything that a report lists.
type reportRow struct {
	protocol.ReportedTask
	key   string
	style look.Style
	kind  string
	state string // in Delta's words
	why   string // in a runner's or an agent's
}

func reportRows(r protocol.Report) []reportRow {
	var rows []reportRow
	for _, item := range r.Waiting {
		about := protocol.ReportedTask{TaskID: item.TaskID, TaskNumber: item.TaskNumber, Title: item.Title, Untrusted: item.Untrusted, At: item.Since}
		rows = append(rows, reportRow{ReportedTask: about, key: item.Key(), style: look.Warn, kind: "? waits", state: string(item.Kind) + ", in the inbox"})
	}
	for _, f := range r.Failed {
		rows = append(rows, reportRow{ReportedTask: f.ReportedTask, style: look.Bad, kind: "✗ failed", state: f.Standing(), why: f.Reason})
	}
	for _, t := range r.Landed {
		rows = append(rows, reportRow{ReportedTask: t, key: t.Commit, style: look.Good, kind: "✓ landed", state: fmt.Sprintf("landed as %.10s", t.Commit)})
	}
	for _, t := range r.Finished {
		rows = append(rows, reportRow{ReportedTask: t, style: look.Good, kind: "✓ finished", state: "finished, with nothing to land"})
	}
	return rows
}

// report says what happened in a period.
type report struct {
	*widget.List[reportRow]
	host  screen.Host
	since protocol.Time // zero until the person chooses
	whole data.Query[protocol.Report]
}

// NewReport returns the report on the person's last absence, or with none, on the default period.
func NewReport(host screen.Host) screen.Section {
	list := widget.NewList(widget.ListConfig[reportRow]{
		Name:    "Report",
		Columns: []look.Column{{Title: "KIND", Width: 10}, {Title: "TASK", Width: 4, Right: true, Grows: true}, {Title: "WHAT"}, {Title: "AGE", Width: 3, Right: true}},
		ID:      func(r reportRow) string { return r.kind + string(r.TaskID) + r.key },
		Cells: func(r reportRow) []look.Line {
			title := look.VoiceOf(r.Untrusted, false).Cell(r.Title)
			return []look.Line{r.style.Text(r.kind), render.Number(r.TaskNumber), title, render.Age(host.Session(), r.At)}
		},
		Copy: func(r reportRow) string { return r.Title },
	})
	return &report{List: list, host: host}
}

func (m *report) Load() {
	s := m.host.Session()
	query := protocol.ReportQuery{Since: cmp.Or(m.since, s.AwaySince)}
	anyEvent := func(event *protocol.Event) data.Urgency { return data.Lowest.If(event.Seq != 0) }
	m.whole.Watch(s, data.Read(protocol.ReportGet, query), anyEvent)
	rows := func(ctx context.Context, daemon protocol.Invoker) ([]reportRow, error) {
		r, err := protocol.ReportGet.Call(ctx, daemon, query)
		return reportRows(r), err
	}
	m.Watch(s, data.Request[[]reportRow]{Key: query.Since, Fetch: rows}, anyEvent)
	m.Note = look.Muted.Text("since " + m.whole.Value.Since.Time().Local().Format("Mon 15:04")).If(m.whole.Loaded)
}

func (m *report) summary(p *look.Page) {
	if m.whole.Loaded {
		p.Add(look.Strong.Text(m.whole.Value.Summary()))
		p.Field("Cost", look.Plain.Text(m.whole.Value.CostWords()))
		p.Gap()
	}
}

func (m *report) Preview(p *look.Page) look.Line {
	r := m.Current()
	m.summary(p)
	p.Headline(r.Untrusted, r.Title)
	p.Add(look.Dotted(r.style.Text(r.state), render.Ago(m.host.Session(), r.At)))
	p.Gap()
	if r.By.Name != "" {
		p.Field("By", render.Actor(r.By))
	}
	if r.AcceptedBy != "" {
		p.Field("Accepted", look.Person(r.AcceptedBy))
	}
	if r.why != "" {
		p.Heading("Why", "")
		p.Verbatim(look.VoiceOf(r.Untrusted, false), r.why)
	}
	return look.Title.Text("Report")
}

func (m *report) Empty(p *look.Page) {
	p.Advice("Nothing landed, failed or waits for you.", look.Muted.Text("Cost: "+m.whole.Value.CostWords()), look.Hint("s", "looks further back."))
}

func (m *report) Actions() []widget.Action {
	r := m.Current()
	return []widget.Action{
		taskview.OpenAction(m.host, r.TaskID, r.TaskNumber).Or("enter"),
		widget.Key("s", "since", m.choosePeriod),
	}
}

func (m *report) choosePeriod() {
	const day = 24 * time.Hour
	choice := func(label string, period time.Duration) widget.Choice {
		return widget.Choice{Label: look.Plain.Text(label), Run: func() { m.since = m.host.Session().Now().Add(-period) }}
	}
	m.host.Open(&widget.Menu{Title: "Report on the last", Choices: []widget.Choice{
		choice("12 hours", day/2), choice("day", day), choice("3 days", 3*day), choice("week", 7*day), choice("30 days", 30*day),
	}})
}
