package tui

import (
	"strconv"
	"time"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
)

func (r *root) brand() look.Line { return look.Title.Text(" Δ Delta  ").If(r.wide()) }

// screenTabs shows only the numbers of the other screens where their names would not fit.
func (r *root) screenTabs() []look.Line {
	const namesFrom, lightWidth = 80, 2
	tabs := r.nav.screenTabs(r.width >= namesFrom)
	if r.brand().Width()+look.Join("", tabs...).Width()+lightWidth > r.width {
		return r.nav.screenTabs(false)
	}
	return tabs
}

func (n *navigation) screenTabs(withNames bool) []look.Line {
	var tabs []look.Line
	for i, s := range n.screens {
		number := strconv.Itoa(i + 1)
		count := ""
		if s.Count != nil && s.Count() > 0 {
			count = " " + strconv.Itoa(s.Count())
		}
		countStyle := look.Muted
		if s.Urgent {
			countStyle = look.Warn
		}
		switch {
		case i == n.current:
			tabs = append(tabs, look.Current.Textf(" %s %s%s ", number, s.Name, count))
		case withNames:
			tabs = append(tabs, " "+look.Muted.Text(number)+" "+look.Plain.Text(s.Name)+countStyle.Text(count)+" ")
		default:
			tabs = append(tabs, look.Muted.Text(" "+number+" "))
		}
	}
	return tabs
}

func (r *root) header() look.Line {
	left := r.brand() + look.Join("", r.screenTabs()...)
	light := look.Bad.Text("○")
	word := " away "
	switch r.session.State() {
	case data.Live:
		light = look.Good.Text("●")
		word = " live "
	case data.Connecting:
		word = " connecting "
	}
	state := light + look.Muted.Text(word)
	var operator look.Line
	if me := &r.session.Directory.Me; me.Loaded {
		operator = look.Person(me.Value.Agent.Name) + "  "
	}
	for _, right := range []look.Line{operator + state, state} {
		if left.Width()+right.Width() <= r.width {
			return look.Spread(left, right, r.width)
		}
	}
	return look.Spread(left, light+" ", r.width)
}

// banner says what is wrong with the whole picture, if anything.
func (r *root) banner() look.Line {
	s := r.session
	age := func() string { return " This picture is " + look.Span(time.Since(s.LostAt())) + " old. " }
	switch {
	case s.State() == data.Away:
		return look.Alarm.Text(" reconnecting ") + look.Bad.Text(" The daemon is away."+age())
	case s.State() == data.SignedOut && protocol.CodeOf(s.StreamErr()) == protocol.Unauthenticated:
		return look.Alarm.Text(" signed out ") + look.Bad.Text(age()) + look.Hint("L", "sign in again")
	case s.State() == data.SignedOut:
		return look.Alarm.Text(" refused ") + " " + look.Hint("L", "sign in again") + look.Bad.Textf("  %v", s.StreamErr())
	case s.Stats.Claims.Value.Paused:
		resume := look.Hint("P", "resume claims").If(!s.ReadOnly())
		return look.Notice.Text(" paused ") + look.Warn.Text(" No agent gets a new task. ") + resume
	}
	return ""
}
