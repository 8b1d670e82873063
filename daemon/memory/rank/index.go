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
	Project      protocol.ID
	SendBack     bool // it is a reviewer's words
}

// Index holds no text. Searches may run together, but not beside a change.
type Index struct {
	postings postings // those since the last spill
	spill    spill
	entries  []entry // by rising number
	// These are read for every posting, so they lie apart from the entries, where they fit the processor's cache.
	lengths []uint16 // in words
	taskOf  []int32
	norms   []float32 // the length of its vector of terms

	tasks    []task
	taskByID map[int64]int32
	kinds    map[string]int32
	projects map[protocol.ID]int32
	room     []occurrence // for Add

	live      int
	liveTasks int
	length    int     // of all live memories
	logLength float64 // the sum of their lengths' logarithms
}

const (
	none      = -1
	noProject = 0
)

type entry struct {
	number         int64
	at             protocol.Time
	kind, project  int32
	previous, next int32 // within its task
	asks           bool  // it ends in a question
	sendBack       bool
	removed        bool
}

type task struct{ last, length int32 }

// New returns an empty index.
func New() *Index {
	return &Index{
		postings: newPostings(),
		taskByID: map[int64]int32{}, kinds: map[string]int32{}, projects: map[protocol.ID]int32{"": noProject},
	}
}

// Bytes estimates the memory that the index takes.
func (x *Index) Bytes() int {
	const entryBytes, taskBytes = 64, 40
	return x.postings.bytes + x.spill.bytes() + entryBytes*len(x.entries) + taskBytes*len(x.tasks) + int(unsafe.Sizeof(occurrence{}))*cap(x.room)
}

// Add indexes a memory whose number is higher than any before.
func (x *Index) Add(m Memory, splitter *words.Splitter) {
	place := int32(len(x.entries))
	terms, length := tally(splitter.Split(m.Text), place, x.room)
	x.room = terms
	x.postings.add(terms)
	var squares float64 // wide, so that the order of the keys does not show in the result
	for _, term := range terms {
		weight := float64(damped(int(term.count)))
		squares += weight * weight
	}

	inTask := intern(x.taskByID, m.Task)
	if int(inTask) == len(x.tasks) {
		x.tasks = append(x.tasks, task{last: none})
	}
	end, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(m.Text))
	e := entry{
		number: m.Number, at: m.At, kind: intern(x.kinds, m.Kind), project: intern(x.projects, m.Project),
		previous: x.tasks[inTask].last, next: none, asks: strings.ContainsRune("?？؟", end), sendBack: m.SendBack,
	}
	x.tasks[inTask].last = place
	if e.previous != none {
		x.entries[e.previous].next = place
	}
	x.entries = append(x.entries, e)
	x.lengths = append(x.lengths, length)
	x.taskOf = append(x.taskOf, inTask)
	x.norms = append(x.norms, float32(math.Sqrt(squares)))
	x.count(int(place), +1)
}

// holders returns a term's postings, which the caller must not change.
func (x *Index) holders(term string) []posting {
	k := keyOf(term)
	spilled := x.spill.of(k)
	if len(spilled) == 0 {
		return x.postings.of(k)
	}
	if x.live < len(x.entries) {
		spilled = slices.DeleteFunc(spilled, func(p posting) bool { return x.entries[p.entry].removed })
	}
	return append(spilled, x.postings.of(k)...)
}

func intern[K comparable](numbers map[K]int32, key K) int32 {
	number, ok := numbers[key]
	if !ok {
		number = int32(len(numbers))
		numbers[key] = number
	}
	return number
}

func (x *Index) count(place, sign int) {
	e, length := &x.entries[place], int(x.lengths[place])
	x.live += sign
	if e.previous == none && e.next == none {
		x.liveTasks += sign
	}
	x.length += sign * length
	x.logLength += float64(sign) * math.Log1p(float64(length))
	x.tasks[x.taskOf[place]].length += int32(sign * length)
}

func (x *Index) find(number int64) (int, bool) {
	return slices.BinarySearchFunc(x.entries, number, func(e entry, number int64) int { return cmp.Compare(e.number, number) })
}

// Restate gives a memory a new time and project. A number that is not there is ignored.
func (x *Index) Restate(number int64, at protocol.Time, project protocol.ID) {
	if place, ok := x.find(number); ok {
		x.entries[place].at = at
		x.entries[place].project = intern(x.projects, project)
	}
}

// projectWeights returns what a memory's score is multiplied by, for a reader in a project or in none.
func (x *Index) projectWeights(project protocol.ID) func(*entry) float32 {
	const elsewhere = 0.5
	own := x.projects[project]
	return func(e *entry) float32 {
		if project == "" || e.project == noProject || e.project == own {
			return 1
		}
		return elsewhere
	}
}

// Remove takes a memory out, with every term that only it held, unless that has been spilled. A number that is not
// there is ignored.
func (x *Index) Remove(number int64) {
	found, ok := x.find(number)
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
	x.postings.remove(int32(found))
}

// typicalLength is a geometric mean, which a few very long memories hardly move.
func (x *Index) typicalLength() float32 {
	return float32(max(1, math.Expm1(x.logLength/float64(x.live))))
}
