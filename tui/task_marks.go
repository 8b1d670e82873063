package tui

import (
	"fmt"
	"time"

	"delta/protocol"
	"delta/tui/look"
)

func number(n int64) look.Line { return pick(n == 0, "", look.Muted.Textf("#%d", n)) }

// numberColumn keeps titles in line, one under another, up to task 999.
func numberColumn(n int64) look.Line { return look.Muted.Textf("#%-3d ", n) }

func taskTitle(t *protocol.Task) look.Line { return look.VoiceOf(t.Untrusted(), false).Cell(t.Content) }

func summaryOf(t protocol.Task) protocol.TaskSummary {
	return protocol.TaskSummary{ID: t.ID, Number: t.Number, Content: protocol.Text(t.Content), Status: t.Status, Untrusted: t.Untrusted()}
}

func summaryLine(t protocol.TaskSummary) look.Line {
	return statusMark(t.Status).Fit(12) + numberColumn(t.Number) + look.VoiceOf(t.Untrusted, false).Cell(string(t.Content))
}

func priorityMark(priority int) look.Line {
	return pick(priority >= protocol.DefaultPriority, look.Muted, pick(priority == protocol.FirstPriority, look.Bad, look.Warn)).Textf("P%d", priority)
}

func statusMark(status protocol.Status) look.Line {
	switch status {
	case protocol.Claimed:
		return look.Accent.Text("● held")
	case protocol.Delegated:
		return look.Muted.Text("↳ delegated")
	case protocol.InReview:
		return look.Warn.Text("◐ in review")
	case protocol.Completed:
		return look.Good.Text("✓ done")
	}
	return look.Plain.Text("○ open")
}

// standing says in a word where a task is, and for an open one what holds it back.
func (sh *shell) standing(t *protocol.Task) look.Line {
	switch {
	case t.Conversation:
		return look.Muted.Text("· talk")
	case t.Status == protocol.Claimed:
		return sh.holderState(t)
	case t.Status != protocol.Open:
		return statusMark(t.Status)
	case t.Parked:
		return look.Bad.Text("! parked")
	case t.PendingDecisions > 0:
		return look.Warn.Text("? asking")
	case t.Blockers > 0:
		return look.Muted.Text("· blocked")
	}
	return look.Plain.Text("○ ready")
}

func (sh *shell) holderState(t *protocol.Task) look.Line {
	switch {
	case t.SessionState == protocol.Errored:
		return look.Bad.Text("✗ errored")
	case t.SessionState == protocol.WaitingInput || t.PendingDecisions > 0:
		return look.Warn.Text("? waiting")
	case sh.now.Sub(t.LastActivityAt) >= protocol.SilentAfter:
		return look.Bad.Text("~ silent")
	}
	return look.Accent.Text("● working")
}

func (sh *shell) countdown(t *protocol.Task, width int) look.Line {
	if t.Status != protocol.Claimed {
		return ""
	}
	left := max(t.LeaseExpiresAt.Sub(sh.now), 0).Round(time.Second)
	share, style := left.Seconds()/float64(max(t.LeaseSeconds, 1)), look.Good
	switch {
	case share < 0.15:
		style = look.Bad
	case share < 0.4:
		style = look.Warn
	}
	return style.Bar(share, width) + " " + look.Muted.Text(fmt.Sprintf("%d:%02d", left/time.Minute, left%time.Minute/time.Second))
}

func checkMark(check protocol.Check) look.Line {
	switch check {
	case protocol.Confirmed:
		return look.Good.Text("✓ confirmed")
	case protocol.Contradicted:
		return look.Alarm.Text(" ✗ contradicted ")
	case protocol.Unreachable:
		return look.Warn.Text("? unreachable")
	}
	return look.Muted.Text("○ unchecked")
}

// nameTasks names the tasks of an action in a few words.
func nameTasks(tasks []protocol.Task) string {
	if len(tasks) == 1 {
		return fmt.Sprintf("#%d", tasks[0].Number)
	}
	return count(len(tasks), "task")
}

// listTasks names each task of an action, above what will happen.
func listTasks(tasks []protocol.Task, consequence string) func(*look.Page) {
	return func(p *look.Page) {
		for i := range tasks {
			p.Row(number(tasks[i].Number) + " " + taskTitle(&tasks[i]))
		}
		p.Gap()
		p.Text(look.Muted, consequence)
	}
}
