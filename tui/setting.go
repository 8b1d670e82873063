package tui

import (
	"cmp"
	"strings"

	"delta/protocol"
	"delta/tui/look"
)

// What rules, sources, recurrences, webhooks, channels, projects and operators have in common.

var logPage = protocol.Paging{Limit: mostListed}

func switchMark(active bool, failures int) look.Line {
	switch {
	case !active:
		return pick(failures > 0, look.Bad, look.Muted).Text("○ off")
	case failures > 0:
		return look.Bad.Text("✗ failing")
	}
	return look.Good.Text("● on")
}

// switchAction switches the selected thing on or off, with the edit that it is given.
func switchAction[In, Out any](sh *shell, active bool, op protocol.Op[In, Out], in In) action {
	word := pick(active, "off", "on")
	return alters("s", "switch "+word, func() { sh.perform(write(sh, op, in, "Switched it "+word)) })
}

func removeAction(sh *shell, kind, name, consequence string, op protocol.Op[protocol.ByID, protocol.OK], id protocol.ID) action {
	return alters("D", "remove", func() {
		sh.confirm("Remove the "+kind, func(p *look.Page) {
			p.Add(look.Strong.Cell(name))
			p.Gap()
			p.Text(look.Muted, consequence)
		}, write(sh, op, protocol.ByID{ID: id}, "Removed the "+kind))
	})
}

func (sh *shell) drawUpkeep(p *look.Page, u protocol.Upkeep) {
	p.Field("Made by", look.Dotted(actor(u.CreatedBy), sh.ago(u.CreatedAt), pick(u.Protected, look.Muted.Text("no key can change it"), "")))
}

func (sh *shell) drawDeliveryState(p *look.Page, s protocol.DeliveryState) {
	p.Field("Failures", pick(s.FailureCount == 0, "", look.Bad.Textf("%d in a row", s.FailureCount)))
	p.Field("Last error", look.Bad.Text(string(s.LastError)))
	p.Field("Next try", pick(s.RetryAt == 0, "", look.Muted.Text("in "+look.Span(s.RetryAt.Sub(sh.now)))))
}

// wantDeliveries also heeds the events that are sent, because a delivery that succeeds makes none of its own.
func (sh *shell) wantDeliveries(q *query[[]protocol.Delivery], op protocol.Op[protocol.DeliveryFilter, []protocol.Delivery], id protocol.ID) {
	q.want(sh, string(id), func(e *protocol.Event) urgency {
		return max(about("webhook", "channel")(e), paced(eventually, "task", "decision", "answer_link")(e))
	}, read(sh, op, protocol.DeliveryFilter{ID: id, Paging: logPage}))
}

func (sh *shell) drawDeliveries(p *look.Page, q query[[]protocol.Delivery]) {
	drawLog(sh, p, "Deliveries", q, func(d protocol.Delivery) (protocol.Time, look.Line) {
		var status look.Line
		if d.StatusCode != nil {
			status = look.Muted.Textf("HTTP %d", *d.StatusCode)
		}
		return d.CreatedAt, look.Dotted(outcome(d.Success, string(d.Event)), status, look.Muted.Text(string(d.Error)))
	})
}

func outcome(good bool, what string) look.Line {
	return pick(good, look.Good.Text("✓ "+what), look.Bad.Text("✗ "+what))
}

func drawLog[T any](sh *shell, p *look.Page, title string, q query[[]T], entry func(T) (protocol.Time, look.Line)) {
	p.Heading(title, pick(q.loaded && len(q.value) == 0, look.Muted.Text("none yet"), ""))
	for _, item := range q.value {
		at, line := entry(item)
		p.Item(sh.age(at).FitRight(4)+"  ", line)
	}
	drawFailure(p, q.err)
}

// drawRouting says where a task that is yet to be made would go. Its project and assignee are names.
func drawRouting(p *look.Page, task protocol.TaskFields) {
	p.Add(look.Dotted(priorityMark(*cmp.Or(task.Priority, new(protocol.DefaultPriority))), look.Plain.Text(string(task.ProjectID)),
		look.Muted.Text(strings.Join(task.Labels, ", ")), pick(task.AssignedTo == "", "", look.Muted.Text("for ")+look.Code.Text(string(task.AssignedTo))),
		pick(task.Review, look.Muted.Text("needs review"), "")))
}
