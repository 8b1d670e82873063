package memory

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strings"

	"delta/daemon/facts"
	"delta/daemon/memory/page"
	"delta/protocol"
	"delta/store"
)

// note adds an entry, unless an earlier briefing offered the same thing in the same state, which identity spells out.
func (b *briefer) note(s *page.Section, e page.Entry, identity ...any) {
	digest := digestOf(identity)
	b.Seen.Entries = append(b.Seen.Entries, digest)
	if !b.told[digest] {
		s.Entries = append(s.Entries, e)
	}
}

// insist is note for an entry that is offered again until it has been shown.
func (b *briefer) insist(s *page.Section, e page.Entry, identity ...any) {
	digest, onShown := digestOf(identity), e.OnShown
	if b.told[digest] {
		b.Seen.Entries = append(b.Seen.Entries, digest)
		return
	}
	e.OnShown = func() {
		b.Seen.Entries = append(b.Seen.Entries, digest)
		if onShown != nil {
			onShown()
		}
	}
	s.Entries = append(s.Entries, e)
}

func digestOf(identity []any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, identity...))
	return base64.RawURLEncoding.EncodeToString(sum[:6])
}

// alreadyKnows reports whether an update can skip what an actor wrote, because that was the agent itself.
func (b *briefer) alreadyKnows(author store.ActorNumber) bool { return b.isUpdate && author == b.agent }

// who names an actor, in words that no name can turn into another kind's.
func (b *briefer) who(r *store.Reader, number store.ActorNumber) string {
	switch number {
	case store.Daemon:
		return "Delta"
	case b.agent:
		return "you"
	default:
		actor := r.Actor(number)
		return fmt.Sprintf("%s %q", actor.Ref().Kind, protocol.Inert(actor.Name))
	}
}

// said returns an entry of stored words after a lead of our own. It labels them as a person's if a person wrote them.
func said(lead string, author *store.Actor, text string, untrusted bool) page.Entry {
	return page.Cuttable(text, func(text string) string {
		if author != nil && author.IsPerson() {
			return lead + ": " + protocol.ByPerson(author.Name, text)
		}
		return lead + ": " + protocol.Quoted(text, untrusted)
	})
}

func (b *briefer) taskSection() *page.Section {
	return b.section(page.Section{Heading: fmt.Sprint("Task ", b.task.Number), One: "part of the task", Many: "parts of the task", Percent: 35})
}

func (b *briefer) addLostTask() {
	b.insist(b.taskSection(), page.Entry{Text: "You no longer hold this task, and may not read it."}, "lost")
}

func (b *briefer) addTask(r *store.Reader) {
	t := b.task
	if t.Conversation {
		return
	}
	s, standing := b.taskSection(), b.standing(r)
	b.insist(s, said("Title", nil, t.Content, t.Untrusted()), "title", t.Content)
	b.insist(s, page.Entry{Text: standing + " Created " + protocol.Age(t.CreatedAt, b.Now) + " by " + b.who(r, t.CreatedBy) + "."}, standing)
	// A rejection's handoff note is the start of the review note, which is shown whole.
	isReview := slices.ContainsFunc(b.comments, func(c store.Comment) bool {
		return c.Kind == protocol.RejectionNote && c.Actor == t.HandoffBy && protocol.Shorten(c.Content, protocol.MaxNote) == t.HandoffNote
	})
	if t.HandoffNote != "" && !isReview {
		b.insist(s, said("Handoff note from "+b.who(r, t.HandoffBy), r.Actor(t.HandoffBy), t.HandoffNote, t.Untrusted()), "handoff", t.HandoffNote)
	}
	if t.Description != "" {
		description := said("Description", nil, t.Description, t.Untrusted())
		description.Exempt = b.in.WholeDescriptions
		b.insist(s, description, "description", t.Description)
	}
}

// standing says where the task is, and what finishing it takes.
func (b *briefer) standing(r *store.Reader) string {
	t := b.task
	parts := []string{"Status: " + strings.ReplaceAll(string(t.Status), "_", " "), fmt.Sprint("priority ", t.Priority)}
	stage := t.WireStage()
	if stage == protocol.StageClaimed {
		parts[0] = fmt.Sprintf("Status: held by %s as claim %d", b.who(r, t.Holder), t.Generation)
	}
	add := func(holds bool, part string) {
		if holds {
			parts = append(parts, part)
		}
	}
	project := r.WireTask(t).ProjectName
	add(project != "", fmt.Sprintf("project %q", protocol.Inert(project)))
	add(len(t.Labels) > 0, "labels "+protocol.Quoted(strings.Join(t.Labels, ", "), t.Untrusted()))
	add(t.DueDate != "", "due "+t.DueDate)
	add(t.Parent != 0, fmt.Sprint("part of task ", t.Parent))
	add(t.Blockers > 0, "waits on other tasks")
	add(stage == protocol.StageParked, "parked")
	add(t.NeedsEvidence, "completing it needs evidence")
	add(t.Review, "a person will review the result")
	return strings.Join(parts, "; ") + "."
}

// addPeople adds all that people have said on the task, and the questions that they have yet to answer.
func (b *briefer) addPeople(r *store.Reader) error {
	type dated struct {
		at protocol.Time
		page.Entry
		identity []any
	}
	isKnown, err := b.heardAlready(r)
	if err != nil {
		return err
	}
	var all []dated
	decisions, err := r.TaskDecisions(b.task)
	for _, d := range decisions {
		if d.Status == protocol.Answered && !isKnown(d.ID) || d.Status == protocol.Pending && !b.alreadyKnows(d.AskedBy) {
			all = append(all, dated{max(d.CreatedAt, d.AnsweredAt), b.decision(r, d), []any{d.ID, d.Status}})
		}
	}
	leads := map[protocol.CommentKind]string{protocol.Remark: "Comment", protocol.RejectionNote: "Sent back in review", protocol.AcceptanceNote: "Accepted in review"}
	for _, c := range b.comments {
		if c.Kind != protocol.AcceptanceNote && isKnown(c.ID) { // an acceptance's note is never waited for
			continue
		}
		if author := r.Actor(c.Actor); author.IsPerson() && c.Kind != protocol.AnswerGiven {
			lead := leads[c.Kind]
			if c.Lines != nil {
				lead = c.Lines.Lead(b.task.Untrusted())
			}
			all = append(all, dated{c.CreatedAt, said(lead+" ("+protocol.Age(c.CreatedAt, b.Now)+")", author, c.Content, false), []any{c.ID}})
		}
	}
	slices.SortStableFunc(all, func(x, y dated) int { return cmp.Compare(x.at, y.at) })
	s := b.section(page.Section{Heading: "Questions, answers and notes from people, oldest first",
		One: "question or note from a person", Many: "questions or notes from people", Percent: 30, Reversed: true})
	for _, entry := range slices.Backward(all) {
		b.insist(s, entry.Entry, entry.identity...)
	}
	return err
}

// heardAlready returns a test for the answers and comments that the request asks to leave out.
func (b *briefer) heardAlready(r *store.Reader) (func(protocol.ID) bool, error) {
	if !b.isUpdate || !b.in.SkipHeard {
		return func(protocol.ID) bool { return false }, nil
	}
	unheard, err := r.Unheard(b.task.Number)
	return func(id protocol.ID) bool { return !slices.Contains(unheard, id) }, err
}

// decision keeps the asker's words apart from the person's, which always come last.
func (b *briefer) decision(r *store.Reader, d store.Decision) (e page.Entry) {
	const questionBesideAnswer = 500
	asked := fmt.Sprintf("Question from %s (%s)", b.who(r, d.AskedBy), protocol.Age(d.CreatedAt, b.Now))
	if d.Status == protocol.Pending {
		e = said(asked+", not answered yet", nil, d.Question, d.Untrusted)
	} else {
		lead := fmt.Sprintf("%s: %s\n  Answer (%s)", asked, protocol.Quoted(protocol.Shorten(d.Question, questionBesideAnswer), d.Untrusted),
			protocol.Age(d.AnsweredAt, b.Now))
		lead += protocol.ChoiceNote(d.Options, d.Answer)
		e = said(lead, r.Actor(d.AnsweredBy), d.Answer, false)
	}
	e.OnShown = func() { b.Decisions = slices.Insert(b.Decisions, 0, r.WireDecision(d)) }
	return e
}

// addFacts adds the task's context, a person's statements first and then the newest. Answers have their own section.
func (b *briefer) addFacts(r *store.Reader) error {
	current, err := facts.Current(r, b.task)
	importance := func(f protocol.Fact) int64 {
		if f.Source == protocol.HumanStated {
			return math.MaxInt64
		}
		return f.Version
	}
	slices.SortStableFunc(current, func(x, y protocol.Fact) int { return cmp.Compare(importance(y), importance(x)) })
	s := b.section(page.Section{Heading: "Facts", One: "fact", Many: "facts", Percent: 20})
	for _, f := range current {
		isKnown := b.isUpdate && f.AuthorAgentID == r.AgentID(b.agent) && !f.Disputed
		if !isKnown && (f.Disputed || !strings.HasPrefix(f.Key, protocol.DecisionKeyPrefix)) {
			b.note(s, page.Entry{Text: b.fact(f)}, f.ID, f.Flags(), f.SupersededAt)
		}
	}
	return err
}

// fact puts the source and the flags before the stored text, which therefore cannot feign them.
func (b *briefer) fact(f protocol.Fact) string {
	about := append([]string{f.Source.Words(), protocol.Age(f.CreatedAt, b.Now)}, f.Flags()...)
	if f.SupersededAt != 0 {
		about = append(about, "no longer true")
	}
	text := protocol.Quoted(f.Key+" = "+f.Text(), f.Untrusted)
	switch {
	case strings.HasPrefix(f.Key, protocol.DecisionKeyPrefix):
		text = protocol.Inert(f.Key) + ", which holds an answer"
	case f.Source == protocol.HumanStated && !f.Untrusted:
		// The key may be an agent's choice, as when a person settles a dispute.
		text = protocol.Inert(f.Key) + " = " + protocol.ByPerson(f.AuthorName, f.Text())
	}
	if f.Dispute != nil {
		text += "\n  Disputed because: " + protocol.Quoted(f.Dispute.Reason, f.Dispute.Untrusted)
	}
	return "(" + strings.Join(about, ", ") + ") " + text
}

func (b *briefer) addReservations(r *store.Reader) error {
	if !b.task.HeldBy(b.agent) {
		return nil
	}
	reserved, err := r.ProjectReservations(b.task.Project)
	s := b.section(page.Section{Heading: "Reserved files", One: "reservation", Many: "reservations", Percent: 5})
	for _, v := range reserved {
		if v.Task != b.task.Number || !b.isUpdate {
			text := fmt.Sprintf("By %s, for task %d: %s", b.who(r, v.Holder), v.Task, protocol.Quoted(v.Pattern, v.Untrusted))
			b.note(s, page.Entry{Text: text}, v.Task, v.Generation, v.Pattern)
		}
	}
	return err
}

// addMessages adds the comments of agents and rules, and those that were imported.
func (b *briefer) addMessages(r *store.Reader) {
	const mostOffered = 100
	s := b.section(page.Section{Heading: "Earlier messages, oldest first", One: "message", Many: "messages", Percent: 15, Reversed: true})
	offered := 0
	for _, c := range slices.Backward(b.comments) {
		if r.Actor(c.Actor).IsPerson() {
			continue
		}
		offered++
		switch {
		case offered > mostOffered && !b.isUpdate:
			s.More++
		case offered <= mostOffered && !b.alreadyKnows(c.Actor):
			text := fmt.Sprintf("From %s (%s): %s", b.sender(r, c), protocol.Age(c.CreatedAt, b.Now), protocol.Quoted(c.Content, c.Untrusted))
			b.note(s, page.Entry{Text: text}, c.ID)
		}
	}
}

// sender keeps a comment that the daemon only stored, as in an import, from reading as Delta's own words.
func (b *briefer) sender(r *store.Reader, c store.Comment) string {
	if c.Actor == store.Daemon && c.Author != r.Actor(store.Daemon).Name {
		return fmt.Sprintf("%q", protocol.Inert(c.Author))
	}
	return b.who(r, c.Actor)
}
