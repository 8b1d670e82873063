package tui_test

import (
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestAnEditNeverOverwritesAnUnseenChange(t *testing.T) {
	t.Parallel()
	d := Start(t)
	task := d.Operator.NewTask("Deploy")
	retitle := func(title string) {
		Call(d.Operator, protocol.TasksUpdate, protocol.TaskEdit{Fence: protocol.Fence{ID: task.ID}, Content: protocol.Set(title)})
	}
	p := watch(d, 80, 24)
	p.types("3", "e edit")
	p.types("e"+" on Friday", "Deploy on Friday")

	retitle("Deploy to staging")
	p.types(submit, "Not saved: somebody changed Title", "Title is now", "│ Deploy to staging", "Deploy on Friday")
	Equal(t, "the title", d.Operator.Get(task.ID).Content, "Deploy to staging")

	// Saving again replaces only what has been shown.
	retitle("Deploy to production")
	p.types(submit, "Not saved", "│ Deploy to production", "Deploy on Friday")
	p.types(submit, "Saved #1")
	Equal(t, "the title", d.Operator.Get(task.ID).Content, "Deploy on Friday")
}

func TestEditsOfDifferentFieldsAreBothKept(t *testing.T) {
	t.Parallel()
	d := Start(t)
	task := d.Operator.NewTask("Deploy")
	p := watch(d, 120, 30)
	p.types("3", "e edit")
	p.types("e"+" on Friday", "Deploy on Friday")
	Call(d.Operator, protocol.TasksUpdate, protocol.TaskEdit{Fence: protocol.Fence{ID: task.ID}, Description: protocol.Set("Staging first.")})
	p.types(submit, "Saved #1")
	saved := d.Operator.Get(task.ID)
	Equal(t, "the title", saved.Content, "Deploy on Friday")
	Equal(t, "the description", saved.Description, "Staging first.")
}

func TestAPastedKeyIsMaskedAndRotatedFromTheInbox(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker := d.Worker("api-1")
	p := watch(d, 140, 36)
	p.types("N"+"Use "+worker.Key+submit, "Created #1", "a credential in it was masked")
	p.isOn("! exposed")
	p.types(enter, "Rotate the key of api-1?")
	p.types("y", "Key of api-1")
	Refused(worker, protocol.AgentsMe, protocol.None{}, protocol.Unauthenticated)
	p.types(enter, "Nothing needs you")
}
