package rank

import (
	"cmp"
	"hash/maphash"
	"maps"
	"math"
	"slices"

	"delta/daemon/words"
)

// key stands for a term, so that the index holds no text.
type key uint64

// The seed ends with the process, so that nobody can test a guessed word against what a spill left on a disk.
var keySeed = maphash.MakeSeed()

func keyOf(term string) key { return key(maphash.String(keySeed, term)) }

// posting says that a term occurs in a memory.
type posting struct {
	entry int32
	count uint16
	first uint16 // where, among the memory's words
}

// occurrence is a posting with its term.
type occurrence struct {
	key key
	posting
}

// tally returns each of a text's terms once, in the order of their keys, and the text's length in words.
func tally(terms []words.Term, place int32, room []occurrence) ([]occurrence, uint16) {
	all := room[:0]
	var length uint16
	for _, term := range terms {
		all = append(all, occurrence{keyOf(term.Text), posting{entry: place, count: 1, first: length}})
		if term.Role == words.Word && length < math.MaxUint16 {
			length++
		}
	}
	slices.SortFunc(all, func(a, b occurrence) int { return cmp.Compare(a.key, b.key) })
	distinct := all[:0]
	for _, o := range all {
		if len(distinct) == 0 || distinct[len(distinct)-1].key != o.key {
			distinct = append(distinct, o)
			continue
		}
		same := &distinct[len(distinct)-1]
		same.count = min(same.count, math.MaxUint16-1) + 1
		same.first = min(same.first, o.first)
	}
	return distinct, length
}

// postings finds the memories that hold a term. Most terms of logs and dumps occur once, so those are kept cheaply.
type postings struct {
	shared map[key]*[]posting
	single map[key]posting
	bytes  int
}

// With the slack of maps and slices.
const (
	singleBytes  = 40
	sharedBytes  = 40 // on top of singleBytes
	postingBytes = 10
)

func newPostings() postings {
	return postings{shared: map[key]*[]posting{}, single: map[key]posting{}}
}

func (ps *postings) add(terms []occurrence) {
	for _, o := range terms {
		if list := ps.shared[o.key]; list != nil {
			*list = append(*list, o.posting)
			ps.bytes += postingBytes
		} else if earlier, ok := ps.single[o.key]; ok {
			delete(ps.single, o.key)
			ps.shared[o.key] = &[]posting{earlier, o.posting}
			ps.bytes += sharedBytes
		} else {
			ps.single[o.key] = o.posting
			ps.bytes += singleBytes
		}
	}
}

// of returns a term's postings, which the caller must not change.
func (ps *postings) of(k key) []posting {
	if list := ps.shared[k]; list != nil {
		return *list
	}
	if only, ok := ps.single[k]; ok {
		return []posting{only}
	}
	return nil
}

// keys returns those of all terms, rising.
func (ps *postings) keys() []key {
	keys := make([]key, 0, len(ps.shared)+len(ps.single))
	keys = slices.AppendSeq(keys, maps.Keys(ps.shared))
	keys = slices.AppendSeq(keys, maps.Keys(ps.single))
	slices.Sort(keys)
	return keys
}

func (ps *postings) remove(place int32) {
	for k, p := range ps.single {
		if p.entry == place {
			delete(ps.single, k)
		}
	}
	for k, list := range ps.shared {
		i, ok := slices.BinarySearchFunc(*list, place, func(p posting, entry int32) int { return cmp.Compare(p.entry, entry) })
		if !ok {
			continue
		}
		*list = slices.Delete(*list, i, i+1)
		if len(*list) == 1 {
			ps.single[k] = (*list)[0]
			delete(ps.shared, k)
		}
	}
}
