package redact

import (
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// encoding is a way to write characters as escapes.
type encoding struct {
	opener byte
	// unescape reads the escape at the start of a text. Its size is zero if there is none.
	unescape func(text string) (meaning string, size int)
}

var encodings = []encoding{{'\\', unescapeJSON}, {'%', unescapeURL}, {'&', unescapeHTML}}

// each calls found for every escape, in order.
func (e encoding) each(text string, found func(escape Span, meaning string)) {
	for from := 0; ; {
		at := strings.IndexByte(text[from:], e.opener)
		if at < 0 {
			return
		}
		start := from + at
		meaning, size := e.unescape(text[start:])
		if size > 0 {
			found(Span{start, start + size}, meaning)
		}
		from = start + max(size, 1)
	}
}

func (e encoding) decode(text string) (decoded string, changed bool) {
	var out strings.Builder
	copied := 0
	e.each(text, func(escape Span, meaning string) {
		if copied == 0 {
			out.Grow(len(text))
		}
		out.WriteString(text[copied:escape.Start])
		out.WriteString(meaning)
		copied = escape.End
	})
	if copied == 0 {
		return text, false
	}
	out.WriteString(text[copied:])
	return out.String(), true
}

// locate turns spans of the decoded text into spans of the text.
func (e encoding) locate(text string, decoded []Span) []Span {
	type anchor struct{ decoded, encoded int } // the end of an escape, in both texts
	anchors := []anchor{{}}
	e.each(text, func(escape Span, meaning string) {
		last := anchors[len(anchors)-1]
		anchors = append(anchors, anchor{last.decoded + escape.Start - last.encoded + len(meaning), escape.End})
	})
	offset := func(at int) int {
		i, exact := slices.BinarySearchFunc(anchors, at, func(a anchor, at int) int { return a.decoded - at })
		if !exact {
			i--
		}
		return min(anchors[i].encoded+at-anchors[i].decoded, len(text))
	}
	spans := make([]Span, len(decoded))
	for i, span := range decoded {
		spans[i] = Span{offset(span.Start), offset(span.End)}
	}
	return spans
}

// hexAfter reads a prefix and then that many hexadecimal digits.
func hexAfter(text, prefix string, digits int) (rune, bool) {
	rest, ok := strings.CutPrefix(text, prefix)
	if !ok || len(rest) < digits {
		return 0, false
	}
	value, err := strconv.ParseUint(rest[:digits], 16, 16)
	return rune(value), err == nil
}

func unescapeJSON(text string) (string, int) {
	const letters, meanings = `"\/'bfnrt`, "\"\\/'\b\f\n\r\t"
	const size = len(`\u0000`)
	if len(text) < 2 {
		return "", 0
	}
	if i := strings.IndexByte(letters, text[1]); i >= 0 {
		return meanings[i : i+1], 2
	}
	first, ok := hexAfter(text, `\u`, 4)
	if !ok {
		return "", 0
	}
	second, _ := hexAfter(text[size:], `\u`, 4)
	if pair := utf16.DecodeRune(first, second); pair != utf8.RuneError {
		return string(pair), 2 * size
	}
	return string(first), size
}

func unescapeURL(text string) (string, int) {
	value, ok := hexAfter(text, "%", 2)
	if !ok {
		return "", 0
	}
	return string([]byte{byte(value)}), len("%00")
}

func unescapeHTML(text string) (string, int) {
	const longest = len("&#x10FFFF;")
	size := strings.IndexByte(text[:min(len(text), longest)], ';') + 1
	meaning := html.UnescapeString(text[:size])
	if utf8.RuneCountInString(meaning) != 1 {
		return "", 0
	}
	return meaning, size
}
