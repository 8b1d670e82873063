package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
)

// Number shows a task's number, or nothing for zero.
func Number(n int64) look.Line {
	if n == 0 {
		return ""
	}
	return look.Muted.Textf("#%d", n)
}

// PaddedNumber keeps titles in line, one under another, up to task 999.
func PaddedNumber(n int64) look.Line { return look.Muted.Textf("#%-3d ", n) }

// TaskVoice is the voice of a task's title, and of what agents write under it.
func TaskVoice(t *protocol.Task) look.Voice { return look.VoiceOf(t.Untrusted(), false) }

// Title shows the start of a task's title.
func Title(t *protocol.Task) look.Line { return TaskVoice(t).Cell(t.Content) }

// Summarize keeps what [Summary] shows of a task.
func Summarize(t protocol.Task) protocol.TaskSummary {
	return protocol.TaskSummary{ID: t.ID, Number: t.Number, Content: protocol.Text(t.Content), Status: t.Status, Untrusted: t.Untrusted()}
}

// Summary shows a task in one line.
func Summary(t protocol.TaskSummary) look.Line {
	return status(t.Status).Fit(12) + PaddedNumber(t.Number) + look.VoiceOf(t.Untrusted, false).Cell(string(t.Content))
}

// Summaries adds some tasks under a heading, unless there are none.
func Summaries(p *look.Page, heading string, tasks []protocol.TaskSummary) {
	if len(tasks) == 0 {
		return
	}
	p.Heading(heading, "")
	for _, t := range tasks[:min(len(tasks), data.PreviewLimit)] {
		p.Row(Summary(t))
	}
	if len(tasks) > data.PreviewLimit {
		p.Add(look.Muted.Textf("and %d more", len(tasks)-data.PreviewLimit))
	}
}

// Priority shows a priority, in colour if it is above the default.
func Priority(priority int) look.Line {
	style := look.Muted
	if priority == protocol.FirstPriority {
		style = look.Bad
	} else if priority < protocol.DefaultPriority {
		style = look.Warn
	}
	return style.Textf("P%d", priority)
}

// PriorityOrDefault reads a priority that may be unset.
func PriorityOrDefault(priority *int) int {
	if priority == nil {
		return protocol.DefaultPriority
	}
	return *priority
}

func status(status protocol.Status) look.Line {
	switch status {
	case protocol.Claimed:
		return look.Accent.Text("● held")
	case protocol.Delegated:
		return look.Muted.Text("↳ delegated")
	case protocol.InReview:
		return look.Warn.Text("◐ in review")
	case protocol.Completed:
		return look.Muted.Text("■ done") // not green: that says nothing of whether it works
	}
	return look.Plain.Text("○ open")
}

// Stage says in a word where a task is, and for an open one what holds it back.
func Stage(s *data.Session, t *protocol.Task) look.Line {
	switch t.Stage {
	case protocol.StageConversation:
		return look.Muted.Text("· talk")
	case protocol.StageClaimed:
		return HolderState(s, t)
	case protocol.StageLanding:
		return look.Accent.Text("◑ landing")
	case protocol.StageCompleted:
		if t.Landing == protocol.Landed {
			return LandingStatus(t.Landing)
		}
	case protocol.StageDraft:
		return look.Warn.Text("◌ draft")
	case protocol.StageDelegated:
		if t.Plan {
			return look.Muted.Text("↳ plan")
		}
	case protocol.StageParked:
		if t.ParkedBy != "" {
			return look.Warn.Text("· on hold")
		}
		return look.Bad.Text("! parked")
	case protocol.StageAsking:
		return look.Warn.Text("? asking")
	case protocol.StageBlocked:
		return look.Muted.Text("· blocked")
	case protocol.StageReady, protocol.StageReserved:
		return look.Plain.Text("○ ready")
	}
	return status(t.Status)
}

// HolderState says how the holder of a task is getting on.
func HolderState(s *data.Session, t *protocol.Task) look.Line {
	return cmp.Or(hindrance(s, t), look.Accent.Text("● working"))
}

// IsWorking reports whether the holder of a task is neither in trouble nor waiting.
func IsWorking(s *data.Session, t *protocol.Task) bool { return hindrance(s, t) == "" }

func hindrance(s *data.Session, t *protocol.Task) look.Line {
	switch {
	case t.SessionState == protocol.Errored:
		return look.Bad.Text("✗ errored")
	case t.SessionState == protocol.WaitingInput || t.PendingDecisions > 0:
		return look.Warn.Text("? waiting")
	case s.Now().Sub(t.LastActivityAt) >= protocol.SilentAfter:
		return look.Bad.Text("~ silent")
	}
	return ""
}

// Countdown shows what is left of a lease, with a bar of the given width.
func Countdown(s *data.Session, t *protocol.Task, width int) look.Line {
	if t.Status != protocol.Claimed {
		return ""
	}
	left := max(t.LeaseExpiresAt.Sub(s.Now()), 0).Round(time.Second)
	share := left.Seconds() / float64(max(t.LeaseSeconds, 1))
	style := look.Good
	if share < 0.15 {
		style = look.Bad
	} else if share < 0.4 {
		style = look.Warn
	}
	clock := fmt.Sprintf("%d:%02d", left/time.Minute, left%time.Minute/time.Second)
	return style.Bar(share, width) + " " + look.Muted.Text(clock)
}

// Question adds a question, under who asked it.
func Question(p *look.Page, s *data.Session, d protocol.Decision) {
	var state look.Line
	switch d.Status {
	case protocol.Pending:
		state = look.Warn.Text("open")
	case protocol.Withdrawn:
		state = look.Muted.Text("withdrawn")
	}
	byline := look.Dotted(Actor(d.AskedBy)+look.Muted.Text(" asked"), Ago(s, d.CreatedAt), state)
	voice := look.VoiceOf(d.Untrusted, false)
	if d.AsksPermission() {
		p.Value(voice, byline, protocol.PrintableCode(d.Question))
		return
	}
	p.Quote(voice, byline, d.Question)
}

// Routing says where a task that is yet to be made would go. Its project and assignee are names.
func Routing(p *look.Page, task protocol.TaskFields) {
	assignee := look.Muted.Text("for ") + look.Code.Text(string(task.AssignedTo))
	p.Add(look.Dotted(
		Priority(PriorityOrDefault(task.Priority)),
		look.Plain.Text(string(task.ProjectID)),
		look.Muted.Text(strings.Join(task.Labels, ", ")),
		assignee.If(task.AssignedTo != ""),
		look.Muted.Text("needs review").If(task.Review),
	))
}
