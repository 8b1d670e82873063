package tui

import (
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"delta/protocol"
	"delta/tui/look"
)

func (l *eventLog) drawCharts(p *look.Page) {
	const charts, linesAround = 3, 3
	series, room := l.pulse.activity.value, max(p.Height+1-charts*linesAround, charts)
	if len(series.Depth) == 0 {
		drawFailure(p, l.pulse.activity.err)
		return
	}
	height := room / charts
	p.Heading("Throughput", look.Dotted(look.Muted.Textf("%s done in %s", comma(sum(series.Finished)), l.pulse.covered()), l.pulse.stillCounting()))
	drawThroughput(p, series, series.Finished, height+room%charts)
	p.Heading("Queue depth", look.Muted.Textf("%s to do", comma(series.Depth[len(series.Depth)-1])))
	p.Chart(look.Chart{Style: look.Accent, Values: series.Depth, Label: shortNumber, From: look.Span(series.To.Sub(series.From)) + " ago", To: "now"}, height)
	drawWaits(p, l.answers.value, height)
}

func drawThroughput(p *look.Page, series protocol.Activity, finished []int, height int) {
	span, bars := series.To.Sub(series.From), p.Bars()
	p.Chart(look.Chart{
		Style: look.Good, Values: look.Summed(finished, bars), Spaced: true, Label: shortNumber,
		From: look.Span(span) + " ago", Unit: "a bar is " + count(int(span.Minutes())/bars, "minute"), To: "now",
	}, height)
}

// drawWaits takes the answers newest first.
func drawWaits(p *look.Page, answers []protocol.Decision, height int) {
	waits := each(answers[:min(len(answers), p.Bars())], func(d protocol.Decision) int { return max(int(d.AnsweredAt-d.CreatedAt), 1) })
	if len(waits) == 0 {
		p.Heading("Time to answer", look.Muted.Text("no answers yet"))
		return
	}
	slices.Reverse(waits)
	duration := func(ms int) string { return look.Span(time.Duration(ms) * time.Millisecond) }
	p.Heading("Time to answer", look.Muted.Textf("median %s over %s", duration(slices.Sorted(slices.Values(waits))[len(waits)/2]), count(len(waits), "answer")))
	p.Chart(look.Chart{Style: look.Warn, Values: waits, Label: duration, From: "earlier", Unit: "a bar is one answer", To: "latest", Spaced: true}, height)
}

func shortNumber(n int) string {
	return strings.ReplaceAll(humanize.SIWithDigits(float64(n), 0, ""), " ", "")
}

func comma(n int) string { return humanize.Comma(int64(n)) }

func sum(counts []int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}
