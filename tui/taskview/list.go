// Package taskview holds what every screen that shows tasks shares: a list of them, the preview of one, and the
// actions and forms that change them.
package taskview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

// List is the section for any tasks that a filter selects.
type List struct {
	*widget.List[protocol.Task]
	// Scope selects the tasks. The person's search narrows it.
	Scope protocol.TaskFilter
	// Advice is shown when there is no task.
	Advice widget.Content
	// Extra are more actions; it may be nil.
	Extra []widget.Action
	// Ended says whether a selected row that has left the list has gone, though its task exists. It may be nil.
	Ended func(row, current *protocol.Task) bool

	host screen.Host
}

// NewList returns a list with the usual columns.
func NewList(host screen.Host, name string, scope protocol.TaskFilter, advice widget.Content) *List {
	s := host.Session()
	table := widget.ListConfig[protocol.Task]{
		Name: name,
		Columns: []look.Column{
			{Title: "#", Width: 2, Right: true, Grows: true},
			{Title: "", Width: 2},
			{Title: "TASK"},
			{Title: "PROJECT", Width: 10, From: 90},
			{Title: "AGENT", Width: 5, Grows: true, From: 56},
			{Title: "STATE", Width: 11},
			{Title: "AGE", Width: 3, Right: true, From: 72},
		},
		ID: func(t protocol.Task) string { return string(t.ID) },
		Cells: func(t protocol.Task) []look.Line {
			since := t.CreatedAt
			if scope.Sort != "" {
				since = t.UpdatedAt
			}
			return []look.Line{
				look.Muted.Textf("%d", t.Number),
				render.Priority(t.Priority),
				render.Title(&t),
				look.Muted.Text(string(t.ProjectName)),
				render.Name(s, cmp.Or(t.CompletedBy, t.ClaimedBy, t.AssignedTo)),
				render.Stage(s, &t),
				render.Age(s, since),
			}
		},
	}
	return NewCustomList(host, table, scope, advice)
}

// NewCustomList returns a list with columns of the caller's own. It sets the table's Copy and SearchHint.
func NewCustomList(host screen.Host, table widget.ListConfig[protocol.Task], scope protocol.TaskFilter, advice widget.Content) *List {
	table.Copy = CopyText
	table.SearchHint = searchHint
	return &List{List: widget.NewList(table), Scope: scope, Advice: advice, host: host}
}

// CopyText is a task as the clipboard gets it.
func CopyText(t protocol.Task) string {
	return fmt.Sprintf("#%d %s", t.Number, protocol.PrintableLine(t.Content))
}

// LoadRows watches the list, but not the preview.
func (l *List) LoadRows() {
	filter := applySearch(l.Scope, l.Filter)
	readPage := func(ctx context.Context, daemon protocol.Invoker, paging protocol.Paging) ([]protocol.Task, error) {
		filter.Paging = paging
		page, err := protocol.TasksList.Call(ctx, daemon, filter)
		return page.Items, err
	}
	fetch := func(limit int) data.Fetch[[]protocol.Task] { return data.Pages(limit, readPage) }
	l.WatchPages(l.host.Session(), l.Scope, fetch, l.trigger)
}

// trigger puts a change to a listed task before one that only may bring a task into the list, as most on a busy
// system do.
func (l *List) trigger(event *protocol.Event) data.Urgency {
	listed := slices.ContainsFunc(l.Items(), func(t protocol.Task) bool { return t.ID == event.TaskID })
	switch {
	case event.Type == data.LeaseRenewed:
		return data.High.If(listed)
	case !data.IsAbout(event, data.TaskEvents, data.DecisionEvents, data.ProjectEvents, data.EvidenceEvents):
		return data.None
	case listed:
		return data.High
	}
	return data.Medium
}

// Load implements [screen.Section].
func (l *List) Load() {
	l.LoadRows()
	row := l.Current()
	cache := &l.host.Session().Task
	cache.Watch(row.ID)
	if !l.Missing() {
		return
	}
	// The row may only have been pushed off the page.
	details := cache.Get(row.ID)
	deleted := protocol.CodeOf(cache.Details.Err) == protocol.NotFound
	ended := details != nil && l.Ended != nil && l.Ended(&row, &details.Task)
	l.SetGone(deleted || ended)
	if details != nil && !l.Gone() {
		l.SetCurrent(details.Task)
	}
}

// Preview implements [screen.Section].
func (l *List) Preview(p *look.Page) look.Line { return Preview(p, l.host.Session(), l.Current()) }

// Empty implements [screen.Section].
func (l *List) Empty(p *look.Page) { l.Advice(p) }

// Actions implements [screen.Section].
func (l *List) Actions() []widget.Action {
	t := l.Current()
	tree := widget.RowKey("enter", "tree", func() { OpenTree(l.host, t.ID, t.Number) }).Or("o")
	selection := Selection{Current: t, Targets: l.Targets(), Marked: l.HasMarks()}
	return slices.Concat([]widget.Action{tree}, l.Extra, Actions(l.host, selection))
}

// OpenTree shows a task among its relatives.
func OpenTree(host screen.Host, id protocol.ID, number int64) {
	host.Push(host.Links().TaskTree(id, number))
}

// OpenAction leads from any row to the task that it names.
func OpenAction(host screen.Host, id protocol.ID, number int64) widget.Action {
	return widget.RowKey("o", "open the task", func() { OpenTree(host, id, number) }).If(id != "")
}

// AskForNumber opens the task whose number the person types.
func AskForNumber(host screen.Host) {
	number := widget.LineField("Number", "", "")
	submit := func() data.Job {
		id := protocol.ID(strings.TrimPrefix(number.Text(), "#"))
		return data.WriteThen(protocol.TasksGet, protocol.ByID{ID: id}, "", func(t protocol.TaskDetail) {
			OpenTree(host, t.ID, t.Number)
		})
	}
	host.Open(&widget.Form{Title: "Go to a task", Verb: "open", Fields: []*widget.Field{number}, Submit: submit})
}
