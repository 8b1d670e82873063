package render

import (
	"strings"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
)

// Check says how the project's check went. It is the only mark on an agent's work that is ever green.
func Check(check *protocol.CheckResult) look.Line {
	switch {
	case check == nil:
		return look.Warn.Text("○ " + check.Words())
	case check.Passed:
		return look.Good.Text("✓ check " + check.Words())
	}
	return look.Alarm.Text(" ✗ check " + check.Words() + " ")
}

// Forecast says whether a change would merge. It is empty where no runner has tried.
func Forecast(forecast *protocol.Forecast) look.Line {
	if forecast != nil && len(forecast.Base)+len(forecast.Others) > 0 {
		return look.Warn.Text(forecast.Words())
	}
	return look.Plain.Text(forecast.Words())
}

// ChangeWarnings are what a reviewer must know of a change, and cannot see in its lines.
func ChangeWarnings(change *protocol.Change) []look.Line {
	var warnings []look.Line
	warn := func(style look.Style, what string, items []string) {
		if len(items) > 0 {
			warnings = append(warnings, style.Text("! "+what+": "+strings.Join(items, ", ")))
		}
	}
	if change.TooLarge {
		warnings = append(warnings, look.Bad.Text("! too large to store whole; read it on its branch"))
	}
	warn(look.Bad, "holds a credential", change.Credentials)
	warn(look.Warn, "changes what decides the check", change.TouchesChecks)
	warn(look.Warn, "work that is not in this change", change.Kept)
	return warnings
}

// Change adds what Delta knows of a change.
func Change(p *look.Page, change *protocol.Change) {
	if change.Empty() {
		p.Field("Change", look.Muted.Text(change.Size()))
	} else {
		p.Field("Delta saw", look.Dotted(Check(change.Check), Forecast(change.Forecast)))
		p.Field("Change", look.Plain.Text(change.Size())+look.Warn.Text(", not handed in").If(!change.HandedIn))
	}
	p.Field("Branch", Branch(change))
	if change.Landing != nil {
		p.Field("Landing", LandingWords(*change.Landing))
	}
	for _, warning := range ChangeWarnings(change) {
		p.Add(warning)
	}
}

// Branch names where a change is.
func Branch(change *protocol.Change) look.Line {
	return look.Code.Text(change.Branch) + look.Muted.Textf(" at %.7s", change.Head)
}

// LandingWords says how far an accepted change has come, and why no further.
func LandingWords(landing protocol.Landing) look.Line {
	return landingStyle(landing.Status).Text(landing.Words())
}

// LandingStatus is that in a word.
func LandingStatus(status protocol.LandingStatus) look.Line {
	mark := "◑ "
	switch status {
	case protocol.Landed:
		mark = "■ "
	case protocol.LandingReturned, protocol.LandingWithdrawn:
		mark = "↩ "
	}
	return landingStyle(status).Text(mark + separatorsToSpaces.Replace(string(status)))
}

func landingStyle(status protocol.LandingStatus) look.Style {
	switch status {
	case protocol.LandingWaits:
		return look.Warn
	case protocol.LandingReturned:
		return look.Bad
	case protocol.LandingWithdrawn:
		return look.Muted
	}
	return look.Accent
}

// Run says in a line who made an attempt, how it ended, and what it took.
func Run(s *data.Session, run protocol.Run) look.Line {
	end := run.EndedAt
	if end == 0 {
		end = s.Now()
	}
	return look.Dotted(
		look.Code.Text(run.Agent),
		look.Muted.Text(run.Harness),
		RunOutcome(run.Outcome),
		look.Muted.Text(look.Span(end.Sub(run.StartedAt))),
		look.Muted.Text(run.Words()),
	)
}

// RunOutcome says how a run ended.
func RunOutcome(outcome protocol.Outcome) look.Line {
	style := look.Plain
	switch outcome {
	case protocol.OutcomeRunning:
		style = look.Accent
	case protocol.OutcomeFailed, protocol.OutcomeParked, protocol.OutcomeOutage, protocol.OutcomeLost:
		style = look.Bad
	}
	return style.Text(separatorsToSpaces.Replace(string(outcome)))
}

// Evidence adds what an agent gave to back its work, each item with what Delta found of it.
func Evidence(p *look.Page, voice look.Voice, evidence []protocol.Evidence) {
	for _, item := range evidence {
		p.Add(EvidenceFinding(item))
		if item.Reason != "" {
			p.Add(look.Muted.Text(item.Reason))
		}
		separator := "  "
		if strings.Contains(item.Ref, "\n") {
			separator = "\n"
		}
		p.Verbatim(voice, item.Ref+separator+string(item.Summary))
	}
}

// EvidenceFinding is not green for a confirmed item: that a commit exists does not say that it works.
func EvidenceFinding(item protocol.Evidence) look.Line {
	finding := look.Muted.Text("○ unchecked")
	switch item.Check {
	case protocol.Confirmed:
		finding = look.Accent.Text("● confirmed")
	case protocol.Contradicted:
		finding = look.Alarm.Text(" ✗ contradicted ")
	case protocol.Unreachable:
		finding = look.Warn.Text("? unreachable")
	}
	return look.Strong.Text(separatorsToSpaces.Replace(string(item.Kind))) + "  " + finding
}
