package rank

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"delta/daemon/words"
	"delta/protocol"
)

// Relevance is close to the cosine of a topic and a memory (SMART's lnc.ltc). Unlike BM25 it compares between queries,
// so it can say that nothing is relevant. It is scaled so that [Relevant] is the bar.
const (
	// Relevant is the least score that is worth a turn's attention.
	Relevant = 1

	// The bar is this cosine for this many memories. Chance matches grow with their number, so it rises slowly.
	usualBar      = 0.07
	usualMemories = 120
	barGrowth     = 0.3
	lowestBar     = 0.75 * usualBar
	highestBar    = 3 * usualBar

	titleBonus       = 1
	mostForRepeats   = 3
	commonplaceShare = 0.3
	leastRarity      = 0.3
	// Rarity is counted as if there were this many more memories, since a handful says nothing about what is common.
	priorMemories = 30
	// A plain cosine has 0.5, and asks too much of a long topic.
	topicLengthEffect = 0.35
	// A word that no memory holds is the best sign that the topic is new, so its weight is multiplied by this.
	noveltyWeight = 2
	// One shared word is often chance, so the word that counts most loses this share.
	chanceDiscount = 0.3
	// A memory that holds this share of a topic is relevant, however much else it says.
	coversFrom = 0.6

	mostTopicTerms = 48

	// A message of up to this many terms is also put to recall, whose hits count from this share of its best.
	mostQuestionTerms = 16
	leastRecallShare  = 0.5
	longestTitle      = 200
)

// commonplace are the words of any request for work. They say little, and nothing by themselves.
var commonplace = sync.OnceValue(func() []string {
	return words.Terms(`fix add update change make use implement remove test run work try please continue go ahead ok okay
		yes thanks thank now new need want let get see look good check help issue bug problem error fail thing code file task
		complete finish create support show keep set still instead already next proceed retry sure`)
})

// Focus says what a turn is about.
type Focus struct {
	Title, Body string // of the task
	Message     string // the latest
	Task        int64  // its own send-backs are passed over
	Project     protocol.ID
	Now         time.Time
	Least       float32 // the lowest score to return
	Limit       int
}

// Relevant returns the memories that bear on the task or on the message, best first, and says how many more reach the
// bar.
func (x *Index) Relevant(f Focus) ([]Hit, int) {
	w := weighings.Get().(*weighing)
	defer weighings.Put(w)
	w.scores = zeroed(w.scores, len(x.entries))

	firstLine, rest, _ := strings.Cut(f.Message, "\n")
	if len(firstLine) > longestTitle {
		firstLine, rest = "", f.Message
	}
	message := x.topic(firstLine, rest)
	best := x.weigh(w, message)
	if best >= Relevant && message.distinct <= mostQuestionTerms {
		x.addRecalled(w, f, best)
	}
	x.weigh(w, x.topic(f.Title, f.Body))
	return x.leading(w.scores, f)
}

// topic is a text as weighed terms.
type topic struct {
	terms    []topicTerm // the heaviest of those that a memory holds
	distinct int
	squares  float32 // of all weights, also those of words that no memory holds
}

type topicTerm struct {
	postings []posting
	weight   float32
	telling  bool
}

func (x *Index) topic(title, body string) topic {
	var splitter words.Splitter
	var order []string
	counts := map[string]int{}
	count := func(text string) {
		for _, term := range splitter.Split(text) {
			if term.Role == words.Piece {
				continue
			}
			if counts[term.Text] == 0 {
				order = append(order, term.Text)
			}
			counts[term.Text]++
		}
	}
	count(title)
	inTitle := len(order)
	count(body)

	t := topic{distinct: len(order)}
	for i, text := range order {
		_, isCommonplace := slices.BinarySearch(commonplace(), text)
		term := topicTerm{postings: x.holders(text), weight: min(mostForRepeats, damped(counts[text])), telling: !isCommonplace}
		if i < inTitle {
			term.weight += titleBonus
		}
		if isCommonplace {
			term.weight *= commonplaceShare
		}
		term.weight *= x.relativeRarity(len(term.postings))
		if len(term.postings) > 0 {
			t.terms = append(t.terms, term)
		} else {
			term.weight *= noveltyWeight
		}
		t.squares += term.weight * term.weight
	}
	slices.SortStableFunc(t.terms, func(a, b topicTerm) int { return cmp.Compare(b.weight, a.weight) })
	t.terms = t.terms[:min(len(t.terms), mostTopicTerms)]
	return t
}

func damped(count int) float32 {
	if count == 1 {
		return 1
	}
	return 1 + float32(math.Log(float64(count)))
}

// relativeRarity is 1 for a term that one memory holds, or none.
func (x *Index) relativeRarity(holding int) float32 {
	inverseFrequency := func(holding int) float64 {
		return math.Log1p(float64(x.live+priorMemories) / (float64(holding) + 0.5))
	}
	return max(leastRarity, float32(inverseFrequency(max(1, holding))/inverseFrequency(1)))
}

// weighing is the working space of one call, by entry.
type weighing struct {
	scores   []float32
	overlaps []overlap
}

// overlap is what a memory shares with a topic.
type overlap struct {
	sum, most float32 // of the products of their weights
	covered   float32 // the squares of the topic's weights, for telling terms alone
}

var weighings = sync.Pool{New: func() any { return new(weighing) }}

// weigh raises each memory's score to its relevance to the topic, and returns the highest of those.
func (x *Index) weigh(w *weighing, t topic) float32 {
	if len(t.terms) == 0 {
		return 0
	}
	w.overlaps = zeroed(w.overlaps, len(x.entries))
	for _, term := range t.terms {
		var covers float32
		if term.telling {
			covers = term.weight * term.weight
		}
		for _, p := range term.postings {
			o := &w.overlaps[p.entry]
			product := term.weight * damped(int(p.count))
			o.sum += product
			o.covered += covers
			if product > o.most {
				o.most = product
			}
		}
	}
	bar := usualBar * math.Pow(float64(x.live)/usualMemories, barGrowth)
	bar = min(max(bar, lowestBar), highestBar)
	scale := float32(bar * math.Pow(float64(t.squares), topicLengthEffect))
	var best float32
	for place, o := range w.overlaps {
		if o.covered == 0 {
			continue
		}
		score := (o.sum - chanceDiscount*o.most) / (scale * x.norms[place])
		if score < Relevant && o.covered >= coversFrom*t.squares {
			score = Relevant
		}
		w.scores[place] = max(w.scores[place], score)
		best = max(best, score)
	}
	return best
}

// addRecalled serves a short message on a known subject. It has too few words for a cosine, and recall also knows
// dates and what was said around a memory.
func (x *Index) addRecalled(w *weighing, f Focus, best float32) {
	const most = 10
	hits := x.Search(Query{Text: f.Message, Now: f.Now, Limit: most})
	for _, hit := range hits {
		share := hit.Score / hits[0].Score
		if share >= leastRecallShare {
			place, _ := x.find(hit.Number)
			w.scores[place] = max(w.scores[place], share*best)
		}
	}
}

func (x *Index) leading(scores []float32, f Focus) ([]Hit, int) {
	var hits []Hit
	relevant := 0
	least := f.Least
	trim := func() {
		slices.SortFunc(hits, Hit.Compare)
		hits = hits[:min(len(hits), f.Limit)]
	}
	ownTask, hasOwn := x.taskByID[f.Task]
	weightOf := x.projectWeights(f.Project)
	for place, score := range scores {
		if score < f.Least {
			continue
		}
		e := &x.entries[place]
		if e.sendBack && hasOwn && x.taskOf[place] == ownTask {
			continue
		}
		score *= weightOf(e)
		if score >= Relevant {
			relevant++
		}
		if score < least {
			continue
		}
		hits = append(hits, Hit{Number: e.number, Score: score, At: e.at})
		if len(hits) == 4*f.Limit {
			trim()
			least = hits[len(hits)-1].Score
		}
	}
	trim()
	return hits, max(0, relevant-len(hits))
}
