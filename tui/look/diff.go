package look

import "strings"

// Diff adds a unified diff, coloured.
func (p *Page) Diff(patch string) {
	p.remembered("diff", patch, func(inner *Page) {
		inHunk := !strings.HasPrefix(patch, "commit ") && !strings.HasPrefix(patch, "diff ")
		for row := range strings.SplitSeq(strings.TrimRight(harmless(patch), "\n"), "\n") {
			s := Plain
			switch {
			case strings.HasPrefix(row, "diff "):
				inner.Gap()
				s, inHunk = Strong, false
			case strings.HasPrefix(row, "@@"):
				s, inHunk = Code, true
			case !inHunk:
				s = Muted
			case strings.HasPrefix(row, "+"):
				s = Good
			case strings.HasPrefix(row, "-"):
				s = Bad
			}
			inner.Lines = append(inner.Lines, s.paint(row).Chop(inner.Width)...)
		}
	})
}
