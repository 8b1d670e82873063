package look

import (
	"math"
	"slices"
	"strings"
)

var eighths = []rune(" ▁▂▃▄▅▆▇█")

// Bar shows a share from 0 to 1.
func (s Style) Bar(share float64, width int) Line {
	full := int(math.Ceil(max(0, min(share, 1)) * float64(width)))
	return s.paint(strings.Repeat("━", full)) + Faint.paint(strings.Repeat("┄", width-full))
}

// Summed adds up runs of counts, so that n are left.
func Summed(counts []int, n int) []int {
	sums := make([]int, n)
	for i, count := range counts {
		sums[i*n/len(counts)] += count
	}
	return sums
}

// Sparkline shows counts in one row. It stays short of the row above, and small counts stay small.
func (s Style) Sparkline(counts []int, width int) Line {
	const steps = 5
	var line Line
	sums := Summed(counts, width)
	top := max(slices.Max(sums), steps)
	for _, sum := range sums {
		if sum == 0 {
			line += Faint.paint("▁")
		} else {
			line += s.paint(string(eighths[1+scale(sum, top, steps)]))
		}
	}
	return line
}

// scale maps a value up to top onto 0 to steps. Only zero maps to zero.
func scale(value, top, steps int) int { return (value*steps + top - 1) / max(top, 1) }

// Chart is a column chart, oldest value at the left.
type Chart struct {
	Style          Style
	Values         []int
	Label          func(value int) string
	From, Unit, To string // along the horizontal axis
	Spaced         bool   // each of the last [Page.Bars] values has a bar of its own
}

const axisWidth = 5

func (p *Page) plotWidth() int { return p.Width - axisWidth - 1 }

// Bars is how many bars of one width, with equal gaps, fill a chart best. It divides 60.
func (p *Page) Bars() int {
	const leastPitch = 3
	best, width := 6, p.plotWidth()
	for _, bars := range []int{10, 12, 15, 20, 30} {
		if width/bars >= leastPitch && (width%bars <= width%best || bars <= 12) {
			best = bars
		}
	}
	return best
}

// Chart adds a chart that is the page's width, with columns of up to height rows.
func (p *Page) Chart(c Chart, height int) {
	const lowestTop, fewestPlaces = 4, 12
	width := p.plotWidth()
	if width < 1 || len(c.Values) == 0 {
		return
	}
	columns := stretched(c.Values, width)
	if c.Spaced {
		columns = spaced(c.Values, min(p.Bars(), max(len(c.Values), fewestPlaces)), width)
	}
	top := max(slices.Max(columns), lowestTop)
	eighthsToTop := max(8*height-4, 6) // level with the tick, and clear of the line above
	for row := height - 1; row >= 0; row-- {
		cells := make([]rune, width)
		for i, value := range columns {
			cells[i] = eighths[max(0, min(scale(value, top, eighthsToTop)-8*row, 8))]
		}
		label := Spaces(axisWidth) + Faint.paint("│")
		if row == height-1 {
			label = Muted.Text(c.Label(top)+" ").FitRight(axisWidth) + Faint.paint("┤")
		}
		p.Row(label + c.Style.paint(string(cells)))
	}
	from := Muted.Text(" " + c.From + " ")
	to := Muted.Text(" " + c.To)
	var unit Line
	rule := width - from.Width() - to.Width()
	if c.Unit != "" && len(c.Unit)+4 <= rule {
		unit = Muted.Text(" " + c.Unit + " ")
	}
	rule -= unit.Width()
	p.Row(Spaces(axisWidth) + Faint.paint("╰") + from + Faint.Rule(rule/2) + unit + Faint.Rule(rule-rule/2) + to)
}

func spaced(values []int, bars, width int) []int {
	columns := make([]int, width)
	pitch := width / bars
	shown := values[max(0, len(values)-bars):]
	left := width%bars/2 + (bars-len(shown))*pitch
	for i, value := range shown {
		for x := min(1, pitch-1); x < pitch && pitch > 0; x++ {
			columns[left+i*pitch+x] = value
		}
	}
	return columns
}

func stretched(values []int, width int) []int {
	columns := make([]int, width)
	for i := range columns {
		first := i * len(values) / width
		columns[i] = slices.Max(values[first:max(first+1, (i+1)*len(values)/width)])
	}
	return columns
}
