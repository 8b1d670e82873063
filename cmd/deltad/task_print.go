package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"delta/protocol"
)

type wholeTask struct {
	protocol.TaskDetail
	Links []protocol.Link `json:"links"`
}

func title(t protocol.Task) string { return marked(protocol.PrintableLine(t.Content), t.Untrusted()) }

// standing is the status, or what says more than it does.
func standing(t protocol.Task) string {
	if t.ParkedBy != "" {
		return "on_hold"
	}
	switch t.Stage {
	case protocol.StageClaimed:
		return cmp.Or(string(t.SessionState), string(t.Status))
	case protocol.StageAsking:
		return string(protocol.WaitingInput)
	case protocol.StageDraft, protocol.StageLanding, protocol.StageParked, protocol.StageBlocked:
		return string(t.Stage)
	}
	return string(t.Status)
}

func leaseEnd(t protocol.Task) string {
	if t.LeaseExpiresAt == 0 {
		return ""
	}
	return fmt.Sprint("in ", time.Until(t.LeaseExpiresAt.Time()).Round(time.Second))
}

func handoff(t protocol.Task) string {
	if t.HandoffNote == "" {
		return ""
	}
	if t.HandoffByOperator != "" {
		return fmt.Sprintf("from the operator %s: %s", t.HandoffByOperator, t.HandoffNote)
	}
	return "from an agent: " + marked(t.HandoffNote, t.Untrusted())
}

// agentNamer asks the daemon for names once, and only if one is needed. A worker may learn no name but its own.
func (a *app) agentNamer(ctx context.Context) func(protocol.ID) string {
	names := sync.OnceValue(func() map[protocol.ID]string {
		me, _ := protocol.AgentsMe.Call(ctx, a, protocol.None{}) // ids will do
		known := map[protocol.ID]string{me.Agent.ID: me.Agent.Name}
		if me.Agent.Role.AtLeast(protocol.Coordinator) {
			agents, _ := protocol.AgentsList.Call(ctx, a, protocol.AgentFilter{Removed: true})
			for _, agent := range agents {
				known[agent.ID] = agent.Name
			}
		}
		return known
	})
	return func(id protocol.ID) string {
		if id == "" {
			return ""
		}
		return cmp.Or(names()[id], protocol.Shorten(string(id), 9))
	}
}

func (a *app) printTasks(ctx context.Context, tasks []protocol.Task, none string) {
	name := a.agentNamer(ctx)
	printTable(tasks, none, "TASK|P|STATUS|AGENT|PROJECT|TEXT", func(t protocol.Task) []any {
		return []any{t.Number, t.Priority, standing(t), name(cmp.Or(t.ClaimedBy, t.CompletedBy, t.AssignedTo)), t.ProjectName, title(t)}
	})
}

func printTask(t wholeTask, name func(protocol.ID) string) {
	say("Task %d: %s", t.Number, title(t.Task))
	printBlock(t.Description)
	say("")
	var needs []string
	if t.Review {
		needs = append(needs, "a person's review")
	}
	if t.EvidencePolicy != "" {
		needs = append(needs, "evidence")
	}
	if t.Status != protocol.Open {
		t.NotReady = "" // the status says it
	}
	creator := name(t.CreatedBy)
	if t.CreatedByOperator != "" {
		creator = "an operator"
	}
	printFields(
		"Status", standing(t.Task), "Detail", t.SessionDetail, "Not ready", t.NotReady,
		"Priority", t.Priority, "Project", t.ProjectName, "Labels", t.Labels, "Due", t.DueDate, "Needs", needs,
		"Assigned to", name(t.AssignedTo), "Held by", name(t.ClaimedBy), "Lease ends", leaseEnd(t.Task),
		"Handoff", handoff(t.Task), "Failures", unlessZero(t.Failures),
		"Created", t.CreatedAt, "Created by", creator,
		"Completed", t.CompletedAt, "Completed by", name(t.CompletedBy), "Accepted by", t.AcceptedBy, "Landing", t.Landing,
		"Parent", t.ParentTaskID, "Id", t.ID,
	)
	summary := func(s protocol.TaskSummary) []any { return []any{s.Number, s.Status, marked(s.Content, s.Untrusted)} }
	printPart(t.Requires, "DEPENDS ON|STATUS|TEXT", summary)
	printPart(t.Dependents, "HOLDS BACK|STATUS|TEXT", summary)
	printPart(t.Links, "LINK|KIND|REF", func(l protocol.Link) []any { return []any{l.ID, l.Kind, fmt.Sprint(l.Ref, " ", l.Repo, " ", l.URL)} })
	for _, e := range t.Evidence {
		say("\nEvidence: %s, %s", e.Kind, cell(strings.TrimSuffix(fmt.Sprint(e.Check, ": ", e.Reason), ": ")))
		printBlock(e.Ref)
		printBlock(e.Summary)
	}
	printDecisions(t.Decisions)
	printComments(t.Comments)
}

func printComments(comments []protocol.Comment) {
	for _, c := range comments {
		if c.Kind == protocol.AnswerGiven { // it is shown with its question
			continue
		}
		kind := strings.ReplaceAll(string(c.Kind), "_", " ")
		if c.Lines != nil {
			kind += " at " + cell(c.Lines.Place())
		}
		say("\n%s", marked(fmt.Sprintf("%s, %s, %s%s:", actorLabel(c.By), kind, cell(c.CreatedAt), hearing(c.Heard)), c.Untrusted))
		printBlock(c.Content)
	}
}

func hearing(heard *bool) string {
	if heard == nil {
		return ""
	}
	return " (" + protocol.Hearing(heard) + ")"
}

// actorLabel shows the kind too, so that an agent cannot be taken for a person.
func actorLabel(actor protocol.Actor) string {
	if actor.Kind == protocol.ByDaemon {
		return "the daemon"
	}
	return fmt.Sprint(actor.Kind, " ", cell(actor.Name))
}

func printPart[T any](items []T, headings string, row func(T) []any) {
	if len(items) > 0 {
		say("")
		printTable(items, "", headings, row)
	}
}

func unlessZero[N int | int64](n N) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}
