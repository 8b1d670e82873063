package protocol

import (
	"iter"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// Template is text with {{name}} placeholders. There are no expressions, and what is filled in is never read again.
type Template string

// parts yields each stretch of plain text with the name that follows it, which is empty after the last.
func (t Template) parts() iter.Seq2[string, string] {
	return func(yield func(text, name string) bool) {
		rest := string(t)
		for {
			before, after, closed := strings.Cut(rest, "}}")
			if !closed {
				yield(rest, "")
				return
			}
			text := rest[:len(before)+len("}}")]
			name := ""
			if open := strings.LastIndex(before, "{{"); open >= 0 {
				name = strings.TrimSpace(before[open+len("{{"):])
				if name != "" {
					text = before[:open]
				}
			}
			rest = after
			if !yield(text, name) {
				return
			}
		}
	}
}

// Names lists the placeholders, in order.
func (t Template) Names() (names []string) {
	for _, name := range t.parts() {
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// Expand fills the placeholders in. The result is text that a task can hold, of at most the given number of
// characters. Where it would be longer, the longest values are cut and marked, so that what follows them is kept.
func (t Template) Expand(most int, lookup func(name string) string) string {
	var texts, values []string
	room := most
	for text, name := range t.parts() {
		value := ""
		if name != "" {
			value = lookup(name)
			value = Storable(value[:min(len(value), (most+1)*utf8.UTFMax)])
		}
		texts = append(texts, text)
		values = append(values, value)
		room -= utf8.RuneCountInString(text)
	}
	longest := fairShare(values, room)
	var out strings.Builder
	for i, text := range texts {
		out.WriteString(text)
		out.WriteString(Shorten(values[i], longest))
	}
	return Shorten(out.String(), most)
}

// fairShare returns the greatest length, at least one, to which values can be cut so that together they fit the room.
func fairShare(values []string, room int) int {
	lengths := make([]int, len(values))
	for i, value := range values {
		lengths[i] = utf8.RuneCountInString(value)
	}
	slices.Sort(lengths)
	for i, length := range lengths {
		if share := room / (len(lengths) - i); length > share {
			return max(share, 1)
		}
		room -= length
	}
	return math.MaxInt
}
