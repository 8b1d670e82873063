package tui

import (
	"slices"
	"strconv"
	"time"

	"github.com/charmbracelet/bubbles/spinner"

	"delta/protocol"
	"delta/tui/look"
)

const spinnerStep = 100 * time.Millisecond

func (c *console) brand() look.Line { return pick(c.wide(), look.Title.Text(" Δ Delta  "), "") }

func (c *console) tabs() (tabs []look.Line) {
	counts := []int{len(c.inbox.source.value), c.leaseCount()}
	for i, s := range c.screens {
		number, tally := strconv.Itoa(i+1), ""
		if i < len(counts) && counts[i] > 0 {
			tally = " " + strconv.Itoa(counts[i])
		}
		switch {
		case i == c.at:
			tabs = append(tabs, look.Current.Textf(" %s %s%s ", number, s.name, tally))
		case c.width < 80:
			tabs = append(tabs, look.Muted.Text(" "+number+" "))
		default:
			tabs = append(tabs, " "+look.Muted.Text(number)+" "+look.Plain.Text(s.name)+pick(i == 0, look.Warn, look.Muted).Text(tally)+" ")
		}
	}
	return tabs
}

func (c *console) header() look.Line {
	left := c.brand() + look.Join("", c.tabs()...)
	light, word := look.Good.Text("●"), look.Muted.Text(" live ")
	if c.link != live {
		light, word = look.Bad.Text("○"), look.Muted.Text(pick(c.link == connecting, " connecting ", " away "))
	}
	who := ""
	if c.me.loaded {
		who = c.me.value.Agent.Name
	}
	for _, right := range []look.Line{pick(who == "", "", look.Person(who)+"  ") + light + word, light + word} {
		if left.Width()+right.Width() <= c.width {
			return look.Spread(left, right, c.width)
		}
	}
	return look.Spread(left, light+" ", c.width)
}

// banner says what is wrong with the whole picture, if anything.
func (c *console) banner() look.Line {
	old := func() string { return " This picture is " + look.Span(time.Since(c.lostAt)) + " old. " }
	switch {
	case c.link == away:
		return look.Alarm.Text(" reconnecting ") + look.Bad.Text(" The daemon is away."+old())
	case c.link == signedOut && protocol.CodeOf(c.refusal) == protocol.Unauthenticated:
		return look.Alarm.Text(" signed out ") + look.Bad.Text(old()) + look.Hint("L", "sign in again")
	case c.link == signedOut:
		return look.Alarm.Text(" refused ") + " " + look.Hint("L", "sign in again") + look.Bad.Textf("  %v", c.refusal)
	case c.pulse.claims.value.Paused:
		return look.Notice.Text(" paused ") + look.Warn.Text(" No agent gets a new task. ") + pick(c.options.ReadOnly, "", look.Hint("P", "resume claims"))
	}
	return ""
}

// footer is one line, unless a message needs more.
func (c *console) footer() []look.Line {
	const mostLines = 4
	var status look.Line
	switch {
	case c.filtering:
		return []look.Line{c.filterLine()}
	case c.working > 0:
		frames := spinner.Line.Frames
		status = look.Accent.Text(frames[time.Now().UnixMilli()/spinnerStep.Milliseconds()%int64(len(frames))] + " Sending…")
	case time.Now().Before(c.flash.until):
		status = c.flash.line
	}
	if status.Width() > c.width/2 {
		lines := status.Wrap(c.width - 2)
		return each(lines[:min(len(lines), mostLines)], func(line look.Line) look.Line { return (" " + line).Fit(c.width) })
	}
	if status == "" {
		status = c.figures()
	}
	return []look.Line{look.Spread(" "+c.hints(c.width-status.Width()-3), status+" ", c.width)}
}

func (c *console) filterLine() look.Line {
	hint := look.Muted.Text(c.section().list().searches).Cut(c.width*2/3) + " "
	c.filterInput.Width = max(c.width-hint.Width()-5, 1)
	return look.Spread(look.Warn.Text(" / ")+look.Drawn(c.filterInput.View())[0], hint, c.width)
}

func (c *console) figures() (line look.Line) {
	if c.wide() && c.pulse.activity.loaded {
		line = look.Muted.Text(comma(c.pulse.activity.value.FinishedToday)+" done today ") +
			look.Good.Sparkline(c.pulse.activity.value.Finished, 10)
	}
	return look.Join("  ", pick(c.options.ReadOnly, look.Notice.Text(" read-only "), ""), line)
}

// hints shows as many keys as fit. The way to the help always does.
func (c *console) hints(width int) look.Line {
	if len(c.dialogs) > 0 {
		return ""
	}
	back := goes("esc", "back", nil).when(c.reading || len(c.trail) > 0)
	hints := each(slices.DeleteFunc(slices.Concat([]action{back}, c.sectionActions(), c.generalActions()),
		func(a action) bool { return a.off || a.minor }), action.hint)
	for len(hints) > 1 && look.Join("  ", hints...).Width() > width {
		hints = slices.Delete(hints, len(hints)-2, len(hints)-1)
	}
	return look.Join("  ", hints...)
}
