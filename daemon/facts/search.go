package facts

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"delta/daemon/words"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

const (
	defaultMatches = 20
	maxQueryTerms  = 16
	// A search ranks the newest entries that hold each term, so a common word costs no more than a rare one.
	entriesPerTerm = protocol.MaxFactPage
)

// textOf returns an entry's key and the contents of its value, free of JSON's escapes.
func textOf(f *store.Fact) string {
	var text strings.Builder
	text.WriteString(f.Key)
	for decoder := jsontext.NewDecoder(strings.NewReader(f.Value)); ; {
		token, err := decoder.ReadToken()
		if err != nil {
			return text.String()
		}
		text.WriteString("\n" + token.String())
	}
}

func termsOf(f *store.Fact) []string { return words.Terms(textOf(f)) }

// Reindex brings the search index up to date with an entry whose text has been changed.
func Reindex(tx *store.Tx, number int64) error {
	f, err := tx.Fact(number)
	if err != nil {
		return err
	}
	return tx.ReindexFact(f, termsOf(f))
}

func (b Book) search(r *store.Reader, by *store.Actor, in protocol.FactSearch) (out protocol.FactMatches, err error) {
	scope := store.FactScope{Source: in.Source, Key: in.Key, Superseded: in.IncludeSuperseded}
	if scope.Project, err = work.ProjectID(r.Directory, in.ProjectID); err != nil {
		return out, err
	}
	if !by.Role.AtLeast(protocol.Coordinator) {
		scope.ReadableBy = by.Number
	}
	terms := words.Required(in.Query)
	// Of too many terms, the longest are likely to say the most.
	slices.SortStableFunc(terms, func(x, y string) int { return cmp.Compare(len(y), len(x)) })
	candidates, rarity, err := gather(r, terms[:min(len(terms), maxQueryTerms)], scope)
	if err != nil {
		return out, err
	}
	matches := b.rank(r, candidates, rarity)
	matches = matches[:min(len(matches), *cmp.Or(in.Limit, new(defaultMatches)))]
	for i := range matches {
		t, err := r.Task(matches[i].TaskNumber)
		if err != nil {
			return out, err
		}
		matches[i].TaskID, matches[i].TaskContent, matches[i].TaskUntrusted = r.TaskID(t.Number), t.Content, t.Untrusted()
	}
	return protocol.FactMatches{Query: in.Query, Count: len(matches), Results: matches}, nil
}

// gather returns the entries worth ranking, and the weight of each term. Weights come from the entries in scope alone,
// so a score says nothing of tasks that the caller may not read.
func gather(r *store.Reader, terms []string, scope store.FactScope) (candidates []store.Fact, rarity map[string]float64, err error) {
	var numbers []int64
	look := func(scope store.FactScope, terms ...string) int {
		found, lookErr := r.FactsHolding(terms, scope, entriesPerTerm)
		numbers, err = append(numbers, found...), cmp.Or(err, lookErr)
		return len(found)
	}
	rarity = map[string]float64{}
	var common []string
	for _, term := range terms {
		found := look(scope, term)
		if rarity[term] = math.Log(2 + entriesPerTerm/float64(found+1)); found == entriesPerTerm {
			common = append(common, term)
		}
	}
	// Older entries can still be the best: those that hold all the common terms, and those that a person stated.
	if len(common) > 1 {
		look(scope, common...)
	}
	if len(common) > 0 && scope.Source == "" {
		scope.Source = protocol.HumanStated
		look(scope, common...)
	}
	if err == nil {
		candidates, err = r.Facts(numbers)
	}
	return candidates, rarity, err
}

func (b Book) rank(r *store.Reader, candidates []store.Fact, rarity map[string]float64) []protocol.FactMatch {
	var whole float64
	for _, weight := range rarity {
		whole += weight
	}
	slices.SortFunc(candidates, func(x, y store.Fact) int { return cmp.Compare(y.Number, x.Number) })
	var splitter words.Splitter
	met := map[string]bool{}
	matches := work.Each(candidates, func(f store.Fact) protocol.FactMatch {
		var matched float64
		clear(met)
		for _, term := range splitter.Split(textOf(&f)) {
			if weight, wanted := rarity[term.Text]; wanted && !met[term.Text] {
				matched, met[term.Text] = matched+weight, true
			}
		}
		fact := b.view(r, &f)
		return protocol.FactMatch{TaskNumber: f.Task, Fact: fact, Score: math.Round(1000*matched/whole*reliance(fact.Provenance)) / 1000}
	})
	slices.SortStableFunc(matches, func(x, y protocol.FactMatch) int { return cmp.Compare(y.Score, x.Score) })
	return matches
}

// reliance weighs a fact by its source. Flags lower it a little, but never to the next source's weight.
func reliance(p protocol.Provenance) float64 {
	weight := 0.6
	switch p.Source {
	case protocol.HumanStated:
		weight = 1
	case protocol.AgentObserved:
		weight = 0.8
	case protocol.Imported:
		weight = 0.7
	case protocol.AgentInferred:
	}
	return weight - 0.03*float64(len(p.Flags()))
}
