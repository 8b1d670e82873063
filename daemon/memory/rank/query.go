package rank

import (
	"cmp"
	"math"
	"slices"
	"time"

	"delta/daemon/words"
	"delta/protocol"
)

// Query says what to look for.
type Query struct {
	Text    string      // its dates favour the memories of those times
	Project protocol.ID // the reader's
	Kind    string      // if set, the only kind to return
	Now     time.Time   // in the zone in which dates are meant
	Limit   int
}

// mostTerms bounds the work of one search.
const mostTerms = 32

// sought is a term of the query that the index holds.
type sought struct {
	text     string
	postings []posting
	weight   float32 // its rarity
	repeats  int
	place    int // among the query's words; none for a compound
}

// rarity is BM25's inverse document frequency.
func rarity(holding, all int) float32 {
	return float32(math.Log1p((float64(all-holding) + 0.5) / (float64(holding) + 0.5)))
}

// telling returns the terms to look up, in the order of the query.
func (x *Index) telling(text string) (terms []sought) {
	met, place := map[string]int{}, 0
	for _, term := range new(words.Splitter).Split(text) {
		s := sought{text: term.Text, place: none}
		if term.Role == words.Word {
			s.place = place
			place++
		}
		if i, ok := met[term.Text]; ok {
			terms[i].repeats++
			continue
		}
		if term.Role == words.Piece {
			continue
		}
		s.postings = x.holders(term.Text)
		if len(s.postings) > 0 {
			s.weight = rarity(len(s.postings), x.live)
			met[term.Text] = len(terms)
			terms = append(terms, s)
		}
	}
	if len(terms) <= mostTerms {
		return terms
	}
	// In a long text, what is repeated is what it is about.
	for i := range terms {
		terms[i].weight *= 1 + float32(math.Log1p(float64(terms[i].repeats)))
	}
	slices.SortStableFunc(terms, func(a, b sought) int { return cmp.Compare(b.weight, a.weight) })
	terms = terms[:mostTerms]
	slices.SortFunc(terms, func(a, b sought) int { return cmp.Compare(met[a.text], met[b.text]) })
	return terms
}
