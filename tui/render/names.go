// Package render draws the daemon's values where more than one screen shows them, so that each has one look.
package render

import (
	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
)

// Name shows an agent or an operator, or nothing for no id.
func Name(s *data.Session, id protocol.ID) look.Line {
	for _, operator := range s.Directory.Operators.Value {
		if operator.ID == id {
			return look.Person(operator.Name)
		}
	}
	return look.Code.Text(s.Directory.AgentName(id))
}

// Actor shows who did something.
func Actor(by protocol.Actor) look.Line {
	switch by.Kind {
	case protocol.ByOperator:
		return look.Person(by.Name)
	case protocol.ByAgent:
		return look.Code.Text(by.Name)
	}
	return look.Muted.Text("deltad")
}

// Age is how long ago something was, for a column. It is empty for the zero time.
func Age(s *data.Session, then protocol.Time) look.Line {
	if then == 0 {
		return ""
	}
	return look.Muted.Text(look.Span(s.Now().Sub(then)))
}

// Ago is [Age] in a sentence.
func Ago(s *data.Session, then protocol.Time) look.Line {
	if then == 0 {
		return ""
	}
	return look.Muted.Text(look.Span(s.Now().Sub(then)) + " ago")
}

// Until is how long it is until something happens. It is empty for the zero time.
func Until(s *data.Session, then protocol.Time) look.Line {
	if then == 0 {
		return ""
	}
	return look.Muted.Text("in " + look.Span(then.Sub(s.Now())))
}
