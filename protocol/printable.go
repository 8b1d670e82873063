package protocol

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable makes stored text harmless on a terminal. Line breaks become "\n" and tabs become spaces. Every other
// character that could move the cursor, start an escape sequence, or reorder or hide text becomes a visible mark.
// What ordinary writing needs is kept: a flag's tags, and a lone soft hyphen, joiner, direction mark or selector.
func Printable[S ~string](text S) string {
	spaced := spacing.Replace(string(text))
	if utf8.ValidString(spaced) && !strings.ContainsFunc(spaced, hidden) {
		return spaced
	}
	var shown strings.Builder
	shown.Grow(len(spaced))
	before := '\n'
	flagEnd := 0
	for i, r := range spaced {
		if r == blackFlag {
			flagEnd = i + len(leadingFlag(spaced[i:]))
		}
		switch {
		case i < flagEnd:
			shown.WriteRune(r)
			before = blackFlag
			continue
		case hidden(r) && !ordinaryAfter(before, r):
			shown.WriteRune(mark(r))
		default:
			shown.WriteRune(r)
		}
		before = r
	}
	return shown.String()
}

// PrintableCode is [Printable] for code and commands, where any hidden character can change the meaning. It marks them all.
func PrintableCode[S ~string](text S) string {
	return strings.Map(func(r rune) rune {
		if hidden(r) {
			return mark(r)
		}
		return r
	}, spacing.Replace(string(text)))
}

// PrintableLine is [Printable] on one line.
func PrintableLine[S ~string](text S) string {
	return strings.Join(strings.Fields(Printable(text)), " ")
}

var spacing = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n", "\t", "    ")

// Trim drops the space around a text. The first of several lines keeps its indent, which the others are aligned with.
func Trim(text string) string {
	trimmed := strings.TrimSpace(text)
	if !strings.Contains(trimmed, "\n") {
		return trimmed
	}
	leading := text[:len(text)-len(strings.TrimLeftFunc(text, unicode.IsSpace))]
	indent := leading[strings.LastIndexAny(leading, "\r\n")+1:]
	return indent + trimmed
}

// Storable replaces what the daemon refuses in any text: NUL, and bytes that are not UTF-8.
func Storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}

// Shorten cuts text to at most the given number of characters, and marks the cut.
func Shorten[S ~string](text S, most int) S {
	if utf8.RuneCountInString(string(text)) <= most {
		return text
	}
	return S([]rune(string(text))[:max(most-1, 0)]) + "…"
}
