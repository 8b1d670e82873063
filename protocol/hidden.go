package protocol

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	softHyphen      = '\u00ad'
	arabicMark      = '\u061c'
	nonJoiner       = '\u200c'
	joiner          = '\u200d'
	leftToRightMark = '\u200e'
	rightToLeftMark = '\u200f'
	textStyle       = '\ufe0e'
	emojiStyle      = '\ufe0f'
	blackFlag       = '\U0001f3f4'
)

// taggedFlags are those of England, Scotland and Wales. No other tags are drawn, so any other could spell a message.
var taggedFlags = []string{
	"\U0001f3f4\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f",
	"\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
	"\U0001f3f4\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
}

// leadingFlag returns the tagged flag that text begins with, if any.
func leadingFlag(text string) string {
	for _, flag := range taggedFlags {
		if strings.HasPrefix(text, flag) {
			return flag
		}
	}
	return ""
}

// hidden reports whether a character is a control, or is drawn as nothing.
func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r != '\n' && unicode.IsControl(r)
	}
	if unicode.Is(unicode.Prepended_Concatenation_Mark, r) { // formats by class, but drawn
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// ordinaryAfter reports whether writing puts the hidden character r after the one before it. No kind follows itself,
// so a run, which could encode a message, is never ordinary.
func ordinaryAfter(before, r rune) bool {
	switch {
	case r == softHyphen:
		return !hidden(before) && unicode.In(before, unicode.Letter, unicode.Mark)
	case r == leftToRightMark, r == rightToLeftMark, r == arabicMark:
		return !hidden(before) || before == emojiStyle || before == nonJoiner || before == joiner
	case r == joiner, r == nonJoiner:
		return !hidden(before) || before == emojiStyle
	case unicode.Is(unicode.Variation_Selector, r):
		return !hidden(before) && selects(before, r)
	}
	return false
}

// selects reports whether a variation selector can choose a form of base.
func selects(base, selector rune) bool {
	const firstIdeographic, lastIdeographic = 0xe0100, 0xe011f // the rest would give each character room for a byte
	switch {
	case selector >= firstIdeographic:
		return selector <= lastIdeographic && unicode.Is(unicode.Han, base)
	case selector == textStyle, selector == emojiStyle:
		return base >= utf8.RuneSelf || strings.ContainsRune("#*0123456789", base)
	}
	return base >= utf8.RuneSelf
}

// mark stands for a hidden character.
func mark(r rune) rune {
	const controlPictures = 0x2400
	if r < ' ' {
		return controlPictures + r
	}
	return utf8.RuneError
}
