package tui_test

import (
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestAProjectIsAddedChangedAndRemoved(t *testing.T) {
	t.Parallel()
	d := Start(t)
	boss := d.Operator
	p := watch(d, 140, 36)
	p.types("3"+tabs(3), "No project")
	p.types("n"+"billing"+enter, "Added billing", "/2")
	task := boss.NewTask("Send invoices", func(f *protocol.TaskFields) { f.ProjectID = "billing" })
	p.types("g", "e rename", "r repository")
	p.types("e"+wipe+"payments"+enter, "Renamed the project")
	p.isOn("payments")
	p.types("r"+tab+"shop/payments"+enter, "Saved the repository", "GitHub      shop/payments")
	p.types("H"+"ci.example.com"+enter, "Saved the hosts", "URL hosts   ci.example.com")

	p.types(enter, "Send invoices", "Tasks › payments")
	p.types("n"+"Chase late payers"+submit, "Created #2")
	Equal(t, "the project of a task made in its list", boss.Get("2").ProjectName, "payments")
	p.leaves("Tasks ›")
	p.types("D", "Remove the project?")
	p.types("y", "Removed the project")
	Equal(t, "the task's project", boss.Get(task.ID).ProjectID, "")
}

func TestEveryPartOfASourceCanBeEdited(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Worker("oncall")
	const tabbed = "{{body}}\tends here"
	source := d.Operator.NewSource("alerts", func(s *protocol.NewSource) { s.Template.Description = tabbed })
	stored := func() protocol.Source { return Call(d.Operator, protocol.SourcesGet, protocol.ByID{ID: source.ID}) }
	p := watch(d, 80, 24)
	p.types("6"+tab, "e edit")
	p.types("e"+wipe+submit, "Edit the source", "✗ name") // far above the form's end
	p.leaves("Edit the source")
	source.Secret = "one that the sender chose"
	p.types("e"+tabs(2)+wipe+"Alert: {{name}}"+tabs(2)+" "+tab+"pager"+tabs(2)+" "+tab+"state eq firing"+tab+"{{id}}"+tab+"alerts"+tabs(3)+source.Secret+enter, "Saved the source")
	Equal(t, "the template", stored().Template, protocol.TaskTemplate{
		Content: "Alert: {{name}}", Description: tabbed, Priority: new(1), Labels: []string{"pager"}, DedupeKey: "{{id}}", Each: "alerts",
	})
	const payload = `{"alerts":[{"id":1,"name":"disk full","state":"firing"}]}`
	p.types("t"+payload+enter, "Alert: disk full", "P1", "for oncall")
	Equal(t, "what the new secret lets in", d.Ingest(source, payload).Content, "Alert: disk full")

	p.types(enter + "e" + tab + "    " + tabs(10) + "X-Signed" + tab + "X-Sent" + submit)
	p.until(func() bool { return stored().Scheme == protocol.SchemeGrafana })
	Equal(t, "the headers", stored().SignatureHeader+" "+stored().TimestampHeader, "X-Signed X-Sent")
	Lacks(t, p.Received(), source.Secret)
}

func TestARecurrenceShowsWhatItWouldMake(t *testing.T) {
	t.Parallel()
	d := Start(t)
	oncall := d.Worker("oncall")
	Call(d.Operator, protocol.RecurrencesCreate, protocol.NewRecurrence{
		RecurringTask: protocol.RecurringTask{Content: "Check the backups", Description: "Restore one.", AssignedTo: oncall.ID, Labels: []string{"upkeep"}},
		Schedule:      protocol.Schedule{Period: protocol.Daily}, NextDueAt: d.Now().Add(time.Minute),
	})
	p := watch(d, 140, 36)
	p.types("6"+tabs(2), "Next task", "upkeep · for oncall", "Restore one.")
	Lacks(t, p.Text(), "skipped")

	d.Advance(time.Minute)
	d.Operator.AwaitEvent(protocol.RecurrenceDue)
	p.types("t", "What the next firing would make", "skipped, because task 1 is unfinished")
	p.types(enter+"e"+tabs(2)+"h"+tabs(2)+"14"+tab+"3"+tabs(3)+" "+submit, "Saved the recurrence", "14 Mar")
	p.seesNo("skipped")
}

func TestARecurrenceIsSavedOnTheDayThatItsFormShows(t *testing.T) {
	t.Parallel()
	d := Start(t)
	made := Call(d.Operator, protocol.RecurrencesCreate, protocol.NewRecurrence{
		RecurringTask: protocol.RecurringTask{Content: "Check the backups"},
		Schedule:      protocol.Schedule{Period: protocol.Daily, Weekday: new(int(time.Monday))}, // left from when it was weekly
	})
	p := watch(d, 140, 36)
	p.types("6"+tabs(2), "Next task")
	p.types("e"+tabs(2)+" "+submit, "Saved the recurrence")
	saved := Call(d.Operator, protocol.RecurrencesGet, protocol.ByID{ID: made.ID})
	Equal(t, "the period", saved.Period, protocol.Weekly)
	Equal(t, "the day, which the form left empty", saved.NextDueAt.Time().Weekday(), Epoch.Weekday())
}

func TestAWebhookIsSentATest(t *testing.T) {
	t.Parallel()
	d := Start(t)
	first, second := NewReceiver(t), NewReceiver(t)
	p := watch(d, 140, 36)
	p.types("6"+tabs(3)+"n"+first.URL+submit, "Added the webhook")
	p.types(enter, "t test")
	p.types("t", "Delivered a test message", "✓ webhook.test")
	Equal(t, "the event", first.Next().Header.Get(protocol.WebhookEventHeader), string(protocol.WebhookTested))

	p.types("e"+second.URL+tabs(2)+"a secret of the receiver's"+enter, "Saved the webhook")
	p.types("t", "Delivered a test message")
	Equal(t, "the event at the new address", second.Next().Header.Get(protocol.WebhookEventHeader), string(protocol.WebhookTested))
	Lacks(t, p.Received(), "a secret of the receiver's")
}
