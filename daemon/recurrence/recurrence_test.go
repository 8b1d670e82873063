package recurrence_test

import (
	"net/http"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

const day = 24 * time.Hour

func daily(content string) protocol.NewRecurrence {
	return protocol.NewRecurrence{RecurringTask: protocol.RecurringTask{Content: content}, Schedule: protocol.Schedule{Period: protocol.Daily}}
}

// awaitDue returns the note of the event that says that a recurrence has come due just now.
func awaitDue(d *Daemon) string {
	d.T.Helper()
	var due protocol.Subject
	Must(d.T, protocol.Unmarshal(d.Operator.AwaitEvent(protocol.RecurrenceDue, func(e protocol.Event) bool { return e.At == d.Now() }).Data, &due))
	return due.Note
}

func made(d *Daemon, r protocol.Recurrence) int {
	d.T.Helper()
	return len(Call(d.Operator, protocol.RecurrencesTasks, protocol.LogPage{ID: r.ID}))
}

func TestARecurrenceMakesItsTaskUnlessOneIsOpen(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		author, hand := d.Worker("author"), d.Worker("hand")
		in := daily("Check the backups")
		in.Labels, in.AssignedTo, in.Priority, in.Timezone, in.TimeOfDay = []string{"ops"}, "hand", new(2), "Europe/Berlin", "15:00"
		r := Call(author, protocol.RecurrencesCreate, in)
		Equal(t, "the times after the next", r.Later, []protocol.Time{r.NextDueAt.Add(day), r.NextDueAt.Add(2 * day), r.NextDueAt.Add(3 * day)})
		Equal(t, "the recurrence", []any{r.Summary, r.NextDueAt, *r.Interval, r.Active && r.WouldSkip == "", r.SkipIfOpen, r.CreatedByAgent},
			[]any{"every day at 15:00 Europe/Berlin", d.Now().Add(time.Hour), 1, true, true, author.ID})

		d.Advance(time.Hour)
		Equal(t, "the first time", awaitDue(d), "")
		task := author.Get("1")
		Equal(t, "the task", []any{task.Content, task.Labels, task.Priority, task.AssignedTo, task.CreatedBy, task.SourceRecurrence},
			[]any{"Check the backups", []string{"ops"}, 2, hand.ID, author.ID, r.ID})
		d.Advance(day)
		Equal(t, "the second time", awaitDue(d), "skipped: task 1 is unfinished")
		Equal(t, "why it would skip", Call(hand, protocol.RecurrencesGet, protocol.ByID{ID: r.ID}).WouldSkip, "task 1 is unfinished")
		Call(hand, protocol.TasksComplete, protocol.Completion{Fence: protocol.Fence{ID: task.ID}})
		d.Advance(day)
		Equal(t, "the third time", awaitDue(d), "")
		r = Call(hand, protocol.RecurrencesGet, protocol.ByID{ID: r.ID[:8]})
		Equal(t, "the dates", []protocol.Time{r.LastSpawnedAt, r.NextDueAt}, []protocol.Time{d.Now(), d.Now().Add(day)})

		Call(author, protocol.RecurrencesDelete, protocol.ByID{ID: r.ID})
		Equal(t, "tasks after its removal", len(Call(author, protocol.TasksList, protocol.TaskFilter{}).Items), 2)
	})
}

func TestDowntimeMakesOneTaskNotAPile(t *testing.T) {
	t.Parallel()
	d := Start(t)
	in := daily("Tidy up")
	in.SkipIfOpen = new(false)
	r := Call(d.Operator, protocol.RecurrencesCreate, in)
	d.Stop()
	d.Clock.Advance(40*day + time.Hour)
	d.Resume()
	d.Advance(0)
	awaitDue(d)
	d.Restart()
	Equal(t, "tasks", made(d, r), 1)
	Equal(t, "the next date", Call(d.Operator, protocol.RecurrencesGet, protocol.ByID{ID: r.ID}).NextDueAt, d.Now().Add(day-time.Hour))
	d.Advance(day)
	awaitDue(d)
	Equal(t, "tasks a day later", made(d, r), 2)
}

func TestEditsMoveTheNextDate(t *testing.T) {
	t.Parallel()
	d := Start(t)
	r := Call(d.Operator, protocol.RecurrencesCreate, daily("Report"))
	edit := func(e protocol.RecurrenceEdit) string {
		e.ID = r.ID
		return Call(d.Operator, protocol.RecurrencesUpdate, e).NextDueAt.String()
	}
	Equal(t, "a new text", edit(protocol.RecurrenceEdit{Content: protocol.Set("Weekly report")}), "2026-06-11T12:00:00Z")
	Equal(t, "a new schedule", edit(protocol.RecurrenceEdit{Period: protocol.Set(protocol.Weekly), Weekday: protocol.Set(new(5))}), "2026-06-12T12:00:00Z")
	edit(protocol.RecurrenceEdit{Active: new(false)})
	d.Advance(10 * day)
	Equal(t, "switched on again", edit(protocol.RecurrenceEdit{Active: new(true)}), "2026-06-26T12:00:00Z")
	Equal(t, "tasks while it was off", made(d, r), 0)

	edit(protocol.RecurrenceEdit{NextDueAt: d.Now().Add(-3 * time.Hour)})
	awaitDue(d)
	Equal(t, "tasks after a date in the past", made(d, r), 1)
	Equal(t, "the time of day follows that date", edit(protocol.RecurrenceEdit{}), "2026-06-26T09:00:00Z")
}

func TestWhoMaySeeAndChangeARecurrence(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		author, stranger, admin := d.Worker("author"), d.Worker("stranger"), d.Agent("admin", protocol.Admin)
		coordinator := d.Agent("coordinator", protocol.Coordinator)
		in := daily("an agent's")
		in.Review = true
		agents, persons := Call(author, protocol.RecurrencesCreate, in), Call(d.Operator, protocol.RecurrencesCreate, protocol.NewRecurrence{
			RecurringTask: protocol.RecurringTask{Content: "a person's"}, Schedule: protocol.Schedule{Period: protocol.Yearly},
		})
		for caller, want := range map[*Caller]int{author: 1, stranger: 0, coordinator: 2} {
			Equal(t, "seen by "+caller.Name, len(Call(caller, protocol.RecurrencesList, protocol.Paging{})), want)
		}
		Refused(stranger, protocol.RecurrencesGet, protocol.ByID{ID: agents.ID}, protocol.NotFound)
		Refused(coordinator, protocol.RecurrencesDelete, protocol.ByID{ID: agents.ID}, protocol.Forbidden, "creator")
		Refused(admin, protocol.RecurrencesUpdate, protocol.RecurrenceEdit{ID: agents.ID, Review: protocol.Set(false)}, protocol.Forbidden, "only a person")
		Refused(admin, protocol.RecurrencesUpdate, protocol.RecurrenceEdit{ID: persons.ID, Active: new(false)}, protocol.Forbidden, "only a person")
		Refused(admin, protocol.RecurrencesDelete, protocol.ByID{ID: persons.ID}, protocol.Forbidden, "only a person")
		Call(admin, protocol.RecurrencesUpdate, protocol.RecurrenceEdit{ID: agents.ID, Priority: protocol.Set(new(1))})

		Call(d.Operator, protocol.AgentsUpdate, protocol.AgentEdit{ID: author.ID, Active: new(false)})
		d.Advance(day)
		Contains(t, awaitDue(d), "switched off", "revoked")
		Equal(t, "tasks of a revoked agent", made(d, agents), 0)
	})
}

func TestBadRecurrencesAreRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for fields, cause := range map[string]string{
		`"rule_type":"hourly"`: "rule_type", `"rule_type":"daily","interval":0`: "interval", `"rule_type":"weekly","anchor_weekday":7`: "anchor_weekday",
		`"rule_type":"monthly","anchor_day":32`: "anchor_day", `"rule_type":"daily","timezone":"Mars/Olympus"`: "timezone",
		`"rule_type":"daily","timezone":"Local"`: "timezone", `"rule_type":"daily","time_of_day":"9am"`: "time_of_day",
		`"rule_type":"daily","next_due_at":"soon"`: "next_due_at", `"rule_type":"daily","project_id":"nowhere"`: "no project",
	} {
		status, reply := d.HTTP(http.MethodPost, "/v1/recurrences", `{"content":"x",`+fields+`}`, "X-Agent-Key", d.Operator.Key)
		Equal(t, fields, status, http.StatusBadRequest)
		Contains(t, reply, cause)
	}
}
