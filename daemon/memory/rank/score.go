package rank

import (
	"iter"
	"math"
	"slices"
)

// candidate is a memory that gets the whole ranking.
type candidate struct {
	place     int32
	score     float32
	frequency float32 // of the current term, with what is borrowed
	held      float32 // the weight of the terms that it holds itself
	terms     int     // how many those are
	lastTerm  int     // which the last of them is, from 1
	lastFirst uint16  // and where it first occurs
	answers   bool    // it follows a question that holds a term
}

type taskTally struct{ score, frequency float32 }

func (s *search) candidate(place int32) *candidate {
	if slot := s.slots[place]; slot != 0 {
		return &s.candidates[slot-1]
	}
	return nil
}

// around yields the neighbours of a memory within its task, each with the share of a term that it borrows.
func (s *search) around(place int32) iter.Seq2[int32, float32] {
	return func(yield func(int32, float32) bool) {
		for next, step := s.entries[place].next, 0; next != none && step < len(toLater); next, step = s.entries[next].next, step+1 {
			if !yield(next, toLater[step]) {
				return
			}
		}
		for back, step := s.entries[place].previous, 0; back != none && step < len(toEarlier); back, step = s.entries[back].previous, step+1 {
			if !yield(back, toEarlier[step]) {
				return
			}
		}
	}
}

func (s *search) scoreTerm(i int) {
	term := s.sought[i]
	telling := len(term.postings) <= s.live/commonFrom
	var ofPair float32
	if i > 0 && term.place > 0 && s.sought[i-1].place == term.place-1 {
		ofPair = pairWeight * (term.weight + s.sought[i-1].weight)
	}
	for _, p := range term.postings {
		c := s.candidate(p.entry)
		if c == nil {
			continue
		}
		if c.lastTerm == i && c.lastFirst+1 == p.first {
			c.score += ofPair
		}
		c.held, c.terms, c.lastTerm, c.lastFirst = c.held+term.weight, c.terms+1, i+1, p.first
		c.frequency += s.frequency(p)
		if telling {
			s.lend(p)
		}
	}
	for j := range s.candidates {
		if c := &s.candidates[j]; c.frequency > 0 {
			c.score, c.frequency = c.score+term.weight*saturated(c.frequency, saturation), 0
		}
	}
	if telling {
		s.scoreTasks(term)
	}
}

// lend shares a term with the memories around its own, which often go on about it without naming it again.
func (s *search) lend(p posting) {
	from, frequency := &s.entries[p.entry], s.frequency(p)
	for place, share := range s.around(p.entry) {
		c := s.candidate(place)
		if c == nil {
			continue
		}
		if from.asks && place == from.next {
			c.answers, share = true, share+toAnswer
		}
		c.frequency += share * frequency * min(1, fullLength*s.typical/(float32(s.lengths[place])+1))
	}
}

// scoreTasks takes each task's memories as one text.
func (s *search) scoreTasks(term sought) {
	s.touched = s.touched[:0]
	for _, p := range term.postings {
		task := s.taskOf[p.entry]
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
}

func (s *search) best(dates []weighedDate) (best []Hit) {
	weightOf := s.projectWeights(s.Project)
	var wanted float32
	for _, term := range s.sought {
		wanted += term.weight
	}
	for i := range s.candidates {
		c := &s.candidates[i]
		if c.terms == 0 && !c.answers || !s.isOfKind(c.place) {
			continue
		}
		e, score := &s.entries[c.place], c.score+s.ofTasks[s.taskOf[c.place]].score
		for _, date := range dates {
			if within(e.at, date.periods) {
				score += date.weight
			}
		}
		best = append(best, Hit{Number: e.number, Score: score * s.form(c, wanted) * weightOf(e), At: e.at})
	}
	slices.SortFunc(best, Hit.Compare)
	return best[:min(len(best), s.Limit)]
}

// form is what a memory's score is multiplied by for being exact, brief or a question.
func (s *search) form(c *candidate, wanted float32) float32 {
	length, covered := float32(s.lengths[c.place]), c.held/wanted
	factor := 1 + exactWeight*covered*covered*min(1, float32(c.terms)/max(1, length))
	if full := min(fullLength*s.typical, neverBrief); length < full {
		factor *= float32(math.Pow(float64((1+length)/(1+full)), brevityPenalty))
	}
	if s.entries[c.place].asks {
		factor *= questionWeight
	}
	return factor
}
