package protocol

import "strings"

// Operations that bring a person's answers and comments to the model that works on a task. Reading and acknowledging
// are two steps, so that a client which dies between them repeats the words instead of losing them.
var (
	WordsUnheard = declare[AwaitWords, Unheard](Spec{Name: "words.unheard", Route: "GET /tasks/{id}/unheard", Role: Worker,
		Help: "List what people have said on a held task that no model has had yet, waiting for some if asked to."})
	WordsHeard = declare[HeardWords, OK](Spec{Name: "words.heard", Route: "POST /tasks/{id}/heard", Role: Worker,
		Help: "Record that the model has had these answers and comments."})
)

// TaskWordsHeard carries a [TaskChange].
const TaskWordsHeard EventType = "task.words_heard"

// AwaitWords reads a task's unheard words as soon as there are any, or after Wait seconds.
type AwaitWords struct {
	Fence
	Wait float64 `json:"wait,omitzero"`
}

// Validate implements [Validator].
func (a AwaitWords) Validate() error { return CheckRange("wait", a.Wait, 0, MaxWaitSeconds) }

// Word is one answer, comment or review note of a person's.
type Word struct {
	ID    ID     `json:"id"`    // the comment's, or for an answer the decision's
	Lead  string `json:"lead"`  // what it is, such as an answer to which question
	Quote string `json:"quote"` // the words, after the person's label
}

// Line is the word as a prompt shows it.
func (w Word) Line() string { return "- " + w.Lead + ": " + w.Quote + "\n" }

// Unheard holds a task's oldest unheard words, at most [DefaultPage] of them.
type Unheard struct {
	Words []Word `json:"words"`
}

// IDs lists the words for [WordsHeard].
func (u Unheard) IDs() []ID {
	ids := make([]ID, len(u.Words))
	for i, word := range u.Words {
		ids[i] = word.ID
	}
	return ids
}

// Beyond returns the words that a text, such as a briefing, does not hold whole. Words that read alike, such as two
// answers "Yes", count as held only if the text has them as often, since it does not say which it has.
func (u Unheard) Beyond(text string) Unheard {
	times := map[string]int{}
	for _, word := range u.Words {
		times[word.Quote]++
	}
	var rest Unheard
	for _, word := range u.Words {
		if strings.Count(text+"\n", word.Quote+"\n") < times[word.Quote] {
			rest.Words = append(rest.Words, word)
		}
	}
	return rest
}

// Text is the words as a prompt shows them. It is empty if there are none.
func (u Unheard) Text() string {
	if len(u.Words) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("New from the people who supervise this task. Take it into account before you finish:\n")
	for _, word := range u.Words {
		text.WriteString(word.Line())
	}
	return text.String()
}

// HeardWords acknowledges words on the fenced task. An id that is not unheard is ignored.
type HeardWords struct {
	Fence
	IDs []ID `json:"ids"`
}

// Validate implements [Validator].
func (h HeardWords) Validate() error { return CheckCount("ids", len(h.IDs), MaxPage) }

// Hearing puts the Heard of a comment or an answer into words. They are empty where that is not known.
func Hearing(heard *bool) string {
	switch {
	case heard == nil:
		return ""
	case *heard:
		return "the model has had it"
	}
	return "the model has not had it yet"
}
