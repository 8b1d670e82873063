package review

import (
	"context"
	"strings"
	"time"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/diff"
	"delta/tui/look"
)

// syntaxBlock is how many lines of a file are coloured at a time.
const syntaxBlock = 200

// colourNearby has one block of the rows in or near sight coloured, off the loop, as a lexer can be made very slow.
func (v *view) colourNearby() {
	d := v.shown()
	if v.colouring {
		return
	}
	f, block := d.uncoloured(d.top, d.top+3*v.bodyHeight)
	if f == nil {
		f, block = d.uncoloured(d.top-v.bodyHeight, d.top)
	}
	if f == nil {
		return
	}
	if f.syntax == nil {
		f.syntax = map[int][]colours{}
	}
	syntax, path, lines := f.syntax, f.Path, f.Lines // expanding a file replaces these, and changes no line
	classify := func(ctx context.Context, _ protocol.Invoker) ([]colours, error) {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		return colourBlock(ctx, path, lines, block), nil
	}
	v.colouring = true
	data.Once(v.session, classify, func(coloured []colours, _ error) {
		v.colouring = false
		syntax[block] = coloured
	})
}

func (d *document) uncoloured(from, to int) (*file, int) {
	for i := max(from, 0); i < min(to, len(d.rows)); i++ {
		r := &d.rows[i]
		f := d.files[r.file]
		for _, part := range []piece{r.left, r.right} {
			block := int(part.line) / syntaxBlock
			if r.kind == codeRow && part.line >= 0 && f.syntax[block] == nil {
				return f, block
			}
		}
	}
	return nil, 0
}

// ink is how a byte of code is drawn.
type ink struct {
	class                  diff.Class
	changed, found, hidden bool
}

var classStyles = [...]look.Style{
	diff.Ordinary: look.Plain, diff.Keyword: look.Accent, diff.Name: look.Code, diff.Literal: look.Warn, diff.Comment: look.Example,
}

// code draws a piece of a line with its sign, in exactly width cells.
func (v *view) code(f *file, part piece, width int) look.Line {
	line := &f.Lines[part.line]
	sign, ground, wordGround := look.Line(" "), look.Plain, look.Plain
	switch line.Kind {
	case diff.Added:
		sign, ground, wordGround = look.Good.Text("+"), look.Added, look.AddedWord
	case diff.Removed:
		sign, ground, wordGround = look.Bad.Text("-"), look.Removed, look.RemovedWord
	}
	if part.from > 0 {
		sign = look.Muted.Text("…") // so that the rest of a line cannot pass for a line of its own
	}
	text, inks := v.inks(f, part)
	var drawn strings.Builder
	drawn.WriteString(string(sign))
	for start := 0; start < len(text); {
		with := inks[start]
		end := start + 1
		for end < len(text) && inks[end] == with {
			end++
		}
		run := classStyles[with.class].Text(text[start:end])
		switch {
		case with.hidden:
			run = look.Alarm.Text(text[start:end])
		case with.found:
			run = look.Notice.Text(text[start:end])
		case with.changed && with.class == diff.Comment: // grey is hard to read on this ground
			run = look.Plain.Text(text[start:end]).On(wordGround)
		case with.changed:
			run = run.On(wordGround)
		}
		drawn.WriteString(string(run))
		start = end
	}
	return look.Line(drawn.String()).Fit(width).On(ground)
}

// inks returns the text of a piece, and the ink of each of its bytes.
func (v *view) inks(f *file, part piece) (string, []ink) {
	index := int(part.line)
	line := &f.Lines[index]
	shown := v.show(line)
	from, to := int(part.from), int(part.to)
	if to == wholeLine {
		to = len(shown.Text)
	}
	inks := make([]ink, to-from)
	each := func(span diff.Span, change func(*ink)) {
		for i := max(span.From, from); i < min(span.To, to); i++ {
			change(&inks[i-from])
		}
	}
	var known colours
	if block := f.syntax[index/syntaxBlock]; block != nil {
		known = block[index%syntaxBlock]
	}
	if known.classes != nil {
		for i, class := range known.classes[from:to] {
			inks[i].class = class
		}
	}
	for _, span := range known.changed {
		each(span, func(i *ink) { i.changed = true })
	}
	// A match may begin in the row before, or end in the next.
	nearFrom := max(from-len(v.search.Text), 0)
	nearTo := min(to+len(v.search.Text), len(shown.Text))
	for _, match := range v.search.Matches(shown.Text[nearFrom:nearTo]) {
		each(diff.Span{From: nearFrom + match[0], To: nearFrom + match[1]}, func(i *ink) { i.found = true })
	}
	for _, span := range shown.Marks {
		each(span, func(i *ink) { i.hidden = true })
	}
	return shown.Text[from:to], inks
}

// show remembers the last lines, as one line may fill the screen. There are two, for side by side.
func (v *view) show(line *diff.Line) diff.Shown {
	last := &v.lastShown[0]
	if line.Kind == diff.Removed {
		last = &v.lastShown[1]
	}
	if last.code != line.Text {
		*last = shownLine{code: line.Text, Shown: diff.Show(line.Text)}
	}
	return last.Shown
}

type shownLine struct {
	code string
	diff.Shown
}

// colours is what is known of a line beyond its text. Its zero value leaves the line plain.
type colours struct {
	classes []diff.Class
	changed []diff.Span
}

func colourBlock(ctx context.Context, path string, lines []diff.Line, block int) []colours {
	first := block * syntaxBlock
	classes := diff.Classify(ctx, path, lines[first:min(first+syntaxBlock, len(lines))])
	all := make([]colours, len(classes))
	for i := range all {
		all[i].classes = classes[i]
		line := &lines[first+i]
		partner := &lines[first+i+line.Partner]
		switch {
		case line.Partner > 0:
			removed, added := diff.ChangedWords(line.Text, partner.Text)
			all[i].changed = removed
			if i+line.Partner < len(all) {
				all[i+line.Partner].changed = added
			}
		case i+line.Partner < 0: // the line that it replaces is in an earlier block
			_, all[i].changed = diff.ChangedWords(partner.Text, line.Text)
		}
	}
	return all
}
