package decision

import (
	"cmp"
	"slices"
	"strings"

	"delta/protocol"
	"delta/store"
)

// How much of a task's past the page shows.
const (
	shownComments = 5
	shownAnswers  = 5
	shownLinks    = 10
)

// pageView is what the answer page shows.
type pageView struct {
	Decision    *protocol.Decision // nil where the link does not work
	Task        *store.Task
	Operator    string
	Question    passage
	Description passage
	AnsweredAge string
	Earlier     []exchange // oldest first
	Links       []taskLink

	Submitted bool
	Recorded  bool
	Problem   string
	Draft     protocol.Answer // what was sent

	operator store.ActorNumber
}

// Spent reports whether the link still shows its question, but can no longer answer it.
func (v pageView) Spent() bool { return v.Decision != nil && v.Decision.Status != protocol.Pending }

// passage is a text, with whose words it is.
type passage struct {
	By      protocol.Actor
	Age     string
	Text    string
	Person  bool
	Outside bool
	Literal bool // Markdown could change its meaning
	Command bool
}

// exchange is a comment, or an earlier question with its answer.
type exchange struct {
	Passages []passage
	at       protocol.Time
}

type taskLink struct {
	store.Link
	By protocol.Actor
	// Follow says that the address may be offered to tap.
	Follow bool
}

func passageBy(r *store.Reader, by store.ActorNumber, at protocol.Time, text string, untrusted bool) passage {
	author := r.Actor(by)
	outside := untrusted && !author.IsPerson()
	return passage{By: author.Ref(), Age: protocol.Age(at, r.Now), Text: text, Person: author.IsPerson(), Outside: outside, Literal: outside}
}

func questionOf(r *store.Reader, d store.Decision) passage {
	question := passageBy(r, d.AskedBy, d.CreatedAt, d.Question, d.Untrusted)
	question.Command = r.WireDecision(d).AsksPermission()
	return question
}

// loadView leaves a task's past out once the link is spent, so that it is no window on later work.
func loadView(r *store.Reader, token string) (pageView, error) {
	operator, d, err := redeem(r, token)
	if err != nil {
		return pageView{}, err
	}
	t, err := r.Task(d.Task)
	if err != nil {
		return pageView{}, err
	}
	if t.Deleted {
		return pageView{}, protocol.Gone.Errorf("This question's task has been deleted.")
	}
	view := pageView{Decision: new(r.WireDecision(*d)), Task: t, Operator: operator.Name, Question: questionOf(r, *d), operator: operator.Number}
	if view.Spent() {
		view.AnsweredAge = protocol.Age(d.AnsweredAt, r.Now)
		return view, nil
	}
	view.Description = passage{Text: t.Description, Literal: t.Untrusted()}
	view.Earlier, err = earlierExchanges(r, t)
	if err != nil {
		return pageView{}, err
	}
	view.Links, err = latestLinks(r, t)
	return view, err
}

func earlierExchanges(r *store.Reader, t *store.Task) ([]exchange, error) {
	comments, err := r.Comments(t.Number)
	if err != nil {
		return nil, err
	}
	decisions, err := r.TaskDecisions(t)
	if err != nil {
		return nil, err
	}
	comments = slices.DeleteFunc(comments, func(c store.Comment) bool { return c.Kind == protocol.AnswerGiven })
	decisions = slices.DeleteFunc(decisions, func(d store.Decision) bool { return d.Status != protocol.Answered })

	var earlier []exchange
	for _, d := range last(decisions, shownAnswers) {
		given := passageBy(r, d.AnsweredBy, d.AnsweredAt, d.Answer, false)
		given.Literal = true
		earlier = append(earlier, exchange{[]passage{questionOf(r, d), given}, d.AnsweredAt})
	}
	for _, c := range last(comments, shownComments) {
		earlier = append(earlier, exchange{[]passage{passageBy(r, c.Actor, c.CreatedAt, c.Content, c.Untrusted)}, c.CreatedAt})
	}
	slices.SortStableFunc(earlier, func(a, b exchange) int { return cmp.Compare(a.at, b.at) })
	return earlier, nil
}

func latestLinks(r *store.Reader, t *store.Task) ([]taskLink, error) {
	links, err := r.Links(t.Number)
	if err != nil {
		return nil, err
	}
	var shown []taskLink
	for _, link := range last(links, shownLinks) {
		if link.URL == "" && link.Kind == "url" {
			link.URL = link.Ref
		}
		isWeb := strings.HasPrefix(link.URL, "https://") || strings.HasPrefix(link.URL, "http://")
		shown = append(shown, taskLink{Link: link, By: r.Actor(link.Actor).Ref(), Follow: isWeb && !t.Untrusted()})
	}
	return shown, nil
}

func last[T any](items []T, most int) []T { return items[max(0, len(items)-most):] }
