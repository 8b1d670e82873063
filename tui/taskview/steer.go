package taskview

import (
	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/manage"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

// steeringActions stop and redirect the work on one task. details is nil until they have come.
func steeringActions(host screen.Host, t protocol.Task, details *data.TaskDetails) []widget.Action {
	steerable := isUnfinished(&t) && t.Status != protocol.Delegated
	hasRun := details != nil && len(details.Runs) > 0
	holdKey := widget.RowWriteKey("H", "hold", func() { hold(host, t) }).If(steerable && t.ParkedBy == "")
	if !isHeld(&t) {
		holdKey = holdKey.Unlisted()
	}
	return []widget.Action{
		holdKey,
		widget.RowWriteKey("I", "interrupt", func() { interrupt(host, t) }).If(liveRun(details) != nil),
		widget.RowWriteKey("S", "start again", func() { restart(host, t) }).If(steerable && hasRun).Unlisted(),
		widget.RowWriteKey("$", "budget", func() { manage.SetBudget(host, budgetOf(details)) }).If(details != nil && !t.Conversation).Unlisted(),
	}
}

// liveRun returns the run that is going on, or nil.
func liveRun(details *data.TaskDetails) *protocol.Run {
	if details == nil || len(details.Runs) == 0 {
		return nil
	}
	last := &details.Runs[len(details.Runs)-1]
	if last.Outcome != protocol.OutcomeRunning {
		return nil
	}
	return last
}

func budgetOf(t *data.TaskDetails) protocol.Budget {
	if t.Cost.Budget != nil {
		return *t.Cost.Budget
	}
	return protocol.Budget{TaskID: t.ID, TaskNumber: t.Number, Name: t.Content, Untrusted: t.Untrusted(), Spent: t.Cost.WithDescendants}
}

func hold(host screen.Host, t protocol.Task) {
	askForNote(host, t, "hold", "A note, if you like. The run stops, its work is saved, and the task waits for you.", func(note string) data.Job {
		return data.Write(protocol.TasksHold, protocol.Steer{ID: t.ID, Note: note}, "Put "+name(t)+" on hold")
	})
}

func interrupt(host screen.Host, t protocol.Task) {
	askForNote(host, t, "interrupt", "What should it do instead? It stops, reads this, and goes on.", func(note string) data.Job {
		return data.Write(protocol.TasksInterrupt, protocol.Interruption{ID: t.ID, Note: note}, "Interrupted "+name(t))
	})
}

func restart(host screen.Host, t protocol.Task) {
	askForNote(host, t, "start again", "A note, if you like. The next run has a clean workspace, and the old work is kept.", func(note string) data.Job {
		return data.Write(protocol.TasksRestart, protocol.Steer{ID: t.ID, Note: note}, "Started "+name(t)+" again")
	})
}

func (v preview) drawSteering() {
	p, t := v.page, v.task
	if t.ParkedBy != "" {
		p.Field("On hold", look.Person(t.ParkedBy))
	}
	if run := liveRun(t); run != nil {
		p.Field("Doing", look.Dotted(v.voice.Cell(run.Doing), render.Ago(v.session, run.DoingSince)).If(run.Doing != ""))
		p.Field("So far", render.Size(run.Size))
	}
	if whole := t.Cost.WithDescendants.Words(); whole != t.Cost.Own.Words() {
		p.Field("Used", look.Plain.Text(whole)+look.Muted.Text(", with descendants"))
	}
	if t.Cost.Budget != nil {
		p.Field("Budget", render.BudgetUse(*t.Cost.Budget))
	}
}
