package render

import (
	"cmp"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
)

// Log adds a query's entries under a heading, each after its age.
func Log[T any](p *look.Page, s *data.Session, heading string, log *data.Query[[]T], entry func(T) (protocol.Time, look.Line)) {
	p.Heading(heading, look.Muted.Text("none yet").If(log.Loaded && len(log.Value) == 0))
	for _, item := range log.Value {
		at, line := entry(item)
		p.Item(AgeColumn(s, at), line)
	}
	p.Failure(log.Err)
}

// AgeColumn starts a line of a log.
func AgeColumn(s *data.Session, at protocol.Time) look.Line { return Age(s, at).FitRight(4) + "  " }

// Outcome shows a text as a success or a failure.
func Outcome(success bool, text string) look.Line {
	if success {
		return look.Good.Text("✓ " + text)
	}
	return look.Bad.Text("✗ " + text)
}

// OnOff shows whether a rule, a channel or the like is switched on, and whether it is failing.
func OnOff(active bool, failures int) look.Line {
	switch {
	case !active && failures > 0:
		return look.Bad.Text("○ off")
	case !active:
		return look.Muted.Text("○ off")
	case failures > 0:
		return look.Bad.Text("✗ failing")
	}
	return look.Good.Text("● on")
}

// Deliveries adds how a channel or a webhook has fared.
func Deliveries(p *look.Page, s *data.Session, log *data.Query[[]protocol.Delivery]) {
	Log(p, s, "Deliveries", log, func(d protocol.Delivery) (protocol.Time, look.Line) {
		var status look.Line
		if d.StatusCode != nil {
			status = look.Muted.Textf("HTTP %d", *d.StatusCode)
		}
		return d.CreatedAt, look.Dotted(Outcome(d.Success, string(d.Event)), status, look.Muted.Text(string(d.Error)))
	})
}

// DeliveryState adds the present trouble of a channel or a webhook, if it has any.
func DeliveryState(p *look.Page, s *data.Session, state protocol.DeliveryState) {
	if state.FailureCount > 0 {
		p.Field("Failures", look.Bad.Textf("%d in a row", state.FailureCount))
	}
	p.Field("Last error", look.Bad.Text(string(state.LastError)))
	p.Field("Next try", Until(s, state.RetryAt))
}

// RuleRuns adds a rule's runs.
func RuleRuns(p *look.Page, s *data.Session, log *data.Query[[]protocol.RuleRun]) {
	Log(p, s, "Runs", log, func(run protocol.RuleRun) (protocol.Time, look.Line) {
		return run.CreatedAt, RuleRun(run, look.Agent)
	})
}

// RuleRun shows what one run of a rule did.
func RuleRun(run protocol.RuleRun, voice look.Voice) look.Line {
	var details []look.Line
	for _, action := range run.Actions {
		details = append(details, voice.Whole(cmp.Or(action.Detail, string(action.Type))))
	}
	number := PaddedNumber(run.TaskNumber)
	if run.Status == protocol.RunSucceeded || run.Status == protocol.RunFailed {
		return Outcome(run.Status == protocol.RunSucceeded, "") + number + look.Dotted(details...)
	}
	return look.Warn.Text("· ") + number + look.Warn.Text("skipped ") + look.Dotted(details...)
}

// Refusals adds an agent's refused attempts, if it has any.
func Refusals(p *look.Page, s *data.Session, attempts []protocol.RefusedAttempt) {
	if len(attempts) > 0 {
		p.Heading("Refused attempts", "")
	}
	for _, attempt := range attempts {
		more := look.Muted.Textf("and %d more", attempt.Unrecorded).If(attempt.Unrecorded > 0)
		line := look.Dotted(look.Bad.Text("tried "+attempt.Tried), look.Muted.Text(attempt.Operation), more)
		p.Item(AgeColumn(s, attempt.CreatedAt), line)
	}
}
