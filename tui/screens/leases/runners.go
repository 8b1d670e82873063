package leases

import (
	"strconv"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

type runners struct {
	*widget.List[protocol.Runner]
	host screen.Host
}

func newRunners(host screen.Host) *runners {
	list := widget.NewList(widget.ListConfig[protocol.Runner]{
		Name: "Runners",
		Columns: []look.Column{
			{Title: "#", Width: 2, Right: true, Grows: true},
			{Title: "AGENT", Width: 5, Grows: true},
			{Title: "MACHINE"},
			{Title: "HARNESS", Width: 7, Grows: true},
			{Title: "STATE", Width: 9},
			{Title: "JOBS", Width: 4, Right: true, Grows: true, From: 56},
		},
		ID: func(runner protocol.Runner) string { return string(runner.ID) },
		Cells: func(runner protocol.Runner) []look.Line {
			return []look.Line{
				look.Muted.Textf("%d", runner.Number),
				look.Code.Text(runner.Agent),
				look.Plain.Cell(runner.Machine),
				look.Plain.Cell(runner.Harness),
				runnerState(runner.State),
				look.Muted.Textf("%d/%d", len(runner.Tasks), runner.Jobs),
			}
		},
		Copy: func(runner protocol.Runner) string { return strconv.FormatInt(runner.Number, 10) },
	})
	return &runners{List: list, host: host}
}

func runnerState(state protocol.RunnerState) look.Line {
	switch state {
	case protocol.RunnerStateWorking:
		return look.Accent.Text("● working")
	case protocol.RunnerStatePaused:
		return look.Warn.Text("· paused")
	case protocol.RunnerStateOutage:
		return look.Bad.Text("✗ outage")
	}
	return look.Muted.Text("○ " + string(state))
}

func (m *runners) Load() {
	m.Watch(m.host.Session(), data.Read(protocol.RunnersList, protocol.None{}), func(event *protocol.Event) data.Urgency {
		switch event.Type {
		case protocol.RunStarted, protocol.RunFinished, protocol.TaskLeaseExpired, protocol.OutageDismissed:
			return data.Medium
		default:
			return data.High.If(data.RunnerEvents.Has(event))
		}
	})
}

func (m *runners) Preview(p *look.Page) look.Line {
	runner := m.Current()
	p.Headline(false, runner.Agent+" on "+runner.Machine)
	p.Add(runnerState(runner.State))
	p.Gap()
	var tasks []look.Line
	for _, number := range runner.Tasks {
		tasks = append(tasks, render.Number(number))
	}
	p.Field("Working on", look.Join(" ", tasks...))
	p.Field("Harness", look.Plain.Cell(runner.Harness))
	p.Field("Folder", look.Agent.Whole(runner.Folder))
	p.Field("Jobs", look.Plain.Textf("%d", runner.Jobs))
	p.Field("Started", render.Ago(m.host.Session(), runner.StartedAt))
	return look.Title.Textf("Runner %d", runner.Number)
}

func (m *runners) Empty(p *look.Page) {
	p.Advice("No runner is there.", look.Muted.Text("Start one in a project's repository:"), look.Code.Text("deltad run --loop -- claude"))
}

// Actions has a key for each direction, so that a colleague's pause cannot turn one into the other.
func (m *runners) Actions() []widget.Action {
	runner := m.Current()
	paused := runner.State == protocol.RunnerStatePaused
	pause := data.Write(protocol.RunnersPause, protocol.ByID{ID: runner.ID}, "Paused the runner; its runs go on")
	resume := data.Write(protocol.RunnersResume, protocol.ByID{ID: runner.ID}, "The runner takes tasks again")
	return []widget.Action{
		widget.RowWriteKey("p", "pause it", func() { m.host.Run(pause) }).If(!paused),
		widget.RowWriteKey("u", "let it go on", func() { m.host.Run(resume) }).If(paused),
	}
}
