// Package tasks is the screen of the queue, the facts and the projects.
package tasks

import (
	"delta/protocol"
	"delta/tui/look"
	"delta/tui/screen"
	"delta/tui/taskview"
	"delta/tui/widget"
)

// New returns the screen.
func New(host screen.Host) *screen.Screen {
	return &screen.Screen{
		Name: "Tasks",
		Sections: []screen.Section{
			newQueue(host, "To do", protocol.TaskFilter{Completed: new(false)}),
			newQueue(host, "All", protocol.TaskFilter{Sort: protocol.SortUpdated}),
			newFactSearch(host),
			newProjects(host),
			newLandings(host),
		},
	}
}

// newQueue is a list to which tasks can be added.
func newQueue(host screen.Host, name string, scope protocol.TaskFilter) *taskview.List {
	list := taskview.NewList(host, name, scope, func(p *look.Page) {
		p.Advice("There is no task here.", look.Hint("n", "creates one. So does ")+look.Code.Text("deltad task add TITLE"),
			look.Hint("ctrl+p", "writes a plan of several parts."))
	})
	form := func() *widget.Form { return taskview.CreateForm(host, scope.ProjectID) }
	list.Extra = []widget.Action{
		widget.WriteKey("n", "new", func() { host.Open(form()) }),
		widget.WriteKey("ctrl+p", "new plan", func() { taskview.WritePlan(host, scope.ProjectID) }).Unlisted(),
		widget.WriteKey("ctrl+n", "new in $EDITOR", func() { taskview.FillInEditor(host, form()) }).Unlisted(),
	}
	return list
}
