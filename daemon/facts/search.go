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
	// A scope with no more entries than this is ranked whole.
	fewEntries = 1000
	// One with no more than this is listed, and the index's matches are checked against the list.
	listedEntries = 5000
)

// textOf returns an entry's key and the contents of its value, free of JSON's escapes.
func textOf(f *store.Fact) string {
	var text strings.Builder
	text.WriteString(f.Key)
	decoder := jsontext.NewDecoder(strings.NewReader(f.Value))
	for {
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

func search(r *store.Reader, by *store.Actor, in protocol.FactSearch) (protocol.FactMatches, error) {
	project, err := work.ProjectID(r.Directory, in.ProjectID)
	if err != nil {
		return protocol.FactMatches{}, err
	}
	scope := store.FactScope{Project: project, Source: in.Source, Key: in.Key, Superseded: in.IncludeSuperseded}
	if !by.Role.AtLeast(protocol.Coordinator) {
		scope.ReadableBy = by.Number
	}
	terms := words.Required(in.Query)
	// Of too many terms, the longest are likely to say the most.
	slices.SortStableFunc(terms, func(x, y string) int { return cmp.Compare(len(y), len(x)) })
	terms = terms[:min(len(terms), maxQueryTerms)]
	wanted := defaultMatches
	if in.Limit != nil {
		wanted = *in.Limit
	}
	candidates, err := gather(r, terms, scope, wanted)
	if err != nil {
		return protocol.FactMatches{}, err
	}
	matches := rank(r, candidates, terms)
	matches = matches[:min(len(matches), wanted)]
	for i := range matches {
		t, err := r.Task(matches[i].TaskNumber)
		if err != nil {
			return protocol.FactMatches{}, err
		}
		matches[i].TaskID = r.TaskID(t.Number)
		matches[i].TaskContent = t.Content
		matches[i].TaskUntrusted = t.Untrusted()
	}
	return protocol.FactMatches{Query: in.Query, Count: len(matches), Results: matches}, nil
}

// gather returns the entries worth ranking.
func gather(r *store.Reader, terms []string, scope store.FactScope, wanted int) ([]store.Fact, error) {
	numbers, few, err := r.FewFacts(scope, listedEntries)
	if err != nil {
		return nil, err
	}
	if few && len(numbers) <= fewEntries {
		return r.Facts(numbers)
	}
	if few {
		scope.Among = numbers
	}
	numbers, err = lookUp(r, terms, scope, wanted)
	if err != nil {
		return nil, err
	}
	return r.Facts(numbers)
}

func lookUp(r *store.Reader, terms []string, scope store.FactScope, wanted int) ([]int64, error) {
	depth := entriesPerTerm
	if scope.ReadableBy != store.Nobody || scope.Project != "" {
		// Each entry in such a scope is found among many that are not, so the terms share half the depth.
		depth = max(wanted, entriesPerTerm/2/max(len(terms), 1))
	}
	numbers, err := r.FactsHolding(terms, scope, depth)
	if err != nil {
		return nil, err
	}
	// Where enough entries hold every term, those that hold only some need not be looked for.
	common := terms
	if len(numbers) < depth {
		if len(terms) == 1 {
			return numbers, nil
		}
		common = nil
		for _, term := range terms {
			found, err := r.FactsHolding([]string{term}, scope, depth)
			if err != nil {
				return nil, err
			}
			numbers = append(numbers, found...)
			if len(found) >= depth {
				common = append(common, term)
			}
		}
	}
	// Older entries can still be the best: those that hold all the common terms, and those that a person stated.
	var scopes []store.FactScope
	if len(common) > 1 && len(common) < len(terms) {
		scopes = append(scopes, scope)
	}
	if len(common) > 0 && scope.Source == "" {
		scope.Source = protocol.HumanStated
		scopes = append(scopes, scope)
	}
	for _, scope := range scopes {
		found, err := r.FactsHolding(common, scope, depth)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, found...)
	}
	return numbers, nil
}

// rank weighs a term by how few of the candidates hold it, so a score says nothing of tasks that are out of scope.
func rank(r *store.Reader, candidates []store.Fact, terms []string) []protocol.FactMatch {
	slices.SortFunc(candidates, func(x, y store.Fact) int { return cmp.Compare(y.Number, x.Number) })
	var splitter words.Splitter
	held := make([][]int, len(candidates)) // the terms that each candidate holds
	holders := make([]float64, len(terms)) // how many candidates hold each term
	for i := range candidates {
		for _, term := range splitter.Split(textOf(&candidates[i])) {
			if which := slices.Index(terms, term.Text); which >= 0 && !slices.Contains(held[i], which) {
				held[i] = append(held[i], which)
				holders[which]++
			}
		}
	}
	weights := make([]float64, len(terms))
	whole := 0.0
	for which := range terms {
		weights[which] = math.Log(2 + float64(len(candidates))/(holders[which]+1))
		whole += weights[which]
	}
	var matches []protocol.FactMatch
	for i := range candidates {
		var share float64
		for _, which := range held[i] {
			share += weights[which] / whole
		}
		if share > 0 {
			fact := view(r, &candidates[i])
			matches = append(matches, protocol.FactMatch{TaskNumber: candidates[i].Task, Fact: fact, Score: math.Round(1000*share*sourceWeight(fact.Provenance)) / 1000})
		}
	}
	slices.SortStableFunc(matches, func(x, y protocol.FactMatch) int { return cmp.Compare(y.Score, x.Score) })
	return matches
}

// sourceWeight weighs a fact by its source. Flags lower it a little, but never to the next source's weight.
func sourceWeight(p protocol.Provenance) float64 {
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
