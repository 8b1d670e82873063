package rank

import (
	"cmp"
	"math"
	"slices"
	"sync"
)

// The ranking is BM25, counted within one agent, with the additions that these constants weigh.
const (
	saturation   = 0.6  // BM25's k1
	lengthEffect = 0.75 // and its b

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
	Terms  int // how many of the query's it holds
}

// tally is what a search has found of one memory so far.
type tally struct {
	score     float32
	frequency float32 // of the current term, with what is borrowed
	held      float32 // the weight of the terms that it holds itself
	terms     uint16  // how many those are
	lastFirst uint16  // where the last of them first occurs
	lastTerm  uint16  // and which it is, from 1
	answers   bool    // it follows a question that holds a term
}

type taskTally struct{ score, frequency float32 }

// search is one query's working space.
type search struct {
	*Index
	typical float32
	tallies []tally
	ofTasks []taskTally
	touched []int32 // the memories, or the tasks, that have a frequency
}

var searches = sync.Pool{New: func() any { return new(search) }}

func zeroed[T any](s []T, length int) []T { return append(s[:0], make([]T, length)...) }

// Search returns the best memories, best first, and says how many match at all. A memory matches if it holds a term of
// the query, or answers a question that does; its other neighbours, its task and its date only change its place.
func (x *Index) Search(q Query) (best []Hit, matches int) {
	terms := x.focus(q.Parts)
	if _, known := x.kinds[q.Kind]; len(terms) == 0 || q.Kind != "" && !known {
		return nil, 0
	}
	s := searches.Get().(*search)
	defer func() {
		s.Index = nil
		searches.Put(s)
	}()
	s.Index, s.typical = x, x.typicalLength()
	s.tallies, s.ofTasks = zeroed(s.tallies, len(x.entries)), zeroed(s.ofTasks, len(x.tasks))

	var wanted float32
	for i, term := range terms {
		wanted += term.weight
		s.scoreTerm(terms, i)
	}
	for _, part := range q.Parts {
		for _, date := range datesIn(part.Text, q.Now) {
			s.scoreDate(date, part.Weight)
		}
	}
	return s.best(q, wanted)
}

func saturated(frequency, k1 float32) float32 { return frequency * (k1 + 1) / (frequency + k1) }

func perLength(frequency, length, typical float32) float32 {
	return frequency * typical / ((1-lengthEffect)*typical + lengthEffect*length)
}

func (s *search) scoreTerm(terms []sought, i int) {
	term := terms[i]
	common := len(term.postings) > s.live/commonFrom
	var ofPair float32
	if i > 0 && term.place > 0 && terms[i-1].place == term.place-1 {
		ofPair = pairWeight * (term.weight + terms[i-1].weight)
	}
	for _, p := range term.postings {
		e, t := &s.entries[p.entry], &s.tallies[p.entry]
		if t.lastTerm == uint16(i) && t.lastFirst+1 == p.first {
			t.score += ofPair
		}
		t.held, t.terms, t.lastTerm, t.lastFirst = t.held+term.weight, t.terms+1, uint16(i+1), p.first
		frequency := perLength(float32(p.count), float32(e.length), s.typical)
		if common {
			t.score += term.weight * saturated(frequency, saturation)
			continue
		}
		s.add(p.entry, frequency)
		s.lend(e, frequency)
	}
	for _, place := range s.touched {
		t := &s.tallies[place]
		t.score, t.frequency = t.score+term.weight*saturated(t.frequency, saturation), 0
	}
	if s.touched = s.touched[:0]; !common {
		s.scoreTasks(term)
	}
}

func (s *search) add(place int32, frequency float32) {
	t := &s.tallies[place]
	if t.frequency == 0 {
		s.touched = append(s.touched, place)
	}
	t.frequency += frequency
}

// lend shares a term with the memories around its own, which often go on about it without naming it again.
func (s *search) lend(from *entry, frequency float32) {
	later, earlier := from.next, from.previous
	if from.asks && later != none {
		s.borrow(later, frequency*toAnswer)
		s.tallies[later].answers = true
	}
	for step := range 2 {
		if later != none {
			later = s.borrow(later, frequency*toLater[step]).next
		}
		if earlier != none {
			earlier = s.borrow(earlier, frequency*toEarlier[step]).previous
		}
	}
}

func (s *search) borrow(place int32, frequency float32) *entry {
	e := &s.entries[place]
	s.add(place, frequency*min(1, fullLength*s.typical/float32(e.length+1)))
	return e
}

// scoreTasks takes each task's memories as one text.
func (s *search) scoreTasks(term sought) {
	for _, p := range term.postings {
		task := s.entries[p.entry].task
		if s.ofTasks[task].frequency == 0 {
			s.touched = append(s.touched, task)
		}
		s.ofTasks[task].frequency += float32(p.count)
	}
	weight := taskWeight * term.weight / rarity(len(term.postings), s.live) * rarity(len(s.touched), s.liveTasks)
	average := max(1, float32(s.length)/float32(s.liveTasks))
	for _, task := range s.touched {
		t := &s.ofTasks[task]
		t.score, t.frequency = t.score+weight*saturated(perLength(t.frequency, float32(s.tasks[task].length), average), taskSaturation), 0
	}
	s.touched = s.touched[:0]
}

func (s *search) scoreDate(date []period, weight float32) {
	for place := range s.entries {
		if e := &s.entries[place]; !e.removed && within(e.at, date) {
			s.touched = append(s.touched, int32(place))
		}
	}
	weight *= dateWeight * rarity(len(s.touched), s.live)
	for _, place := range s.touched {
		s.tallies[place].score += weight
	}
	s.touched = s.touched[:0]
}

func (s *search) best(q Query, wanted float32) (best []Hit, matches int) {
	kind, full := s.kinds[q.Kind], min(fullLength*s.typical, neverBrief)
	// Newer memories come first, and so win ties.
	for place := len(s.tallies) - 1; place >= 0; place-- {
		t, e := &s.tallies[place], &s.entries[place]
		if t.terms == 0 && !t.answers || q.Kind != "" && e.kind != kind {
			continue
		}
		matches++
		length, covered := float32(e.length), t.held/wanted
		exactness := covered * covered * min(1, float32(t.terms)/max(1, length))
		score := (t.score + s.ofTasks[e.task].score) * (1 + exactWeight*exactness)
		if e.asks {
			score *= questionWeight
		}
		if len(best) == q.Limit && score <= best[q.Limit-1].Score {
			continue
		}
		if length < full {
			score *= float32(math.Pow(float64((1+length)/(1+full)), brevityPenalty))
		}
		i, _ := slices.BinarySearchFunc(best, score, func(h Hit, score float32) int { return cmp.Or(cmp.Compare(score, h.Score), -1) })
		best = slices.Insert(best, i, Hit{e.number, score, int(t.terms)})
		best = best[:min(len(best), q.Limit)]
	}
	return best, matches
}
