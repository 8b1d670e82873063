package rank

import (
	"cmp"
	"math"
	"slices"
	"time"

	"delta/daemon/words"
)

// Query says what to look for.
type Query struct {
	Parts []Part
	Dates string    // a text whose dates favour the memories of those times
	Kind  string    // if set, the only kind to return
	Now   time.Time // in the zone in which dates are meant
	Limit int
}

// Part is a text that a query draws on. Of a long one, only the Most terms that tell most are used.
type Part struct {
	Text   string
	Weight float32
	Most   int
}

// sought is a term of the query that the index holds.
type sought struct {
	text     string
	postings []posting
	weight   float32 // its part's, times its rarity
	repeats  int
	place    int // among the query's words; none for a compound
}

// rarity is BM25's inverse document frequency.
func rarity(holding, all int) float32 {
	return float32(math.Log1p((float64(all-holding) + 0.5) / (float64(holding) + 0.5)))
}

// focus returns the terms to look up, in the order of the query.
func (x *Index) focus(parts []Part) (terms []sought) {
	var splitter words.Splitter
	for _, part := range parts {
		for _, term := range x.telling(part, &splitter) {
			if i := slices.IndexFunc(terms, func(s sought) bool { return s.text == term.text }); i >= 0 {
				terms[i].weight = max(terms[i].weight, term.weight)
			} else {
				terms = append(terms, term)
			}
		}
	}
	return terms
}

func (x *Index) telling(part Part, splitter *words.Splitter) (terms []sought) {
	met, place := map[string]int{}, 0
	for _, term := range splitter.Split(part.Text) {
		s := sought{text: term.Text, place: none}
		if term.Role == words.Word {
			s.place = place
			place++
		}
		list := x.terms[term.Text]
		if i, ok := met[term.Text]; ok {
			terms[i].repeats++
		} else if list != nil && term.Role != words.Piece {
			s.postings, s.weight = *list, part.Weight*rarity(len(*list), x.live)
			met[term.Text] = len(terms)
			terms = append(terms, s)
		}
	}
	if len(terms) <= part.Most {
		return terms
	}
	// In a long text, what is repeated is what it is about.
	for i := range terms {
		terms[i].weight *= 1 + float32(math.Log1p(float64(terms[i].repeats)))
	}
	slices.SortStableFunc(terms, func(a, b sought) int { return cmp.Compare(b.weight, a.weight) })
	terms = terms[:part.Most]
	slices.SortFunc(terms, func(a, b sought) int { return cmp.Compare(met[a.text], met[b.text]) })
	return terms
}
