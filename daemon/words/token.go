package words

import (
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// longestTerm is in characters. A longer word is known by its beginning.
const longestTerm = 64

// termsOf returns the terms of what Unicode calls one word.
func termsOf(token string) (terms []Term) {
	parts := partsOf(withoutClitic(token))
	for _, part := range parts {
		folded := fold(part)
		if folded == "" || isStopWord(folded) && !isAcronym(part) {
			continue
		}
		terms = append(terms, Term{stem(folded), Word})
		for _, piece := range lettersAndNumber(folded) {
			terms = append(terms, Term{stem(piece), Piece})
		}
	}
	if len(parts) > 1 {
		terms = append(terms, Term{stem(fold(strings.Join(parts, ""))), Whole})
	}
	return terms
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

func isAcronym(word string) bool { return len(word) > 1 && word == strings.ToUpper(word) }

// partsOf splits a compound at its punctuation and at changes of case. Numbers such as 2.1 and 1,000 stay whole.
func partsOf(token string) (parts []string) {
	runes := []rune(token)
	is := func(class func(rune) bool, i int) bool { return i >= 0 && i < len(runes) && class(runes[i]) }
	var part []rune
	finish := func() {
		if len(part) > 0 {
			parts = append(parts, string(part))
			part = nil
		}
	}
	for i, r := range runes {
		inNumber := is(unicode.IsDigit, i-1) && is(unicode.IsDigit, i+1)
		switch {
		case r == ',' && inNumber && is(unicode.IsDigit, i+3), unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		case r == '.' && inNumber, unicode.IsMark(r) && len(part) > 0:
			part = append(part, r)
		case !isWordRune(r):
			finish()
		case unicode.IsUpper(r) && (is(unicode.IsLower, i-1) || is(unicode.IsLower, i+1) && is(unicode.IsLower, i+2)):
			finish()
			fallthrough
		default:
			part = append(part, r)
		}
	}
	finish()
	return parts
}

// lettersAndNumber splits a word such as sha256, v2.1 or 500ms. A hash, which changes between the two more often, has
// no such pieces.
func lettersAndNumber(word string) (pieces []string) {
	letters := strings.Trim(word, "0123456789.")
	before, after, _ := strings.Cut(word, letters)
	if letters == "" || (before == "") == (after == "") || strings.ContainsFunc(letters, unicode.IsDigit) {
		return nil
	}
	if len(letters) > 1 {
		pieces = append(pieces, letters)
	}
	return append(pieces, before+after)
}

// fold removes letter case and accents.
func fold(word string) string {
	if !isASCII(word) {
		word = norm.NFC.String(strings.Map(withoutAccent, norm.NFD.String(cases.Fold().String(word))))
	}
	runes := []rune(strings.ToLower(word))
	return string(runes[:min(len(runes), longestTerm)])
}

func isASCII(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII })
}

// withoutAccent drops the marks that writers often leave out, and keeps those that spell, such as Indic vowels.
func withoutAccent(r rune) rune {
	const stroked, plain = "øłđħı", "oldhi"
	if i := strings.IndexRune(stroked, r); i >= 0 {
		return rune(plain[i/2])
	}
	if unicode.Is(unicode.Mn, r) && unicode.In(r, unicode.Inherited, unicode.Hebrew, unicode.Arabic) {
		return -1
	}
	return r
}

func stem(word string) string {
	if strings.ContainsFunc(word, unicode.IsDigit) {
		return word
	}
	env := snowballstem.NewEnv(regular(word))
	switch {
	case isASCII(word):
		english.Stem(env)
	case unicode.Is(unicode.Cyrillic, []rune(word)[0]):
		russian.Stem(env)
	}
	return env.Current()
}
