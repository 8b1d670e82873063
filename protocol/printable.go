package protocol

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable makes stored text harmless on a terminal. Line breaks become "\n" and tabs become spaces. Every other
// character that could move the cursor, start an escape sequence, or reorder or hide text becomes a visible mark.
func Printable[S ~string](text S) string {
	return strings.Map(visible, spacing.Replace(string(text)))
}

// PrintableLine is [Printable] on one line.
func PrintableLine[S ~string](text S) string {
	return strings.Join(strings.Fields(Printable(text)), " ")
}

var spacing = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n", "\t", "    ")

func visible(r rune) rune {
	const controlPictures, nonJoiner, joiner = 0x2400, 0x200c, 0x200d
	const textStyle, emojiStyle = 0xfe0e, 0xfe0f
	switch {
	case r == '\n', r >= ' ' && r < 0x7f, r == nonJoiner, r == joiner:
		return r
	case r < ' ':
		return controlPictures + r
	case r == textStyle, r == emojiStyle:
		return r
	case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector):
		return utf8.RuneError
	}
	return r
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
