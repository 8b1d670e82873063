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

// VoiceOf is the voice of a text by its flags. A person's words stay theirs on any task.
func VoiceOf(untrusted, byPerson bool) Voice {
	switch {
	case byPerson:
		return Human
	case untrusted:
		return Outside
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

// Whole shows all of a short text as one line, with its mark.
func (v Voice) Whole(text string) Line {
	if text == "" {
		return ""
	}
	return v.Mark() + v.style().Text(text)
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
func (p *Page) Quote(v Voice, byline Line, text string) { p.quote(v, byline, text, v == Agent) }

// Value is [Page.Quote] for a value such as "__init__.py", which Markdown would change.
func (p *Page) Value(v Voice, byline Line, text string) { p.quote(v, byline, text, false) }

func (p *Page) quote(v Voice, byline Line, text string, markdown bool) {
	if v == Outside {
		byline = Join(" ", OutsideBadge(), byline)
	}
	if byline != "" {
		p.Add(byline)
	}
	p.Behind(v, func(inner *Page) {
		if markdown {
			inner.Markdown(text)
		} else {
			inner.Text(v.style(), text)
		}
	})
}

// Behind adds what fill writes behind a voice's gutter, which keeps it from passing for the console's own labels.
func (p *Page) Behind(v Voice, fill func(*Page)) { p.Indented(v.gutter(), v.gutter(), fill) }

// Verbatim adds output or code behind its voice's gutter, with its spacing kept.
func (p *Page) Verbatim(v Voice, text string) {
	p.Behind(v, func(inner *Page) {
		for row := range strings.SplitSeq(strings.TrimRight(sanitizeCode(text), "\n"), "\n") {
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
