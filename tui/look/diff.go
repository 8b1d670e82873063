package look

import "strings"

// Diff adds a unified diff, coloured.
func (p *Page) Diff(patch string) {
	p.addCached("diff", patch, func(inner *Page) {
		inHunk := !strings.HasPrefix(patch, "commit ") && !strings.HasPrefix(patch, "diff ")
		for row := range strings.SplitSeq(strings.TrimRight(sanitizeCode(patch), "\n"), "\n") {
			s := Plain
			switch {
			case strings.HasPrefix(row, "diff "):
				inner.Gap()
				s = Strong
				inHunk = false
			case strings.HasPrefix(row, "@@"):
				s = Code
				inHunk = true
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
