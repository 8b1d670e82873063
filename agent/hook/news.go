package hook

import (
	"cmp"
	"context"
	"fmt"

	"delta/protocol"
)

// news tells of what has become of the conversation's claims, which a briefing on its present task would not.
func (c conversation) news(ctx context.Context) (string, error) {
	ending, endingErr := c.ending(ctx)
	review, reviewErr := c.review(ctx)
	return ending + review, cmp.Or(endingErr, reviewErr)
}

func (c conversation) ending(ctx context.Context) (string, error) {
	held := c.Claim
	if held == nil {
		return "", nil
	}
	status, err := protocol.LeasesAwait.Call(ctx, c.daemon, protocol.AwaitLease{Fence: held.Fence})
	if protocol.CodeOf(err) != protocol.NotFound && (err != nil || status.Live) {
		return "", err
	}
	c.Claim = nil
	const lost = "This conversation has lost its lease on task %d: %s. Writes under that claim are refused, and another agent may be working on the task.\n"
	switch {
	case status.ByHolder && (status.Ending == protocol.TaskCompleted || status.Ending == protocol.TaskHandedIn):
		c.HandedIn = held
		return "", nil
	case status.ByHolder:
		return fmt.Sprintf("This conversation no longer holds task %d.\n", held.Number), nil
	case status.Ending == protocol.TaskLeaseExpired:
		return fmt.Sprintf(lost, held.Number, "it expired"), nil
	default:
		return fmt.Sprintf(lost, held.Number, protocol.Inert(cmp.Or(status.EndedBy, "the daemon"))+" ended it"), nil
	}
}

// review follows the task that the conversation handed in last, until a person has judged it or it has moved on.
func (c conversation) review(ctx context.Context) (news string, err error) {
	task := c.HandedIn
	if task == nil {
		return "", nil
	}
	events, err := protocol.EventsList.Call(ctx, c.daemon, protocol.EventFilter{TaskID: task.ID, After: task.Told, Latest: task.Told == 0})
	if protocol.CodeOf(err) == protocol.NotFound {
		c.HandedIn = nil
		err = nil
	}
	for _, e := range events {
		var change protocol.TaskChange
		_ = protocol.Unmarshal(e.Data, &change) // the data of other events reads as no change
		handIn := (e.Type == protocol.TaskCompleted || e.Type == protocol.TaskHandedIn) && change.Generation == *task.Generation
		if task.Told == 0 && !handIn {
			continue
		}
		task.Told = e.Seq
		note := protocol.Shorten(change.Note, protocol.MaxNote)
		switch e.Type {
		case protocol.EvidenceContradicted:
			news = fmt.Sprintf("Delta found the evidence for task %d contradicted: %s.\n", task.Number, protocol.Inert(note))
		case protocol.TaskRejected:
			c.HandedIn = nil
			return news + fmt.Sprintf("Task %d was sent back after review. %s\n", task.Number, protocol.ByPerson(e.Actor.Name, note)), nil
		case protocol.TaskAccepted:
			c.HandedIn = nil
			if note != "" {
				note = " " + protocol.ByPerson(e.Actor.Name, note)
			}
			return fmt.Sprintf("Task %d was accepted after review.%s\n", task.Number, note), nil
		case protocol.TaskReopened, protocol.TaskDeleted:
			c.HandedIn = nil
			return news, nil
		}
	}
	return news, err
}
