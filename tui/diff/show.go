package diff

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Span is a part of a text, in bytes.
type Span struct{ From, To int }

// Shown is a line of code with every character in sight.
type Shown struct {
	Text string
	// Marks are the parts of Text that name a character, such as <U+202E>.
	Marks []Span
}

const tabWidth = 4

// Show expands tabs, and spells out each character that is invisible or that a terminal would obey.
func Show(code string) Shown {
	if !strings.ContainsFunc(code, func(r rune) bool { return r < ' ' || r > '~' }) {
		return Shown{Text: code}
	}
	var text strings.Builder
	text.Grow(len(code) + 4*tabWidth)
	var marks []Span
	column := 0
	for at := 0; at < len(code); {
		r, size := utf8.DecodeRuneInString(code[at:])
		start := text.Len()
		switch {
		case r == '\t':
			spaces := tabWidth - column%tabWidth
			text.WriteString("    "[:spaces])
			column += spaces - 1
		case r == '\r' && at == len(code)-1:
			text.WriteString("␍")
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&text, "<0x%02X>", code[at])
			marks = append(marks, Span{start, text.Len()})
		case isHidden(r):
			fmt.Fprintf(&text, "<U+%04X>", r)
			marks = append(marks, Span{start, text.Len()})
		default:
			text.WriteRune(r)
		}
		column++
		at += size
	}
	return Shown{Text: text.String(), Marks: marks}
}

func isHidden(r rune) bool {
	const blankBraille = 0x2800
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\t' || r == 0x7f
	}
	return r == blankBraille ||
		unicode.In(r, unicode.Cc, unicode.Cf, unicode.Z, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// conceals leaves out what is usual: a Windows line end, and the joiners within an emoji.
func conceals(code string) bool {
	const joiner, emojiStyle = 0x200d, 0xfe0f
	var previous rune
	for _, r := range strings.TrimSuffix(code, "\r") {
		inEmoji := (r == joiner || r == emojiStyle) && unicode.In(previous, unicode.So, unicode.Sk) || r == joiner && previous == emojiStyle
		if isHidden(r) && !inEmoji {
			return true
		}
		previous = r
	}
	return false
}
