package credential

import (
	"regexp"
	"strings"
	"sync"
)

// A scanner passes over a text once, and runs a shape's pattern only where one of its openings stands.
type scanner struct {
	shapes   []shape
	patterns []func() *regexp.Regexp
	// byPair leads from the first two bytes of an opening to its list in openings. The list at 0 is empty.
	byPair   [1 << 14]uint16
	openings [][]opening
}

type opening struct {
	text  string
	shape int
}

// pairAt folds letter case, and some other bytes with it; an opening is compared in full afterwards.
func pairAt(text string, at int) int {
	const lowerCase, ascii = 0x20, 0x7f
	return int((text[at]|lowerCase)&ascii)<<7 | int((text[at+1]|lowerCase)&ascii)
}

var theScanner = sync.OnceValue(func() *scanner {
	s := &scanner{shapes: allShapes(), openings: [][]opening{nil}}
	for i, sh := range s.shapes {
		s.patterns = append(s.patterns, sync.OnceValue(sh.compile))
		for text := range strings.SplitSeq(sh.openings, "|") {
			list := &s.byPair[pairAt(text, 0)]
			if *list == 0 {
				*list = uint16(len(s.openings))
				s.openings = append(s.openings, nil)
			}
			s.openings[*list] = append(s.openings[*list], opening{text, i})
		}
	}
	return s
})

func (s *scanner) scan(text string, withDoubtful bool) []Finding {
	var found []Finding
	var searched []int // for each shape, how far its pattern has read; no byte is read twice
	for at := 0; at+1 < len(text); at++ {
		list := s.byPair[pairAt(text, at)]
		if list == 0 {
			continue
		}
		for _, o := range s.openings[list] {
			if len(text)-at < len(o.text) || !strings.EqualFold(text[at:at+len(o.text)], o.text) {
				continue
			}
			sh := &s.shapes[o.shape]
			if sh.doubtful && !withDoubtful || sh.form == token && !startsWord(text, at) {
				continue
			}
			if searched == nil {
				searched = make([]int, len(s.shapes))
			}
			if at >= searched[o.shape] {
				found, searched[o.shape] = s.search(found, o.shape, text, at)
			}
		}
	}
	return found
}

// search adds what a shape matches from an opening on, and returns where it stopped.
func (s *scanner) search(found []Finding, index int, text string, at int) ([]Finding, int) {
	sh := &s.shapes[index]
	window := sh.form.window(text[at:])
	stopped := at
	for _, match := range s.patterns[index]().FindAllStringSubmatchIndex(window, -1) {
		start, end := at+match[2], at+match[3]
		stopped = end
		if sh.form == token && !startsWord(text, start) {
			continue
		}
		if sh.confirm == nil || sh.confirm(text[start:end]) {
			found = append(found, Finding{Kind: sh.kind, Start: start, End: end, rank: index})
		}
	}
	if sh.form != phrase {
		stopped = at + len(window)
	}
	return found, stopped
}

// form says how much of a text, from an opening on, a pattern is shown.
type form int

const (
	token  form = iota // a run of the characters that tokens have, at the start of a word
	phrase             // all the rest; the pattern must match at once
	block              // up to the next block of PEM
)

func (f form) window(rest string) string {
	end := -1
	switch f {
	case token:
		end = strings.IndexFunc(rest, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("_-+/=.~", r) })
	case block:
		if next := strings.Index(rest[1:], pemStart); next >= 0 {
			end = 1 + next
		}
	case phrase:
	}
	if end < 0 {
		return rest
	}
	return rest[:end]
}

// startsWord also holds after an escape that ends in a letter or a digit: \n, %3D, \u0022, or a terminal's colour.
func startsWord(text string, at int) bool {
	endsEscape := func(opener string, length int) bool {
		return at >= length && strings.HasPrefix(text[at-length:], opener)
	}
	if at == 0 || !isAlphanumeric(rune(text[at-1])) || endsEscape(`\`, 2) || endsEscape("%", 3) || endsEscape(`\u`, 6) {
		return true
	}
	const longestColour = 24
	return text[at-1] == 'm' && strings.HasSuffix(strings.TrimRight(text[max(at-longestColour, 0):at-1], "0123456789;"), "[")
}

func isAlphanumeric(r rune) bool { return isDigit(r) || isLower(r) || isUpper(r) }
func isDigit(r rune) bool        { return r >= '0' && r <= '9' }
func isLower(r rune) bool        { return r >= 'a' && r <= 'z' }
func isUpper(r rune) bool        { return r >= 'A' && r <= 'Z' }
