package activity

import (
	"slices"
	"time"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
)

// drawCharts takes the answers newest first.
func drawCharts(p *look.Page, s *data.Session, answers []protocol.Decision) {
	const charts, linesAround = 3, 3
	activity := &s.Stats.Activity.Value
	if len(activity.Depth) == 0 {
		p.Failure(s.Stats.Activity.Err)
		return
	}
	room := max(p.Height+1-charts*linesAround, charts)
	height := room / charts

	counting := look.Warn.Text("counting further back…").If(activity.CountedFrom != 0)
	p.Heading("Throughput", look.Dotted(look.Muted.Text(render.ThroughputTotal(s, activity.Finished)), counting))
	render.Throughput(p, s, activity.Finished, height+room%charts)
	drawDepth(p, activity, height)
	drawWaits(p, answers, height)
}

func drawDepth(p *look.Page, activity *protocol.Activity, height int) {
	toDo := activity.Depth[len(activity.Depth)-1]
	p.Heading("Queue depth", look.Muted.Text(look.Comma(toDo)+" to do"))
	p.Chart(look.Chart{
		Style:  look.Accent,
		Values: activity.Depth,
		Label:  render.ShortNumber,
		From:   look.Span(activity.To.Sub(activity.From)) + " ago",
		To:     "now",
	}, height)
}

func drawWaits(p *look.Page, answers []protocol.Decision, height int) {
	var waits []int // in milliseconds, oldest first
	for _, d := range slices.Backward(answers[:min(len(answers), p.Bars())]) {
		waits = append(waits, max(int(d.AnsweredAt-d.CreatedAt), 1))
	}
	if len(waits) == 0 {
		p.Heading("Time to answer", look.Muted.Text("no answers yet"))
		return
	}
	span := func(ms int) string { return look.Span(time.Duration(ms) * time.Millisecond) }
	sorted := slices.Sorted(slices.Values(waits))
	median := sorted[len(sorted)/2]
	p.Heading("Time to answer", look.Muted.Textf("median %s over %s", span(median), look.Count(len(waits), "answer")))
	p.Chart(look.Chart{
		Style:  look.Warn,
		Values: waits,
		Spaced: true,
		Label:  span,
		From:   "earlier",
		Unit:   "a bar is one answer",
		To:     "latest",
	}, height)
}
