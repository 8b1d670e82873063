// Package redact takes one text out of others, in each of the ways that programs commonly write it.
package redact

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"delta/protocol"
)

// maxLayers is how many encodings may lie on top of each other, as with JSON in a string of JSON in a log's line.
const maxLayers = 3

// Redactor replaces one text with [protocol.ErasedMark].
type Redactor struct {
	spellings []string
}

// New returns a redactor for a text that is not empty.
func New(text string) Redactor {
	unix := strings.ReplaceAll(text, "\r\n", "\n")
	var spellings []string
	for _, lines := range []string{text, unix, strings.ReplaceAll(unix, "\n", "\r\n")} {
		spellings = append(spellings, lines, norm.NFC.String(lines), norm.NFD.String(lines))
	}
	slices.Sort(spellings)
	return Redactor{slices.Compact(spellings)}
}

// Span is the bytes from Start up to End.
type Span struct{ Start, End int }

// Find returns where the text is, in order. No two spans overlap.
func (r Redactor) Find(in string) []Span {
	spans := r.find(in, maxLayers)
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var merged []Span
	for _, span := range spans {
		last := len(merged) - 1
		if last >= 0 && span.Start < merged[last].End {
			merged[last].End = max(merged[last].End, span.End)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}

func (r Redactor) find(in string, layers int) []Span {
	var spans []Span
	for _, spelling := range r.spellings {
		for from := 0; ; {
			at := strings.Index(in[from:], spelling)
			if at < 0 {
				break
			}
			start := from + at
			from = start + len(spelling)
			spans = append(spans, Span{start, from})
		}
	}
	if layers == 0 {
		return spans
	}
	for _, e := range encodings {
		decoded, changed := e.decode(in)
		if !changed {
			continue
		}
		if inner := r.find(decoded, layers-1); len(inner) > 0 {
			spans = append(spans, e.locate(in, inner)...)
		}
	}
	return spans
}

// Holds reports whether the text is in another.
func (r Redactor) Holds(in string) bool { return len(r.find(in, maxLayers)) > 0 }

// Reach is how many bytes of the pieces before it a search of one piece must include.
func (r Redactor) Reach() int {
	const growth = 12 // of a byte, through its encodings
	return growth * len(slices.MaxFunc(r.spellings, func(a, b string) int { return len(a) - len(b) }))
}

// Text returns a text with the mark in place of each occurrence.
func (r Redactor) Text(in string) string { return r.Pieces([]string{in})[0] }

// Pieces is [Redactor.Text] for one text in several pieces. The mark goes in the piece where an occurrence starts.
func (r Redactor) Pieces(pieces []string) []string {
	whole := strings.Join(pieces, "")
	spans := r.Find(whole)
	redacted := make([]string, len(pieces))
	copied, end := 0, 0
	for i, piece := range pieces {
		end += len(piece)
		var out strings.Builder
		for len(spans) > 0 && spans[0].Start < end {
			out.WriteString(whole[copied:spans[0].Start])
			out.WriteString(protocol.ErasedMark)
			copied = spans[0].End
			spans = spans[1:]
		}
		if copied < end {
			out.WriteString(whole[copied:end])
			copied = end
		}
		redacted[i] = out.String()
	}
	return redacted
}
