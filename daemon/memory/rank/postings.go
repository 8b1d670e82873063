package rank

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"delta/daemon/words"
)

// key stands for a term, so that the index holds no text.
type key uint64

func keyOf(term string) key { return key(xxhash.Sum64String(term)) }

// posting says that a term occurs in a memory.
type posting struct {
	entry int32
	count uint16
	first uint16 // where, among the memory's words
}

// occurrence is a term of the memory that is being added.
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
	long   []longMemory // by rising entry
	bytes  int
}

// longMemory keeps its own terms, at five bytes each, and is asked about each term of a query.
type longMemory struct {
	entry  int32
	keys   []uint32 // their upper halves, rising
	counts []uint8
}

const (
	longFrom = 500 // distinct terms

	// With the slack of maps and slices.
	singleBytes  = 32
	sharedBytes  = 40 // on top of singleBytes
	postingBytes = 10
)

func upperHalf(k key) uint32 { return uint32(k >> 32) }

func (ps *postings) add(terms []occurrence) {
	if len(terms) >= longFrom {
		ps.addLong(terms)
		return
	}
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

func (ps *postings) addLong(terms []occurrence) {
	long := longMemory{entry: terms[0].entry, keys: make([]uint32, len(terms)), counts: make([]uint8, len(terms))}
	for i, o := range terms {
		long.keys[i] = upperHalf(o.key)
		long.counts[i] = uint8(min(o.count, math.MaxUint8))
	}
	ps.long = append(ps.long, long)
	ps.bytes += int(unsafe.Sizeof(long)) + 5*len(terms)
}

// of returns a term's postings, which the caller must not change.
func (ps *postings) of(term string) []posting {
	k := keyOf(term)
	var found []posting
	if list := ps.shared[k]; list != nil {
		found = slices.Clip(*list)
	} else if only, ok := ps.single[k]; ok {
		found = []posting{only}
	}
	for _, long := range ps.long {
		if i, ok := slices.BinarySearch(long.keys, upperHalf(k)); ok {
			found = append(found, posting{entry: long.entry, count: uint16(long.counts[i])})
		}
	}
	return found
}

func (ps *postings) remove(place int32) {
	ps.long = slices.DeleteFunc(ps.long, func(long longMemory) bool { return long.entry == place })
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
