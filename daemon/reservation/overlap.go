package reservation

import (
	"slices"
	"strings"
)

const anyFolders = "**"

// pattern is a clean pattern's segments, in lower case because many file systems ignore case.
type pattern []string

func parse(clean string) pattern { return strings.Split(strings.ToLower(clean), "/") }

// overlaps reports whether some path matches both patterns, or one names a folder that the other goes into.
func (p pattern) overlaps(other pattern) bool {
	return intersect(p, other, anyFolders, segmentsMeet) || p.holds(other) || other.holds(p)
}

// covers reports whether p matches a file, or a folder that it is in.
func (p pattern) covers(file pattern) bool {
	return intersect(p, file, anyFolders, segmentsMeet) || p.holds(file)
}

// holds reports whether p matches a folder that inner spells out, as "store" does for "store/*.go".
func (p pattern) holds(inner pattern) bool {
	spelled := 0
	for spelled < len(inner)-1 && !isWild(inner[spelled]) {
		spelled++
	}
	return spelled > 0 && match(append(slices.Clip(p), anyFolders), inner[:spelled], anyFolders, segmentsMeet)
}

func isWild(segment string) bool {
	return strings.Contains(segment, "*") || strings.Contains(segment, "?")
}

func segmentsMeet(a, b string) bool {
	if a == b || !isWild(a) && !isWild(b) {
		return a == b
	}
	return intersect([]rune(a), []rune(b), '*', func(x, y rune) bool { return x == y || x == '?' || y == '?' })
}

// intersect reports whether some sequence matches both a and b, in which star stands for any run of items.
//
// Where both have a star, only what comes before the first and after the last can disagree, since the stars can take
// in the other's middle. Otherwise it is ordinary matching.
func intersect[T comparable](a, b []T, star T, meet func(T, T) bool) bool {
	for len(a) > 0 && len(b) > 0 && a[0] != star && b[0] != star {
		if !meet(a[0], b[0]) {
			return false
		}
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] != star && b[len(b)-1] != star {
		if !meet(a[len(a)-1], b[len(b)-1]) {
			return false
		}
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	switch aStar, bStar := slices.Contains(a, star), slices.Contains(b, star); {
	case aStar && bStar:
		return true
	case bStar:
		return match(b, a, star, meet)
	default:
		return match(a, b, star, meet)
	}
}

// match reports whether wild matches plain, which has no star.
func match[T comparable](wild, plain []T, star T, meet func(T, T) bool) bool {
	w := 0
	p := 0
	afterStar := -1
	taken := 0
	for p < len(plain) {
		switch {
		case w < len(wild) && wild[w] == star:
			w++
			afterStar = w
			taken = p
		case w < len(wild) && meet(wild[w], plain[p]):
			w = w + 1
			p = p + 1
		case afterStar >= 0:
			taken++
			w = afterStar
			p = taken
		default:
			return false
		}
	}
	return !slices.ContainsFunc(wild[w:], func(item T) bool { return item != star })
}
