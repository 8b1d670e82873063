// Package leases is the screen of the tasks that agents hold now.
package leases

import (
	"fmt"

	"delta/protocol"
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
		Sections:    []screen.Section{newList(host)},
		Count:       host.Session().Stats.Leases,
		OffersPause: true,
	}
}

func newList(host screen.Host) *taskview.List {
	s := host.Session()
	table := widget.ListConfig[protocol.Task]{
		Name: "Leases",
		Columns: []look.Column{
			{Title: "#", Width: 2, Right: true, Grows: true},
			{Title: "TASK"},
			{Title: "AGENT", Width: 5, Grows: true},
			{Title: "LEASE", Width: 11, Grows: true},
			{Title: "STATE", Width: 9, From: 56},
			{Title: "ACTIVE", Width: 6, Right: true, From: 72},
		},
		ID: func(t protocol.Task) string { return fmt.Sprint(t.ID, "/", t.ClaimGeneration) },
		Cells: func(t protocol.Task) []look.Line {
			return []look.Line{
				look.Muted.Textf("%d", t.Number),
				render.Title(&t),
				render.Name(s, t.ClaimedBy),
				render.Countdown(s, &t, 6),
				render.HolderState(s, &t),
				render.Age(s, t.LastActivityAt),
			}
		},
	}
	list := taskview.NewCustomList(host, table, protocol.TaskFilter{Status: protocol.Claimed}, drawAdvice)
	list.Ended = func(row, current *protocol.Task) bool {
		return current.Status != protocol.Claimed || current.ClaimGeneration != row.ClaimGeneration
	}
	return list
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
