package look

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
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
func (s Style) Sparkline(counts []int, width int) (line Line) {
	const steps = 5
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
	Style    Style
	Values   []int
	Label    func(value int) string
	From, To string // the ends of the horizontal axis
	Spaced   bool   // each value has a bar of its own
}

// Chart adds a chart that is the page's width, with columns of up to height rows.
func (p *Page) Chart(c Chart, height int) {
	const axis, lowestTop = 6, 4
	width := p.Width - axis - 1
	if width < 1 || len(c.Values) == 0 {
		return
	}
	columns := c.columns(width)
	top := max(slices.Max(columns), lowestTop)
	for row := height - 1; row >= 0; row-- {
		cells := make([]rune, width)
		for i, value := range columns {
			cells[i] = eighths[max(0, min(scale(value, top, 8*height)-8*row, 8))]
		}
		label := Spaces(axis) + Faint.paint("│")
		if row == height-1 {
			label = Muted.Text(c.Label(top)+" ").FitRight(axis) + Faint.paint("┤")
		}
		p.Row(label + c.Style.paint(string(cells)))
	}
	from, to := Muted.Text(" "+c.From+" "), Muted.Text(" "+c.To)
	p.Row(Spaces(axis) + Faint.paint("╰") + from + Faint.Rule(width-from.Width()-to.Width()) + to)
}

func (c Chart) columns(width int) []int {
	columns := make([]int, width)
	if c.Spaced {
		const fewest = 12
		shown := c.Values[max(0, len(c.Values)-width/2):]
		places := max(len(shown), min(fewest, width/2))
		for i, value := range shown {
			place := places - len(shown) + i
			for x := place*width/places + 1; x < place*width/places+width/places; x++ {
				columns[x] = value
			}
		}
		return columns
	}
	for i := range columns {
		first := i * len(c.Values) / width
		columns[i] = slices.Max(c.Values[first:max(first+1, (i+1)*len(c.Values)/width)])
	}
	return columns
}

// Span gives a length of time in its largest unit.
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/day)
}
