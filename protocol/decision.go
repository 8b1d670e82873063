package protocol

import (
	"cmp"
	"slices"
	"strings"
)

// Operations on questions for a person.
var (
	DecisionsAsk = declare[Question, Decision](Spec{Name: "decisions.ask", Route: "POST /tasks/{id}/decisions", Role: Worker, Creates: true,
		Help: "Ask a person. Asking the same again returns the same decision."})
	DecisionsGet = declare[AwaitDecision, Decision](Spec{Name: "decisions.get", Route: "GET /decisions/{id}", Role: Worker,
		Help: "Read a decision, waiting for its answer if asked to."})
	DecisionsList = declare[DecisionFilter, []Decision](Spec{Name: "decisions.list", Route: "GET /decisions", Role: Worker,
		Help: "List decisions, newest first. A worker sees those it asked, or those of a task it may read."})
	DecisionsAnswer = declare[Answer, Decision](Spec{Name: "decisions.answer", Route: "POST /decisions/{id}/answer", Role: Operator,
		Help: "Answer a question. The first answer wins."})
	DecisionsWithdraw = declare[Withdrawal, Decision](Spec{Name: "decisions.withdraw", Route: "POST /decisions/{id}/withdraw", Role: Worker,
		Help: "Take back a question that the caller asked."})
)

// Limits on questions.
const (
	MaxQuestion         = 2000
	MaxOptions          = 20
	MaxOption           = 200
	MaxPendingDecisions = 10  // on one task
	MaxDecisions        = 200 // on one task, answered and withdrawn ones too
)

// DecisionStatus says whether a question is still open.
type DecisionStatus string

// The statuses of a decision.
const (
	Pending   DecisionStatus = "pending"
	Answered  DecisionStatus = "answered"
	Withdrawn DecisionStatus = "withdrawn"
)

// Decision is a question and its answer. The question and options are the asker's words; only the answer is a person's.
type Decision struct {
	ID         ID             `json:"id"`
	TaskID     ID             `json:"task_id"`
	TaskNumber int64          `json:"task_number"`
	Ordinal    int            `json:"ordinal"` // its place among the task's decisions, from 1
	Question   string         `json:"question"`
	Options    []string       `json:"options"`
	Status     DecisionStatus `json:"status"`
	Answer     Text           `json:"answer"`
	AnsweredBy Text           `json:"answered_by"` // an operator's name
	AskedBy    Actor          `json:"asked_by"`
	Untrusted  bool           `json:"untrusted"`
	CreatedAt  Time           `json:"created_at"`
	AnsweredAt Time           `json:"answered_at"`
	// Heard says of an answer whether a model has had it.
	Heard *bool `json:"heard,omitzero"`
	Masking
}

// Question asks a person about the fenced task.
type Question struct {
	Fence
	Question string   `json:"question"`
	Options  []string `json:"options,omitzero"`
}

// Validate implements [Validator].
func (q Question) Validate() error {
	err := cmp.Or(RequireText("question", q.Question, MaxQuestion), CheckCount("options", len(q.Options), MaxOptions))
	for _, option := range q.Options {
		err = cmp.Or(err, RequireLine("an option", option, MaxOption))
	}
	return err
}

// ParseQuestion reads a state's detail of the form "QUESTION: Which region? / OPTIONS: eu / us".
func ParseQuestion(detail string) (q Question, ok bool) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(detail), "QUESTION:")
	question, options, _ := strings.Cut(rest, "/ OPTIONS:")
	q.Question = strings.TrimSpace(question)
	for option := range strings.SplitSeq(options, "/") {
		option = strings.TrimSpace(option)
		if option != "" {
			q.Options = append(q.Options, option)
		}
	}
	return q, ok && q.Question != ""
}

// AwaitDecision reads a decision as soon as it is no longer pending, or after Wait seconds.
type AwaitDecision struct {
	ID   ID      `json:"id"`
	Wait float64 `json:"wait,omitzero"`
}

// Validate implements [Validator].
func (a AwaitDecision) Validate() error { return CheckRange("wait", a.Wait, 0, MaxWaitSeconds) }

// DecisionFilter selects decisions.
type DecisionFilter struct {
	Paging
	TaskID ID             `json:"task_id,omitzero"`
	Status DecisionStatus `json:"status,omitzero"`
}

// Validate implements [Validator].
func (f DecisionFilter) Validate() error {
	return cmp.Or(f.Paging.Validate(), CheckOneOf("status", f.Status, Pending, Answered, Withdrawn))
}

// Answer is a person's reply to a decision: one of its options, their own words, or both.
type Answer struct {
	ID     ID     `json:"id"`
	Option string `json:"option,omitzero"`
	Answer string `json:"answer,omitzero"`
}

// Text is the answer as it is recorded. Words go below the option, so that the two never equal the bare option.
func (a Answer) Text() string {
	words := Trim(a.Answer)
	option := strings.TrimSpace(a.Option)
	if option == "" || words == "" {
		return option + words
	}
	return option + "\n" + words
}

// Validate implements [Validator].
func (a Answer) Validate() error { return RequireText("answer", a.Text(), MaxComment) }

// IsOption reports whether text is one of a question's options.
func IsOption(options []string, text string) bool {
	return slices.ContainsFunc(options, func(option string) bool { return strings.TrimSpace(option) == strings.TrimSpace(text) })
}

// ChoiceNote tells a model how much of an answer the asker worded. It continues a lead such as "Answer".
func ChoiceNote(options []string, answer string) string {
	firstLine, _, hasMore := strings.Cut(answer, "\n")
	switch {
	case !IsOption(options, firstLine):
		return ""
	case hasMore:
		return ", its first line chosen from the asker's options and the rest added to qualify it"
	}
	return ", chosen from the asker's options"
}

// The options of a request for permission. Only the bare [Allow] permits.
const (
	Allow = "Allow"
	Deny  = "Deny"
)

// AsksPermission reports whether the question quotes what would be run, and so must be shown to the letter.
func (d Decision) AsksPermission() bool { return slices.Equal(d.Options, []string{Allow, Deny}) }

// Withdrawal takes back a decision. With a generation, that claim on its task must be live.
type Withdrawal struct {
	ID         ID     `json:"id"`
	Generation *int64 `json:"claim_generation,omitzero"`
}
