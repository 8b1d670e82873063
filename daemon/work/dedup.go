package work

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"delta/protocol"
	"delta/store"
)

const (
	defaultThreshold = 0.6
	maxDuplicates    = 5
)

// wordsOf returns a text's distinct words, sorted. In scripts written without spaces, each character counts as one.
func wordsOf(text string) []string {
	var words []string
	for _, run := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
		if strings.ContainsFunc(run, func(r rune) bool {
			return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
		}) {
			words = append(words, strings.Split(run, "")...)
		} else {
			words = append(words, run)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func jaccard(a, b []string) float64 {
	shared := 0
	for _, word := range b {
		if _, found := slices.BinarySearch(a, word); found {
			shared++
		}
	}
	return float64(shared) / float64(max(len(a)+len(b)-shared, 1))
}

func dedup(r *store.Reader, by *store.Actor, in protocol.DedupQuery) (protocol.Duplicates, error) {
	var out protocol.Duplicates
	threshold := *cmp.Or(in.Threshold, new(defaultThreshold))
	words := wordsOf(in.Content)
	longestFirst := slices.SortedStableFunc(slices.Values(words), func(a, b string) int { return len(b) - len(a) })
	titles, err := r.SimilarTitles(longestFirst)
	if err != nil {
		return out, err
	}
	var similar []protocol.Duplicate
	for _, title := range titles {
		if score := jaccard(words, wordsOf(title.Content)); score >= threshold && score > 0 {
			similar = append(similar, protocol.Duplicate{TaskNumber: title.Number, Content: title.Content, Score: math.Round(score*1000) / 1000})
		}
	}
	slices.SortFunc(similar, func(a, b protocol.Duplicate) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.TaskNumber, b.TaskNumber))
	})
	for _, match := range similar {
		t, err := r.Task(match.TaskNumber)
		if err != nil {
			return out, err
		}
		if CanRead(by, t) {
			match.TaskID = r.TaskID(t.Number)
			match.Untrusted = t.Untrusted()
			out.Matches = append(out.Matches, match)
			out.HasDuplicates = true
		}
		if len(out.Matches) == maxDuplicates {
			break
		}
	}
	return out, nil
}
