package tui

import (
	"delta/protocol"
	"delta/tui/look"
)

// pulse holds the figures that the header, the footer and the charts share.
type pulse struct {
	*shell
	stats    query[protocol.Stats]
	claims   query[protocol.Claims]
	activity query[protocol.Activity]
	seen     int // of activity's replies
}

// load leaves the series, which cost the most, until the first screen is up.
func (p *pulse) load(withSeries bool) {
	p.stats.want(p.shell, "", paced(shortly, "task"), read(p, protocol.FiguresStats, protocol.None{}))
	p.claims.want(p.shell, "", about("claims"), read(p, protocol.ClaimsStatus, protocol.None{}))
	if lastDay := (p.activity.value.To - 1).Date(); p.now.Date() > lastDay { // no event announces midnight
		p.wantWholeSeries()
	}
	if withSeries {
		p.activity.want(p.shell, "", paced(eventually, "task", "decision"), read(p, protocol.ActivityGet, protocol.None{}))
	}
}

// wantWholeSeries is for a screen with charts. It has the daemon go on counting, and the charts move with the time.
func (p *pulse) wantWholeSeries() {
	if series := &p.activity.value; p.activity.loaded && p.activity.err == nil && !p.activity.busy && (series.CountedFrom != 0 || p.now >= series.To) {
		p.activity.need = max(p.activity.need, shortly)
	}
}

// covered is the span that the series have counted.
func (p *pulse) covered() string {
	series := &p.activity.value
	if series.CountedFrom != 0 {
		return look.Span(p.now.Sub(series.CountedFrom))
	}
	return look.Span(series.To.Sub(series.From))
}

func (p *pulse) stillCounting() look.Line {
	return pick(p.activity.value.CountedFrom == 0, "", look.Warn.Text("counting further back…"))
}

// silence says how much the inbox needs fetching for a holder that may have turned silent, which no event announces.
func (p *pulse) silence() urgency {
	if p.seen != p.activity.replies { // a deadline may have passed before this reply, which names only the next
		p.seen = p.activity.replies
		return eventually
	}
	if due := p.activity.value.NextSilence; due == 0 || p.now <= due {
		return never
	}
	p.activity.value.NextSilence, p.activity.need = 0, max(p.activity.need, eventually)
	return soon
}

func (p *pulse) togglePause() {
	if p.claims.value.Paused {
		p.perform(write(p.shell, protocol.ClaimsResume, protocol.None{}, "Tasks are handed out again"))
		return
	}
	p.confirm("Pause all claims", sentence("No agent gets a new task until you resume. Live leases go on."),
		write(p.shell, protocol.ClaimsPause, protocol.None{}, "Paused claims"))
}
