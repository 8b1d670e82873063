package work

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/mtibben/confusables"

	"delta/store"
)

// reservedNames would pass for a person, or for the daemon, wherever a name is shown.
var reservedNames = []string{"human", "operator", "person", "deltad", "daemon", "none"}

// skeleton is the same for names that look alike: it drops case, accents and punctuation, and folds look-alike letters.
func skeleton(name string) string {
	folded := strings.ToLower(confusables.Skeleton(store.FoldName(name)))
	return strings.Map(func(r rune) rune {
		switch {
		case r == 'i': // a capital I looks like an l
			return 'l'
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return r
		}
		return -1
	}, folded)
}

// LooksLike reports whether a reader could take one name for the other.
func LooksLike(a, b string) bool {
	shape := skeleton(a)
	return shape != "" && shape == skeleton(b)
}

func operatorSkeletons(d *store.Directory) []string {
	return Each(d.Operators(), func(a *store.Actor) string { return skeleton(a.Name) })
}

var reservedSkeletons = sync.OnceValue(func() []string { return Each(reservedNames, skeleton) })

func among(people []string, name string) bool {
	shape := skeleton(name)
	return shape != "" && (slices.Contains(people, shape) || slices.Contains(reservedSkeletons(), shape))
}

// PassesForPerson reports whether a name looks like an operator's, or like a word for one.
func PassesForPerson(d *store.Directory, name string) bool { return among(operatorSkeletons(d), name) }

// SuggestsPerson is [PassesForPerson] for free text, in which any one word may do it.
func SuggestsPerson(d *store.Directory, text string) bool {
	const distinctive = 4 // a shorter name turns up inside other words by chance
	people, shape := operatorSkeletons(d), skeleton(text)
	return slices.ContainsFunc(people, func(name string) bool { return len(name) >= distinctive && strings.Contains(shape, name) }) ||
		slices.ContainsFunc(append(wordsOf(text), text), func(word string) bool { return among(people, word) })
}
