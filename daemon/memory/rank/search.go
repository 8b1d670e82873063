package rank

import (
	"cmp"
	"slices"
	"sync"

	"delta/protocol"
)

// The ranking is BM25, counted within one agent, with the additions that these constants weigh.
const (
	saturation   = 0.6  // BM25's k1
	lengthEffect = 0.75 // and its b

	leastCandidates = 100

	// A term that more than one memory in this many holds says nothing about neighbours or tasks.
	commonFrom     = 10
	taskWeight     = 0.5
	taskSaturation = 1.2
	dateWeight     = 3
	pairWeight     = 0.15 // of two terms that are adjacent in both the query and the memory
	exactWeight    = 1    // of a memory that is the query and no more

	// A memory counts as a full statement from this many times the typical length. A shorter one scores a little
	// less, and a longer one borrows less.
	fullLength     = 2
	brevityPenalty = 0.2
	neverBrief     = 30 // words

	// A question says less than its answer, which is the next memory of its task.
	questionWeight = 0.85
	toAnswer       = 0.35 // on top of toLater
)

// What a memory lends to the next two of its task, and to the two before.
var toLater, toEarlier = [2]float32{0.35, 0.3}, [2]float32{0.1, 0.05}

// Hit is a memory that matches.
type Hit struct {
	Number int64
	Score  float32
	At     protocol.Time
}

// Compare puts the better hit first, and of two as good, the more recent.
func (h Hit) Compare(other Hit) int {
	return cmp.Or(cmp.Compare(other.Score, h.Score), cmp.Compare(other.At, h.At), cmp.Compare(other.Number, h.Number))
}

// search is one query's working space.
type search struct {
	*Index
	Query
	sought  []sought
	typical float32

	rough      []float32 // by entry
	slots      []uint16  // by entry: its place among the candidates, from 1
	candidates []candidate
	ofTasks    []taskTally
	touched    []int32
}

var searches = sync.Pool{New: func() any { return new(search) }}

func zeroed[T any](s []T, length int) []T { return append(s[:0], make([]T, length)...) }

// Search returns the best memories, best first. A memory matches if it holds a term of
// the query, or answers a question that does; its other neighbours, its task and its date only change its place.
//
// Plain BM25 picks the candidates, and only those get the whole ranking, which costs many times more for each.
func (x *Index) Search(q Query) []Hit {
	terms := x.telling(q.Text)
	if _, known := x.kinds[q.Kind]; len(terms) == 0 || q.Kind != "" && !known {
		return nil
	}
	s := searches.Get().(*search)
	defer func() {
		s.Index, s.Query, s.sought = nil, Query{}, nil
		searches.Put(s)
	}()
	s.Index, s.Query, s.sought, s.typical = x, q, terms, x.typicalLength()

	s.scoreRoughly()
	dates := s.weighDates()
	s.pickCandidates()
	s.ofTasks = zeroed(s.ofTasks, len(x.tasks))
	for i := range terms {
		s.scoreTerm(i)
	}
	return s.best(dates)
}

func saturated(frequency, k1 float32) float32 { return frequency * (k1 + 1) / (frequency + k1) }

func perLength(frequency, length, typical float32) float32 {
	return frequency * typical / ((1-lengthEffect)*typical + lengthEffect*length)
}

func (s *search) frequency(p posting) float32 {
	return perLength(float32(p.count), float32(s.lengths[p.entry]), s.typical)
}

func (s *search) isOfKind(place int32) bool {
	return s.Kind == "" || s.entries[place].kind == s.kinds[s.Kind]
}

func (s *search) scoreRoughly() {
	s.rough = zeroed(s.rough, len(s.entries))
	for _, term := range s.sought {
		for _, p := range term.postings {
			s.rough[p.entry] += term.weight * saturated(s.frequency(p), saturation)
		}
	}
}

type weighedDate struct {
	periods []period
	weight  float32
}

// weighDates treats each date as a term that the memories of its time hold.
func (s *search) weighDates() (dates []weighedDate) {
	for _, periods := range datesIn(s.Text, s.Now) {
		s.touched = s.touched[:0]
		for place := range s.entries {
			if e := &s.entries[place]; !e.removed && within(e.at, periods) {
				s.touched = append(s.touched, int32(place))
			}
		}
		date := weighedDate{periods, dateWeight * rarity(len(s.touched), s.live)}
		for _, place := range s.touched {
			if s.rough[place] > 0 {
				s.rough[place] += date.weight
			}
		}
		dates = append(dates, date)
	}
	return dates
}

// pickCandidates takes the roughly best memories with their neighbours.
func (s *search) pickCandidates() {
	most, leading, bar := leastCandidates+s.Limit, s.touched[:0], float32(0)
	trim := func() {
		slices.SortFunc(leading, func(a, b int32) int { return cmp.Or(cmp.Compare(s.rough[b], s.rough[a]), cmp.Compare(b, a)) })
		leading = leading[:min(len(leading), most)]
	}
	for place := int32(len(s.rough)) - 1; place >= 0; place-- {
		score := s.rough[place]
		if s.Kind != "" && score > 0 && !s.isOfKind(place) {
			continue
		}
		if score > bar {
			leading = append(leading, place)
			if len(leading) == 2*most {
				trim()
				bar = s.rough[leading[most-1]]
			}
		}
	}
	trim()
	s.slots, s.candidates = zeroed(s.slots, len(s.entries)), s.candidates[:0]
	for _, place := range leading {
		s.admit(place)
		for neighbour := range s.around(place) {
			s.admit(neighbour)
		}
	}
	s.touched = leading
}

func (s *search) admit(place int32) {
	if s.slots[place] == 0 {
		s.candidates = append(s.candidates, candidate{place: place})
		s.slots[place] = uint16(len(s.candidates))
	}
}
