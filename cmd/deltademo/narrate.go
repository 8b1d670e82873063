package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"delta/protocol"
	"delta/protocol/client"
)

const narrationLimit = 3 * time.Minute

var errStoryOver = errors.New("the story is over")

// narrator tells the story from the event stream, and takes the operator's part.
type narrator struct {
	*stage
	to   io.Writer
	open map[protocol.ID]bool // the story's tasks that are not done; chores are left out
	told map[protocol.ID]bool // whether a task belongs to the story
}

func (s *stage) narrate(ctx context.Context, to io.Writer) error {
	fmt.Fprintf(to, "A throwaway daemon and %d scripted agents. On a terminal you would be in the console; here %q takes your part.\n\n", len(cast), operatorName)
	ctx, cancel := context.WithTimeoutCause(ctx, narrationLimit, errors.New("the story did not end"))
	defer cancel()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	n := narrator{stage: s, to: to, open: map[protocol.ID]bool{}, told: map[protocol.ID]bool{}}
	expired := false
	err := s.operator.Follow(ctx, client.Follower{After: new(int64(0)), Events: func(events []protocol.Event) {
		for _, e := range events {
			if err := n.tell(ctx, e); err != nil {
				end(err)
				return
			}
			expired = expired || e.Type == protocol.TaskLeaseExpired
		}
		if expired && len(n.open) == 0 {
			end(errStoryOver)
		}
	}})
	if cause := context.Cause(ctx); !errors.Is(cause, errStoryOver) {
		return cmp.Or(cause, err)
	}
	fmt.Fprintf(to, "\nEvery task of the story is done, beside %d routine ones. Nothing is left behind. Start your own with: make run\n", s.chores.Load())
	return nil
}

func (n narrator) tell(ctx context.Context, e protocol.Event) error {
	if story, known := n.told[e.TaskID]; e.TaskID == "" || known && !story {
		return nil
	}
	task, err := protocol.TasksGet.Call(ctx, n.operator, protocol.ByID{ID: e.TaskID})
	n.told[e.TaskID] = !slices.Contains(task.Labels, choreLabel) && !task.Conversation
	if err != nil || !n.told[e.TaskID] {
		return err
	}
	if line := describe(e, task.Task); line != "" {
		fmt.Fprintf(n.to, "%s  #%-3d %-8s %s\n", e.At.Time().Local().Format(time.TimeOnly), e.TaskNumber, e.Actor.Name, protocol.PrintableLine(line))
	}
	if e.Type == protocol.TaskRejected {
		n.tellLineComments(task.Comments)
	}
	switch e.Type {
	case protocol.TaskCreated:
		n.open[e.TaskID] = true
	case protocol.TaskCompleted:
		if task.Landing == "" {
			delete(n.open, e.TaskID)
		}
	case protocol.LandingChanged:
		if data[protocol.LandingChange](e).Status == protocol.Landed {
			delete(n.open, e.TaskID)
		}
	}
	return n.act(ctx, e, task.Task)
}

func (n narrator) tellLineComments(comments []protocol.Comment) {
	for _, comment := range comments {
		if comment.Lines != nil {
			fmt.Fprintf(n.to, "%26s%s\n", "", protocol.PrintableLine(comment.Lines.Place()+": "+comment.Content))
		}
	}
}

// act does what a person would do in the inbox.
func (n narrator) act(ctx context.Context, e protocol.Event, task protocol.Task) error {
	switch e.Type {
	case protocol.DecisionAsked:
		question := data[protocol.DecisionChange](e)
		return do(ctx, n.operator, protocol.DecisionsAnswer, protocol.Answer{ID: question.ID, Answer: question.Options[0]})
	case protocol.TaskDrafted:
		if task.ParentTaskID == "" {
			return do(ctx, n.operator, protocol.PlansApprove, protocol.Approval{ID: task.ID})
		}
	case protocol.TaskParked:
		return do(ctx, n.operator, protocol.TasksUnpark, protocol.ByID{ID: task.ID})
	case protocol.TaskHandedIn:
		if task.ProjectName == storefront && task.Status == protocol.InReview {
			return do(ctx, n.operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Accept})
		}
	case protocol.EvidenceChecked:
		review := protocol.Review{ID: task.ID, Verdict: protocol.Accept}
		if slices.Contains(data[protocol.EvidenceChange](e).Checks, protocol.Contradicted) {
			review.Verdict = protocol.Reject
			review.Note = "That commit is older than the task. Please make the fix."
		}
		if task.Status == protocol.InReview {
			return do(ctx, n.operator, protocol.TasksReview, review)
		}
	}
	return nil
}

func describe(e protocol.Event, task protocol.Task) string {
	change := data[protocol.TaskChange](e)
	switch e.Type {
	case protocol.TaskCreated:
		if task.Untrusted() {
			return "made a task of a signed CI failure, marked untrusted: " + task.Content
		}
	case protocol.TaskUpdated:
		if e.Cause != nil && change.Agent != "" {
			return "routed it by a rule to " + change.Agent
		}
	case protocol.TaskDelegated:
		return "delegated: " + task.Content
	case protocol.TaskLeaseExpired:
		return fmt.Sprintf("took %q back from %s, which had crashed in %s", task.Content, change.Agent, change.Note)
	case protocol.WorkflowCheckpointed:
		return "finished the step " + data[protocol.WorkflowChange](e).Step
	case protocol.TaskDrafted:
		return "planned: " + task.Content
	case protocol.TaskParked:
		if e.Actor.Kind == protocol.ByOperator {
			return "put it on hold: " + task.Content
		}
		return fmt.Sprintf("failed %d times, so the task is parked: %s", change.Failures, task.Content)
	case protocol.TaskUnparked:
		return "let it go on"
	case protocol.DecisionAsked:
		return "asks: " + data[protocol.DecisionChange](e).Question
	case protocol.DecisionAnswered:
		return "answers: " + data[protocol.DecisionChange](e).Answer
	case protocol.ContextDisputed:
		return "disputes a fact: " + data[protocol.ContextChange](e).Reason
	case protocol.TaskHandedIn:
		return "handed in for review: " + task.Content
	case protocol.EvidenceChecked:
		if task.Review {
			return fmt.Sprint("checked the commit: ", data[protocol.EvidenceChange](e).Checks[0])
		}
	case protocol.EvidenceContradicted:
		return "found: " + data[protocol.EvidenceChange](e).Note
	case protocol.LandingChanged:
		if landing := data[protocol.LandingChange](e); landing.Status == protocol.Landed {
			return fmt.Sprintf("checked the merged result, and landed it on main as %.10s", landing.Commit)
		}
	case protocol.TaskRejected:
		return "sent it back: " + change.Note
	case protocol.TaskCompleted:
		if e.Actor.Kind == protocol.ByOperator {
			return "accepted: " + task.Content
		}
		return "completed: " + task.Content
	}
	return ""
}

// data reads an event's data, as far as it fits T.
func data[T any](e protocol.Event) (value T) {
	_ = protocol.Unmarshal(e.Data, &value)
	return value
}
