package render

import (
	"strings"

	"github.com/dustin/go-humanize"

	"delta/tui/data"
	"delta/tui/look"
)

// Throughput adds a chart of finished tasks, from one of the series in [data.Stats].
func Throughput(p *look.Page, s *data.Session, finished []int, height int) {
	activity := &s.Stats.Activity.Value
	span := activity.To.Sub(activity.From)
	bars := p.Bars()
	p.Chart(look.Chart{
		Style:  look.Good,
		Values: look.Summed(finished, bars),
		Spaced: true,
		Label:  ShortNumber,
		From:   look.Span(span) + " ago",
		Unit:   "a bar is " + look.Count(int(span.Minutes())/bars, "minute"),
		To:     "now",
	}, height)
}

// ThroughputTotal says in words what [Throughput] adds up to.
func ThroughputTotal(s *data.Session, finished []int) string {
	total := 0
	for _, n := range finished {
		total += n
	}
	return look.Comma(total) + " done in " + look.Span(s.Stats.CountedSpan())
}

// ShortNumber writes a number for a chart's axis, such as 12k.
func ShortNumber(n int) string {
	return strings.ReplaceAll(humanize.SIWithDigits(float64(n), 0, ""), " ", "")
}
