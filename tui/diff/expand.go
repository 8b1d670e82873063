package diff

import "errors"

// Text returns the lines of the file after the change, from a diff that has every line.
func (f *File) Text() []string {
	var text []string
	for _, line := range f.Lines {
		if line.Kind == Context || line.Kind == Added {
			text = append(text, line.Text)
		}
	}
	return text
}

// Expand shows up to more unchanged lines on each side of each hunk. text is the whole file after the change.
func (f *File) Expand(text []string, more int) error {
	nextOld, nextNew := 1, 1
	for _, line := range f.Lines {
		isNew := line.New > 0 && line.Kind != Gap
		last := line.New + max(line.Skipped-1, 0)
		if last > len(text) || isNew && text[line.New-1] != line.Text {
			return errors.New("the whole file that was stored does not agree with the diff")
		}
		nextOld = max(nextOld, line.Old+max(line.Skipped, 1))
		nextNew = max(nextNew, line.New+max(line.Skipped, 1))
	}
	if nextNew <= len(text) {
		f.Lines = append(f.Lines, Line{Kind: Gap, Old: nextOld, New: nextNew, Skipped: len(text) - nextNew + 1})
	}

	var lines []Line
	for i, gap := range f.Lines {
		if gap.Kind != Gap {
			lines = append(lines, gap)
			continue
		}
		top, bottom := 0, 0
		if i > 0 {
			top = min(more, gap.Skipped)
		}
		if i < len(f.Lines)-1 || i == 0 {
			bottom = min(more, gap.Skipped-top)
		}
		lines = appendUnchanged(lines, text, gap, 0, top)
		if left := gap.Skipped - top - bottom; left > 0 {
			lines = append(lines, Line{Kind: Gap, Old: gap.Old + top, New: gap.New + top, Skipped: left, Text: gap.Text})
		}
		lines = appendUnchanged(lines, text, gap, gap.Skipped-bottom, gap.Skipped)
	}
	f.Lines = lines
	return nil
}

func appendUnchanged(lines []Line, text []string, gap Line, from, to int) []Line {
	for i := from; i < to; i++ {
		lines = append(lines, Line{Old: gap.Old + i, New: gap.New + i, Text: text[gap.New+i-1]})
	}
	return lines
}
