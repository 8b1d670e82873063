// Package words turns text into the terms by which it is found.
//
// Letter case, accents, character width and English and Russian endings make no difference, and the commonest English
// words are dropped. A compound such as lease_ttl, leaseTTL or OPS-214 is found whole and by its parts. Scripts that
// are written without spaces are found by pairs of characters. A term holds only letters, digits, marks, and the dots
// inside a number.
package words

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/unicode/norm"
)

// Role says how a term stands to the text.
type Role uint8

// The roles.
const (
	Word  Role = iota // one of the text's words, in order
	Whole             // a compound whose parts came just before
	Piece             // a fragment that a query may ask for, but is not itself looked up: the 256 of sha256
)

// Term is a word in the form in which it is indexed.
type Term struct {
	Text string
	Role Role
}

// Terms returns each term under which text is to be indexed, once.
func Terms(text string) []string { return distinct(text, Piece) }

// Required returns the terms that a text must hold to match every word of the query, each once.
func Required(query string) []string { return distinct(query, Word) }

func distinct(text string, last Role) (terms []string) {
	for _, term := range new(Splitter).Split(text) {
		if term.Role <= last {
			terms = append(terms, term.Text)
		}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// Splitter splits texts, and remembers the words that it has met, which makes many texts much quicker than one by
// one. Its zero value is ready. It is not safe for concurrent use.
type Splitter struct {
	known map[string][]Term
	terms []Term
}

const mostKnown = 1 << 16

// Split returns the terms of a text in order. The result holds until the next call.
func (s *Splitter) Split(text string) []Term {
	s.terms = s.terms[:0]
	text = norm.NFKC.String(text)
	for text != "" {
		var spacedRun, unspacedRun string
		spacedRun, text = cutAt(text, unspaced)
		unspacedRun, text = cutAt(text, func(r rune) bool { return !unspaced(r) })
		s.addWords(spacedRun)
		s.addPairs(unspacedRun)
	}
	return s.terms
}

func cutAt(text string, stop func(rune) bool) (before, rest string) {
	if i := strings.IndexFunc(text, stop); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

// unspaced reports whether r belongs to a script in which spaces do not mark off words. Korean has spaces, but joins
// particles to its nouns.
func unspaced(r rune) bool {
	const firstThai, longVowel = 0x0e00, 'ー'
	return r >= firstThai && (r == longVowel || unicode.In(r, unicode.L, unicode.M) &&
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

func (s *Splitter) addWords(text string) {
	tokens := words.FromString(text)
	for tokens.Next() {
		start := tokens.Start()
		if tokens.End() == start+1 && !isWordRune(rune(text[start])) {
			continue
		}
		// Unicode ends a word at a hyphen, but OPS-214 is one name.
		for hyphenated(text[tokens.End():]) {
			tokens.Next() // the hyphen
			tokens.Next()
		}
		token := text[start:tokens.End()]
		terms, ok := s.known[token]
		if !ok {
			if s.known == nil || len(s.known) >= mostKnown {
				s.known = map[string][]Term{}
			}
			token = strings.Clone(token)
			terms = termsOf(token)
			s.known[token] = terms
		}
		s.terms = append(s.terms, terms...)
	}
}

func hyphenated(rest string) bool {
	rest, hasHyphen := strings.CutPrefix(rest, "-")
	next, _ := utf8.DecodeRuneInString(rest)
	return hasHyphen && isWordRune(next)
}

func (s *Splitter) addPairs(run string) {
	if utf8.RuneCountInString(run) == 1 {
		s.terms = append(s.terms, Term{run, Word})
		return
	}
	previous := 0
	for i, r := range run {
		end := i + utf8.RuneLen(r)
		if i > 0 {
			s.terms = append(s.terms, Term{run[previous:end], Word})
		}
		if unicode.In(r, unicode.Han, unicode.Hangul) {
			s.terms = append(s.terms, Term{run[i:end], Piece})
		}
		previous = i
	}
}
