// Package credential finds credentials in text, and masks them. It does not guess from randomness alone, so hashes and
// ids stay. Time grows with the length of the text, and nothing is prepared before the first call.
package credential

import (
	"cmp"
	"slices"
	"strings"
)

// Finding is a credential in a text.
type Finding struct {
	Kind       string // such as "GitHub token"
	Start, End int    // in bytes
	Line       int    // of Start, from 1

	rank int // the place of its shape among all; the first names a credential that has several
}

// Find returns the credentials of a known shape, in order. It is for a text that must stay exact, such as a diff.
func Find(text string) []Finding { return find(text, false) }

// MaskKnown replaces what [Find] finds with marks such as "[masked AWS key]", and returns their kinds. It suits text
// that may hold code: `password = "hunter2"` stays.
func MaskKnown(text string) (masked string, kinds []string) {
	found := Find(text)
	return Replace(text, found), Kinds(found)
}

// FindAll is [Find], and also returns any value that is given to a name such as "password".
func FindAll(text string) []Finding { return find(text, true) }

// Mask is [MaskKnown] for all that [FindAll] finds. It suits logs and notes, where a lost word does little harm.
func Mask(text string) (masked string, kinds []string) {
	found := FindAll(text)
	return Replace(text, found), Kinds(found)
}

// Replace puts a mark in the place of each of a text's findings.
func Replace(text string, found []Finding) string {
	if len(found) == 0 {
		return text
	}
	var masked strings.Builder
	masked.Grow(len(text))
	done := 0
	for _, f := range found {
		masked.WriteString(text[done:f.Start])
		masked.WriteString("[masked " + f.Kind + "]")
		done = f.End
	}
	masked.WriteString(text[done:])
	return masked.String()
}

// Kinds lists the kinds of the findings, sorted and each once.
func Kinds(found []Finding) []string {
	var kinds []string
	for _, f := range found {
		if !slices.Contains(kinds, f.Kind) {
			kinds = append(kinds, f.Kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

func find(text string, withDoubtful bool) []Finding {
	found := joinOverlaps(theScanner().scan(text, withDoubtful))
	line, counted := 1, 0
	for i := range found {
		line += strings.Count(text[counted:found[i].Start], "\n")
		counted = found[i].Start
		found[i].Line = line
	}
	return found
}

func joinOverlaps(found []Finding) []Finding {
	slices.SortFunc(found, func(a, b Finding) int { return cmp.Compare(a.Start, b.Start) })
	var joined []Finding
	for _, f := range found {
		if len(joined) == 0 || f.Start >= joined[len(joined)-1].End {
			joined = append(joined, f)
			continue
		}
		last := &joined[len(joined)-1]
		last.End = max(last.End, f.End)
		if f.rank < last.rank {
			last.Kind = f.Kind
			last.rank = f.rank
		}
	}
	return joined
}
