package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"delta/protocol"
	"delta/tui/look"
)

type recurrences struct {
	*shell
	listOf[protocol.Recurrence]
	made query[[]protocol.TaskSummary]
}

func newRecurrences(sh *shell) *recurrences {
	r := &recurrences{shell: sh}
	r.init("Recurrences", []look.Column{{Title: "TASK"}, {Title: "EVERY", Width: 8}, {Title: "NEXT", Width: 6}, {Title: "STATE", Width: 6}},
		func(item protocol.Recurrence) string { return string(item.ID) },
		func(item protocol.Recurrence) []look.Line {
			return []look.Line{
				look.VoiceOf(item.SourceIngress != "", false).Cell(item.Content), look.Muted.Text(every(item.Schedule)), r.nextDue(item), switchMark(item.Active, 0),
			}
		}, func(item protocol.Recurrence) string { return item.Content })
	return r
}

func every(s protocol.Schedule) string {
	unit := pick(s.Period == protocol.Daily, "day", strings.TrimSuffix(string(s.Period), "ly"))
	return strings.TrimPrefix(count(*cmp.Or(s.Interval, new(1)), unit), "1 ")
}

func (r *recurrences) nextDue(item protocol.Recurrence) look.Line {
	return pick(item.Active, look.Muted.Text("in "+look.Span(item.NextDueAt.Sub(r.now))), "")
}

func (r *recurrences) load() {
	sh := r.shell
	r.want(sh, "", about("recurrence"), pages(mostRows, func(ctx context.Context, paging protocol.Paging) ([]protocol.Recurrence, error) {
		return protocol.RecurrencesList.Call(ctx, sh, paging)
	}))
	if item, ok := r.selected(); ok {
		r.made.want(sh, string(item.ID), paced(eventually, "recurrence", "task"), read(sh, protocol.RecurrencesTasks, protocol.LogPage{ID: item.ID, Paging: logPage}))
	}
}

func (r *recurrences) preview(p *look.Page) look.Line {
	item := r.current()
	p.Add(look.Dotted(switchMark(item.Active, 0), look.Strong.Text(capital(item.Summary))))
	p.Gap()
	p.Field("Last", r.ago(item.LastSpawnedAt))
	r.drawUpkeep(p, item.Upkeep)
	r.drawNextFiring(p, item, r.made.value)
	drawRelatives(p, "Tasks made", r.made.value)
	drawFailure(p, r.made.err)
	return look.Title.Text("Recurrence")
}

func (r *recurrences) drawNextFiring(p *look.Page, item protocol.Recurrence, made []protocol.TaskSummary) {
	date := func(at protocol.Time) look.Line {
		return look.Plain.Text(at.Time().Local().Format("Mon 2 Jan 2006 15:04"))
	}
	if item.Active {
		p.Field("Next", look.Dotted(date(item.NextDueAt), r.nextDue(item)))
		for i, at := range item.Later {
			p.Field(pick(i == 0, "Then", ""), date(at))
		}
	}
	p.Heading("Next task", "")
	if hindrance := r.hindrance(item, made); hindrance != "" {
		p.Text(look.Warn, hindrance)
		p.Gap()
	}
	task := item.Fields()
	task.ProjectID, task.AssignedTo = protocol.ID(item.ProjectName), protocol.ID(item.AssigneeName)
	p.Headline(item.SourceIngress != "", task.Content)
	if drawRouting(p, task); task.Description != "" {
		p.Gap()
		p.Quote(look.VoiceOf(item.SourceIngress != "", false), "", task.Description)
	}
}

// hindrance says why a firing would make no task, as things stand.
func (r *recurrences) hindrance(item protocol.Recurrence, made []protocol.TaskSummary) string {
	open, anyOpen := find(made, func(t protocol.TaskSummary) bool { return t.Status != protocol.Completed })
	switch {
	case !item.Active:
		return "It is switched off, so it makes none."
	case !item.Protected && !slices.ContainsFunc(r.activeAgents(), func(a protocol.Agent) bool { return a.ID == item.CreatedBy.ID }):
		return "It would switch itself off, because the key of its creator has been revoked."
	case item.SkipIfOpen && anyOpen:
		return fmt.Sprintf("It would be skipped, because #%d is unfinished.", open.Number)
	}
	return ""
}

func (r *recurrences) test(item protocol.Recurrence) {
	r.perform(writeThen(r.shell, protocol.RecurrencesTasks, protocol.LogPage{ID: item.ID, Paging: logPage}, "", func(made []protocol.TaskSummary) {
		r.inform("What the next firing would make", func(p *look.Page) { r.drawNextFiring(p, item, made) })
	}))
}

func (r *recurrences) empty(p *look.Page) {
	advise("No task comes back on a schedule.", look.Hint("n", "adds one, such as a weekly check of dependencies."))(p)
}

func (r *recurrences) actions() []action {
	sh, item := r.shell, r.current()
	return []action{
		does("n", "add", func() { r.edit(protocol.Recurrence{SkipIfOpen: true}) }),
		alters("e", "edit", func() { r.edit(item) }),
		opens("t", "test", func() { r.test(item) }),
		switchAction(sh, item.Active, protocol.RecurrencesUpdate, protocol.RecurrenceEdit{ID: item.ID, Active: new(!item.Active)}),
		removeAction(sh, "recurrence", item.Content, "The tasks that it made stay.", protocol.RecurrencesDelete, item.ID),
	}
}
