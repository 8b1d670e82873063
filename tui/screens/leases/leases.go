// Package leases is the screen of the work that is under way: leases, runners, cost and budgets.
package leases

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

// New returns the screen.
func New(host screen.Host) *screen.Screen {
	return &screen.Screen{
		Name:        "Leases",
		Sections:    []screen.Section{newList(host), newRunners(host), newCosts(host), newBudgets(host)},
		Count:       host.Session().Stats.Leases,
		OffersPause: true,
	}
}

// list is the claimed tasks, each with its run if it has one.
type list struct {
	*taskview.List
	session *data.Session
	runs    data.Query[map[protocol.ID]protocol.Run]
}

func newList(host screen.Host) *list {
	l := &list{session: host.Session()}
	table := widget.ListConfig[protocol.Task]{
		Name: "Leases",
		Columns: []look.Column{
			{Title: "#", Width: 2, Right: true, Grows: true},
			{Title: "TASK"},
			{Title: "AGENT", Width: 5, Grows: true, From: 48},
			{Title: "DOING"},
			{Title: "FOR", Width: 3, Right: true},
			{Title: "CHANGE", Width: 6, Right: true, Grows: true, From: 70},
			{Title: "COST", Width: 5, Right: true, Grows: true},
		},
		ID:    func(t protocol.Task) string { return fmt.Sprint(t.ID, "/", t.ClaimGeneration) },
		Cells: l.cells,
	}
	l.List = taskview.NewCustomList(host, table, protocol.TaskFilter{Status: protocol.Claimed}, drawAdvice)
	l.Ended = func(row, current *protocol.Task) bool {
		return current.Status != protocol.Claimed || current.ClaimGeneration != row.ClaimGeneration
	}
	return l
}

func (l *list) cells(t protocol.Task) []look.Line {
	run := l.runs.Value[t.ID]
	if run.Generation != t.ClaimGeneration {
		run = protocol.Run{}
	}
	return []look.Line{
		look.Muted.Textf("%d", t.Number),
		render.Title(&t),
		render.Name(l.session, t.ClaimedBy),
		l.doing(&t, run),
		render.Age(l.session, t.ClaimedAt),
		render.Size(run.Size),
		render.ShortCost(run.RunUsage),
	}
}

// doing is the run's latest step, with its age once that is worth a look, or else what the holder says.
func (l *list) doing(t *protocol.Task, run protocol.Run) look.Line {
	step := cmp.Or(run.Doing, string(t.SessionDetail))
	if step == "" || !render.IsWorking(l.session, t) {
		return render.HolderState(l.session, t)
	}
	lasts := run.Doing != "" && l.session.Now().Sub(run.DoingSince) >= time.Minute
	return look.Join(" ", render.Age(l.session, run.DoingSince).If(lasts), render.TaskVoice(t).Cell(step))
}

func (l *list) Load() {
	l.List.Load()
	l.loadRuns()
}

func (l *list) loadRuns() {
	l.runs.Watch(l.session, data.Request[map[protocol.ID]protocol.Run]{Fetch: readRuns}, data.Low.On(data.RunEvents))
}

func readRuns(ctx context.Context, daemon protocol.Invoker) (map[protocol.ID]protocol.Run, error) {
	runs, err := protocol.RunsLive.Call(ctx, daemon, protocol.None{})
	byTask := make(map[protocol.ID]protocol.Run, len(runs))
	for _, run := range runs {
		byTask[run.TaskID] = run
	}
	return byTask, err
}

func drawAdvice(p *look.Page) {
	p.Advice("No agent holds a task.",
		look.Muted.Text("Turn any program into a worker:"),
		look.Code.Text("DELTA_AGENT=NAME deltad run --loop -- COMMAND"))
}

// NewAside returns a summary of the leases for another screen, which leads to the given one.
func NewAside(host screen.Host, opens *screen.Screen) *screen.Aside {
	list := newList(host)
	load := func() {
		list.MayMove = true // nothing is selected here, so no row may outstay its lease
		list.LoadRows()
		list.loadRuns()
		list.MoveTo(0)
	}
	draw := func(width, height int) []look.Line {
		box := look.Box{Title: look.Muted.Text("Leases")}
		if list.Len() == 0 {
			box.Lines = []look.Line{"", look.Muted.Text("No agent holds a task.")}
		} else {
			box.Flush = true
			box.Lines = list.Draw(width-2, height-2, false)
		}
		if hidden := host.Session().Stats.Leases() - (height - 3); hidden > 0 {
			box.Foot = look.Muted.Text(look.Comma(hidden) + " more")
		}
		return box.Draw(width, height)
	}
	return &screen.Aside{Load: load, Draw: draw, Opens: opens}
}
