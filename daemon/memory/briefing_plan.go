package memory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"delta/daemon/memory/page"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// addLineage tells a task's holder what the task is a part of, and what came of the tasks that it waited for.
func (b *briefer) addLineage(r *store.Reader, by *store.Actor) error {
	if !b.task.HeldBy(b.agent) && !by.IsPerson() {
		return nil
	}
	if err := b.addAncestors(r); err != nil {
		return err
	}
	return b.addDependencies(r)
}

func (b *briefer) addAncestors(r *store.Reader) error {
	ancestors, err := r.Ancestors(b.task)
	if err != nil {
		return err
	}
	slices.Reverse(ancestors)
	// People's words have a section of their own, so that no long description crowds them out.
	words := b.section(page.Section{Heading: "What people said on the tasks that this one is a part of, oldest first",
		One: "note on a larger task", Many: "notes on larger tasks", Percent: 15, Reversed: true})
	texts := b.section(page.Section{Heading: "The tasks that this one is a part of, largest first (background: do only your own)",
		One: "text of a larger task", Many: "texts of larger tasks", Percent: 20})
	var heard []datedEntry
	for _, t := range ancestors {
		if err := b.addAncestor(r, texts, t); err != nil {
			return err
		}
		more, err := b.peopleOn(r, t)
		if err != nil {
			return err
		}
		heard = append(heard, more...)
	}
	slices.SortStableFunc(heard, func(x, y datedEntry) int { return cmp.Compare(x.at, y.at) })
	for _, e := range slices.Backward(heard) {
		b.insist(words, e.Entry, e.id)
	}
	return nil
}

func (b *briefer) addAncestor(r *store.Reader, s *page.Section, t *store.Task) error {
	person, err := personWhoWrote(r, t)
	if err != nil {
		return err
	}
	origin := ""
	if person == nil {
		origin = " (" + b.origin(r, t) + ")"
	}
	b.note(s, said(fmt.Sprintf("Task %d%s", t.Number, origin), person, t.Content, t.Untrusted()), "ancestor", t.Number, t.Content)
	if t.Description == "" {
		return nil
	}
	description := said(fmt.Sprintf("Description of task %d%s", t.Number, origin), person, t.Description, t.Untrusted())
	description.Exempt = b.in.WholeDescriptions && t.Parent == 0
	b.note(s, description, "ancestor's description", t.Number, t.Description)
	return nil
}

// personWhoWrote returns the person whose own words a task's title and description are, or nil. No key can reword a
// person's task, but one that they imported, or made by a revert or a recurrence, holds the words of others.
func personWhoWrote(r *store.Reader, t *store.Task) (*store.Actor, error) {
	creator := r.Actor(t.CreatedBy)
	if !creator.IsPerson() || t.Untrusted() || t.SourceRecurrence != "" {
		return nil, nil
	}
	imported, err := r.WasImported(t.Number)
	if err != nil || imported {
		return nil, err
	}
	reverted, err := r.RevertedCommit(t.Number)
	if err != nil || reverted != "" {
		return nil, err
	}
	return creator, nil
}

// origin says where a task came from whose words are not a person's.
func (b *briefer) origin(r *store.Reader, t *store.Task) string {
	origin := "made by " + b.who(r, t.CreatedBy)
	if r.Actor(t.CreatedBy).IsPerson() {
		origin = "brought in by " + b.who(r, t.CreatedBy) + ", who may not have written it"
	}
	if t.ApprovedBy != store.Nobody {
		origin += ", approved by " + b.who(r, t.ApprovedBy)
	}
	return origin
}

type datedEntry struct {
	page.Entry
	id protocol.ID
	at protocol.Time
}

// peopleOn returns people's comments and answers on another task.
func (b *briefer) peopleOn(r *store.Reader, t *store.Task) ([]datedEntry, error) {
	comments, err := r.Comments(t.Number)
	if err != nil {
		return nil, err
	}
	var entries []datedEntry
	for _, c := range comments {
		// A comment on lines is about a change that this task's holder does not have before it.
		if author := r.Actor(c.Actor); author.IsPerson() && c.Kind != protocol.AnswerGiven && c.Lines == nil {
			lead := fmt.Sprintf("On task %d (%s)", t.Number, protocol.Age(c.CreatedAt, b.Now))
			entries = append(entries, datedEntry{said(lead, author, c.Content, false), c.ID, c.CreatedAt})
		}
	}
	decisions, err := r.TaskDecisions(t)
	if err != nil {
		return nil, err
	}
	for _, d := range decisions {
		if d.Status == protocol.Answered {
			answer := b.decision(r, d)
			framed := page.Cuttable(answer.Body, func(body string) string { return fmt.Sprintf("On task %d: %s", t.Number, answer.Frame(body)) })
			entries = append(entries, datedEntry{framed, d.ID, d.AnsweredAt})
		}
	}
	return entries, nil
}

func (b *briefer) addDependencies(r *store.Reader) error {
	edges, err := r.Dependencies(b.task.Number)
	if err != nil {
		return err
	}
	s := b.section(page.Section{Heading: "The tasks that this one comes after", One: "earlier task", Many: "earlier tasks", Percent: 15})
	for _, edge := range slices.Backward(edges) {
		t, err := r.Task(edge.Requires)
		if err != nil {
			return err
		}
		// A worker can make its task depend on any other, which must not be a way to read that one.
		if t.Deleted || !edge.ByPerson && t.RootNumber() != b.task.RootNumber() && !work.CanRead(r.Actor(b.agent), t) {
			continue
		}
		entry, err := b.dependency(r, t)
		if err != nil {
			return err
		}
		b.note(s, entry, "dependency", t.Number, t.Status, t.Completions)
	}
	return nil
}

func (b *briefer) dependency(r *store.Reader, t *store.Task) (page.Entry, error) {
	const longestTitle = 200
	title := fmt.Sprintf("Task %d (%s): %s", t.Number, strings.ReplaceAll(string(t.Status), "_", " "),
		protocol.Quoted(protocol.Shorten(t.Content, longestTitle), t.Untrusted()))
	if !t.HandedIn() {
		return page.Entry{Text: title}, nil
	}
	run, err := r.Run(t.Number, 0)
	if err != nil {
		return page.Entry{}, err
	}
	// An earlier run's summary is of work that was not handed in.
	if run != nil && run.Summary != "" && run.Generation == t.Generation && run.Agent == t.CompletedBy {
		return said(title+"\n  Summary by "+b.who(r, run.Agent), nil, run.Summary, t.Untrusted()), nil
	}
	if len(t.Evidence) == 0 {
		return page.Entry{Text: title}, nil
	}
	var evidence []string
	for _, item := range t.Evidence {
		evidence = append(evidence, strings.TrimSuffix(fmt.Sprintf("%s %s: %s", item.Kind, item.Ref, item.Summary), ": "))
	}
	return said(title+"\n  Evidence from "+b.who(r, t.CompletedBy), r.Actor(t.CompletedBy), strings.Join(evidence, "\n"), t.Untrusted()), nil
}
