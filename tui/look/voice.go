package look

import "strings"

// Voice says whose words a text is. Each has one look, the same on every screen, that does not rest on colour.
type Voice int

// The voices.
const (
	Agent Voice = iota
	Outside
	Human
)

// VoiceOf is the voice of a text that may be untrusted, or else a person's.
func VoiceOf(untrusted, byPerson bool) Voice {
	switch {
	case untrusted:
		return Outside
	case byPerson:
		return Human
	}
	return Agent
}

// Mark goes before a text of one line.
func (v Voice) Mark() Line {
	switch v {
	case Outside:
		return outside.paint("▒ ")
	case Human:
		return human.paint("◆ ")
	}
	return ""
}

func (v Voice) style() Style { return [...]Style{Plain, outside, human}[v] }

// Cell shows the start of a text, with its mark.
func (v Voice) Cell(text string) Line {
	if text == "" {
		return ""
	}
	return v.Mark() + v.style().Cell(text)
}

// Person names an operator.
func Person(name string) Line { return Human.Mark() + humanName.Text(name) }

// OutsideBadge says in words what the mark of outside text means.
func OutsideBadge() Line { return outsideBadge.paint(" outside text ") }

func (v Voice) gutter() Line {
	return [...]Line{Faint.paint("│ "), outside.paint("▒ "), human.paint("┃ ")}[v]
}

// Quote adds a text behind its voice's gutter, under a line that says who wrote it. Only an agent's is read as
// Markdown: the others are shown to the letter.
func (p *Page) Quote(v Voice, byline Line, text string) {
	if v == Outside {
		byline = Join(" ", OutsideBadge(), byline)
	}
	if byline != "" {
		p.Add(byline)
	}
	if v == Agent {
		p.Document(text)
		return
	}
	p.Indented(v.gutter(), v.gutter(), func(inner *Page) { inner.Text(v.style(), text) })
}

// Document adds Markdown behind the neutral gutter, which keeps it from passing for the console's own labels.
func (p *Page) Document(text string) {
	p.Indented(Agent.gutter(), Agent.gutter(), func(inner *Page) { inner.Markdown(text) })
}

// Verbatim adds output or code behind its voice's gutter, with its spacing kept.
func (p *Page) Verbatim(v Voice, text string) {
	p.Indented(v.gutter(), v.gutter(), func(inner *Page) {
		for row := range strings.SplitSeq(strings.TrimRight(harmless(text), "\n"), "\n") {
			inner.Lines = append(inner.Lines, v.style().paint(row).Chop(inner.Width)...)
		}
	})
}

// Headline adds a title, whole.
func (p *Page) Headline(untrusted bool, text string) {
	if untrusted {
		p.Quote(Outside, "", text)
	} else {
		p.Add(Strong.Text(text))
	}
}
