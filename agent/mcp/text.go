package mcp

import (
	"fmt"
	"slices"
	"strings"

	"delta/protocol"
)

const (
	titleLength    = 200
	latestComments = 10
	askedBy        = "Asked by "
)

// said is a tool's result, unless there was an error.
func said(err error, format string, args ...any) (string, error) {
	if err != nil {
		return "", err
	}
	return fmt.Sprintf(format, args...), nil
}

// bulletList writes a list, or else none.
func bulletList[T any](items []T, none string, line func(T) string) string {
	if len(items) == 0 {
		return none
	}
	var list []string
	for _, item := range items {
		list = append(list, "- "+line(item))
	}
	return strings.Join(list, "\n")
}

func section[T any](heading string, items []T, line func(T) string) string {
	return when(len(items) > 0, heading+":\n"+bulletList(items, "", line))
}

func when(wanted bool, text string) string {
	if wanted {
		return text
	}
	return ""
}

func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// share cuts one of several texts to its part of a result, so that a long one cannot crowd out the rest.
func share(text string, among int) string { return protocol.Shorten(text, maxResultBytes/2/among) }

// by attributes words. Only the daemon's record of who acted makes them a person's.
func by(actor protocol.Actor, words string, untrusted bool) string {
	if actor.Kind == protocol.ByOperator {
		return protocol.ByPerson(actor.Name, words)
	}
	return fmt.Sprintf("%s %s: %s", actor.Kind, protocol.Inert(actor.Name), protocol.Quoted(words, untrusted))
}

func (s *server) standing(t protocol.Task) string {
	claimed := t.Stage == protocol.StageClaimed
	ours := slices.ContainsFunc(s.claims.on(t.ID), func(held claim) bool { return *held.fence.Generation == t.ClaimGeneration })
	return joined(", ",
		string(t.Status)+when(claimed && ours, " by you")+when(claimed && !ours, " by another"),
		fmt.Sprint("priority ", t.Priority),
		when(t.ProjectName != "", "project "+protocol.Inert(t.ProjectName)),
		when(t.DueDate != "", "due "+string(t.DueDate)),
		hindrances[t.Stage],
		// A holder keeps its lease through these, so they do not show in the stage.
		when(claimed && t.Blockers > 0, hindrances[protocol.StageBlocked]),
		when(claimed && t.PendingDecisions > 0, hindrances[protocol.StageAsking]),
	)
}

var hindrances = map[protocol.Stage]string{
	protocol.StageDraft:   "a draft",
	protocol.StageBlocked: "blocked",
	protocol.StageAsking:  "waits for an answer",
	protocol.StageParked:  "parked",
}

func (s *server) taskLine(t protocol.Task) string {
	title := protocol.Shorten(protocol.PrintableLine(t.Content), titleLength)
	return fmt.Sprintf("Task %d (%s): %s", t.Number, s.standing(t), protocol.Quoted(title, t.Untrusted()))
}

func (s *server) taskPage(t protocol.TaskDetail, facts []protocol.Fact) string {
	field := func(name, text string) string {
		return when(text != "", name+": "+protocol.Quoted(text, t.Untrusted()))
	}
	handoff := field("Handoff note", string(t.HandoffNote))
	if t.HandoffByOperator != "" {
		handoff = "Handoff note: " + protocol.ByPerson(t.HandoffByOperator, t.HandoffNote)
	}
	// Answers are shown beside their questions.
	facts = slices.DeleteFunc(facts, func(f protocol.Fact) bool { return strings.HasPrefix(f.Key, protocol.DecisionKeyPrefix) })
	comments := slices.DeleteFunc(t.Comments, func(c protocol.Comment) bool { return c.Kind == protocol.AnswerGiven })
	shown := comments[max(len(comments)-latestComments, 0):]
	return joined("\n",
		field(fmt.Sprintf("Task %d (%s)", t.Number, s.standing(t.Task)), t.Content),
		field("Description", string(t.Description)),
		when(t.ParentTaskID != "", "It is a part of task "+string(t.ParentTaskID)+"."),
		field("Labels", strings.Join(t.Labels, ", ")),
		when(t.Review, "A person must accept the result."),
		when(t.EvidencePolicy != "", "Completing it takes evidence other than command output."),
		when(t.NotReady != "", "Not ready: "+protocol.Inert(t.NotReady)),
		field("Holder's report", string(t.SessionDetail)),
		handoff,
		section("Depends on", t.Requires, func(other protocol.TaskSummary) string {
			return fmt.Sprintf("Task %d (%s): %s", other.Number, other.Status, protocol.Quoted(protocol.Shorten(other.Content, titleLength), other.Untrusted))
		}),
		section("Questions", t.Decisions, decisionLine),
		section("Evidence", t.Evidence, func(item protocol.Evidence) string {
			return fmt.Sprintf("%s, %s: %s", item.Kind, joined(": ", string(item.Check), protocol.Inert(item.Reason)), protocol.Quoted(item.Ref, t.Untrusted()))
		}),
		section(fmt.Sprintf("Comments (the last %d of %d)", len(shown), len(comments)), shown, func(c protocol.Comment) string {
			return strings.ReplaceAll(string(c.Kind), "_", " ") + " by " + by(c.By, share(c.Content, len(shown)), c.Untrusted)
		}),
		section("Facts", facts, factLine),
	)
}

func decisionLine(d protocol.Decision) string {
	question := askedBy + by(d.AskedBy, joined(" Options: ", d.Question, strings.Join(d.Options, " / ")), d.Untrusted)
	if d.Status == protocol.Answered {
		return question + "\n  Answered: " + protocol.ByPerson(string(d.AnsweredBy), d.Answer)
	}
	return question + "\n  Status: " + string(d.Status)
}

func factLine(f protocol.Fact) string {
	words := protocol.Quoted(f.Key+" = "+f.Text(), f.Untrusted)
	if f.Source == protocol.HumanStated {
		words = protocol.ByPerson(f.AuthorName, f.Key+" = "+f.Text())
	}
	line := fmt.Sprintf("(%s) %s", joined(", ", append([]string{f.Source.Words(), f.CreatedAt.Date()}, f.Flags()...)...), words)
	if f.Dispute != nil {
		line += "\n  Disputed by " + by(f.Dispute.By, f.Dispute.Reason, f.Dispute.Untrusted)
	}
	return line
}
