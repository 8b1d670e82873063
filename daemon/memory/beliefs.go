package memory

import (
	"slices"
	"sync"

	"delta/daemon/words"
)

// How much of their words two texts share, of all that either has.
const (
	duplicateFrom = 0.8 // they say the same
	rivalFrom     = 0.5 // they speak of the same thing, and may disagree
	similarFrom   = 0.2 // one may be meant to replace the other
)

// wordSet is a text's words, sorted.
type wordSet []string

func wordsOf(text string, splitter *words.Splitter) wordSet {
	var set wordSet
	for _, term := range splitter.Split(text) {
		if term.Role == words.Word {
			set = append(set, term.Text)
		}
	}
	slices.Sort(set)
	return slices.Compact(set)
}

func (s wordSet) has(word string) bool {
	_, ok := slices.BinarySearch(s, word)
	return ok
}

// likeness is the Jaccard index.
func (s wordSet) likeness(other wordSet) float64 {
	shared := 0
	for _, word := range s {
		if other.has(word) {
			shared++
		}
	}
	return float64(shared) / float64(max(1, len(s)+len(other)-shared))
}

// belief is a memory that may take a place in a briefing.
type belief struct {
	scored
	words wordSet
}

// likeness is 0 for memories that differ in standing: outside text, another project's habit or failed work must not
// displace what is better founded, nor an agent's note a person's words.
func (b belief) likeness(other belief) float64 {
	if b.Untrusted != other.Untrusted || b.Project != other.Project || b.Reviewer != other.Reviewer || b.Setback != other.Setback {
		return 0
	}
	return b.words.likeness(other.words)
}

func (b belief) isNewerThan(other belief) bool {
	return b.OccurredAt > other.OccurredAt || b.OccurredAt == other.OccurredAt && b.Number > other.Number
}

// aloneHolds reports whether b has one of the words that were asked about, and other lacks it.
func (b belief) aloneHolds(asked wordSet, other belief) bool {
	return slices.ContainsFunc(b.words, func(word string) bool { return asked.has(word) && !other.words.has(word) })
}

// chooseBeliefs takes up to most of the ranked memories, and counts the near-duplicates that it passed over. The newest
// of those takes their one place, unless the topic names what sets an older one apart. A newer rival goes before an older.
func chooseBeliefs(ranked []scored, topic string, most int) ([]scored, int) {
	var splitter words.Splitter
	asked := sync.OnceValue(func() wordSet { return wordsOf(topic, &splitter) })
	var beliefs []belief
	duplicates := 0
	for _, m := range ranked {
		next := belief{m, wordsOf(m.Text, &splitter)}
		same := slices.IndexFunc(beliefs, func(b belief) bool { return next.likeness(b) >= duplicateFrom })
		if same >= 0 && !next.isNewerThan(beliefs[same]) {
			duplicates++
			continue
		}
		if same >= 0 && !beliefs[same].aloneHolds(asked(), next) {
			duplicates++
			beliefs[same] = next
			continue
		}
		if len(beliefs) == most {
			break
		}
		place := slices.IndexFunc(beliefs, func(b belief) bool { return next.isNewerThan(b) && next.likeness(b) >= rivalFrom })
		if place < 0 {
			place = len(beliefs)
		}
		beliefs = slices.Insert(beliefs, place, next)
	}
	chosen := make([]scored, len(beliefs))
	for i, b := range beliefs {
		chosen[i] = b.scored
	}
	return chosen, duplicates
}

// similarTo keeps the memories that say much of what a text says.
func similarTo(text string, found []scored) []scored {
	var splitter words.Splitter
	said := wordsOf(text, &splitter)
	return slices.DeleteFunc(found, func(m scored) bool { return said.likeness(wordsOf(m.Text, &splitter)) < similarFrom })
}
