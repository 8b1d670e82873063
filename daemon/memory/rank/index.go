// Package rank is the inverted index of one agent's memories, and the keyword ranking over it.
package rank

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"delta/daemon/words"
	"delta/protocol"
)

// Memory is what the index needs to know of one.
type Memory struct {
	Number, Task int64
	Kind, Text   string
	At           protocol.Time
}

// Index holds no text but its terms. Searches may run together, but not beside a change.
type Index struct {
	terms   map[string]*[]posting
	entries []entry // by rising number
	// These two are read for every posting, so they lie apart from the entries, where they fit the processor's cache.
	lengths []uint16 // in words
	taskOf  []int32

	tasks    []task
	taskByID map[int64]int32
	kinds    map[string]int32

	live      int
	liveTasks int
	length    int     // of all live memories
	logLength float64 // the sum of their lengths' logarithms
	bytes     int
}

// posting says that a term occurs in a memory.
type posting struct {
	entry int32
	count uint16
	first uint16 // where, among the memory's words
}

const none = -1

type entry struct {
	number         int64
	at             protocol.Time
	kind           int32
	previous, next int32 // within its task
	asks           bool  // it ends in a question
	removed        bool
}

type task struct{ last, length int32 }

// New returns an empty index.
func New() *Index {
	return &Index{terms: map[string]*[]posting{}, taskByID: map[int64]int32{}, kinds: map[string]int32{}}
}

// Bytes estimates the memory that the index takes.
func (x *Index) Bytes() int { return x.bytes }

// Add indexes a memory whose number is higher than any before.
func (x *Index) Add(m Memory, splitter *words.Splitter) {
	place, length := int32(len(x.entries)), uint16(0)
	for _, term := range splitter.Split(m.Text) {
		x.post(term.Text, posting{entry: place, count: 1, first: length})
		if term.Role == words.Word && length < math.MaxUint16 {
			length++
		}
	}
	inTask := intern(x.taskByID, m.Task)
	if int(inTask) == len(x.tasks) {
		x.tasks = append(x.tasks, task{last: none})
	}
	end, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(m.Text))
	e := entry{
		number: m.Number, at: m.At, kind: intern(x.kinds, m.Kind),
		previous: x.tasks[inTask].last, next: none, asks: strings.ContainsRune("?？؟", end),
	}
	if x.tasks[inTask].last = place; e.previous != none {
		x.entries[e.previous].next = place
	}
	x.entries, x.lengths, x.taskOf = append(x.entries, e), append(x.lengths, length), append(x.taskOf, inTask)
	x.bytes += 2 * int(unsafe.Sizeof(e))
	x.count(int(place), +1)
}

func intern[K comparable](numbers map[K]int32, key K) int32 {
	number, ok := numbers[key]
	if !ok {
		number = int32(len(numbers))
		numbers[key] = number
	}
	return number
}

func (x *Index) post(term string, p posting) {
	const termOverhead, postingBytes = 80, 12 // with the slack of maps and slices
	list := x.terms[term]
	if list == nil {
		list = new([]posting)
		x.terms[strings.Clone(term)] = list
		x.bytes += termOverhead + len(term)
	} else if last := &(*list)[len(*list)-1]; last.entry == p.entry {
		last.count = min(last.count, math.MaxUint16-1) + 1
		return
	}
	*list = append(*list, p)
	x.bytes += postingBytes
}

func (x *Index) count(place, sign int) {
	e, length := &x.entries[place], int(x.lengths[place])
	if x.live += sign; e.previous == none && e.next == none {
		x.liveTasks += sign
	}
	x.length += sign * length
	x.logLength += float64(sign) * math.Log1p(float64(length))
	x.tasks[x.taskOf[place]].length += int32(sign * length)
}

// Remove takes a memory out, with every term that only it held. A number that is not there is ignored.
func (x *Index) Remove(number int64) {
	found, ok := slices.BinarySearchFunc(x.entries, number, func(e entry, number int64) int { return cmp.Compare(e.number, number) })
	if !ok || x.entries[found].removed {
		return
	}
	e := &x.entries[found]
	e.removed = true
	x.count(found, -1)
	if e.previous != none {
		x.entries[e.previous].next = e.next
	}
	if e.next != none {
		x.entries[e.next].previous = e.previous
	} else {
		x.tasks[x.taskOf[found]].last = e.previous
	}
	for term, list := range x.terms {
		i, ok := slices.BinarySearchFunc(*list, int32(found), func(p posting, entry int32) int { return cmp.Compare(p.entry, entry) })
		if !ok {
			continue
		}
		if *list = slices.Delete(*list, i, i+1); len(*list) == 0 {
			delete(x.terms, term)
		}
	}
}

// typicalLength is a geometric mean, which a few very long memories hardly move.
func (x *Index) typicalLength() float32 {
	return float32(max(1, math.Expm1(x.logLength/float64(x.live))))
}
