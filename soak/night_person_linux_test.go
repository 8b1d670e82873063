package soak_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// person answers, comments, accepts and sends back. Until it has finished, it alone touches the night's parts.
type person struct {
	*night
	operator *Caller
	random   *rand.Rand
	said     int
	settled  int // how many parts, from the first, need nothing more
}

// startPerson returns a channel that is closed when all the work is done, or cannot be.
func (n *night) startPerson(random *rand.Rand) (morning <-chan struct{}) {
	p := &person{night: n, operator: n.daemon.operator, random: random}
	done := make(chan struct{})
	ctx := n.t.Context()
	go func() {
		defer close(done)
		for p.settled < len(p.parts) && ctx.Err() == nil {
			time.Sleep(time.Duration(random.IntN(2000)) * time.Millisecond)
			err := p.lookIn(ctx)
			if protocol.CodeOf(err) == protocol.DiskFull {
				n.tally.add("person met a full disk")
			} else if err != nil {
				n.t.Errorf("the person: %v", err)
				return
			}
		}
	}()
	n.t.Cleanup(func() { <-done })
	return done
}

func (p *person) lookIn(ctx context.Context) error {
	inbox, err := protocol.InboxList.Call(ctx, p.operator, protocol.None{})
	if err != nil {
		return err
	}
	for _, item := range inbox {
		if err := p.attendTo(ctx, item); err != nil {
			return fmt.Errorf("%s of task %d: %w", item.Kind, item.TaskNumber, err)
		}
	}
	if p.random.IntN(6) == 0 {
		if err := p.comment(ctx); err != nil {
			return err
		}
	}
	return p.countSettled(ctx)
}

func (p *person) attendTo(ctx context.Context, item protocol.InboxItem) error {
	switch item.Kind {
	case protocol.InboxQuestion:
		return p.answer(ctx, p.partOf(item.TaskID), protocol.ID(item.Ref))
	case protocol.InboxReview:
		return p.review(ctx, p.partOf(item.TaskID))
	case protocol.InboxOutage, protocol.InboxLanding, protocol.InboxSilent: // these must pass by themselves
		return nil
	}
	return fmt.Errorf("nothing should have led to this: %+v", item)
}

func (n *night) partOf(task protocol.ID) *part {
	return n.parts[slices.IndexFunc(n.parts, func(p *part) bool { return p.task.ID == task })]
}

// word returns a text that the agent copies into its work when a prompt has it.
func (p *person) word(to *part) string {
	p.said++
	return fmt.Sprintf("<word %s %d>", to.name, p.said)
}

func (p *person) answer(ctx context.Context, to *part, decision protocol.ID) error {
	word := p.word(to)
	_, err := protocol.DecisionsAnswer.Call(ctx, p.operator, protocol.Answer{ID: decision, Answer: "Blue. " + word})
	if err != nil {
		return err
	}
	to.words = append(to.words, word)
	p.tally.add("answers")
	return nil
}

func (p *person) review(ctx context.Context, of *part) error {
	if of.habit == unread {
		return nil
	}
	change, err := protocol.ChangesGet.Call(ctx, p.operator, protocol.ChangeQuery{ID: of.task.ID})
	if err != nil {
		return err
	}
	hasDraft := p.command("git", "cat-file", "-e", change.Head+":draft-"+of.name).Run() == nil
	if hasDraft {
		return p.sendBack(ctx, of, change)
	}
	_, err = protocol.TasksReview.Call(ctx, p.operator, protocol.Review{ID: of.task.ID, Verdict: protocol.Accept, Head: change.Head})
	if err != nil {
		return err
	}
	of.accepted = &change
	p.tally.add("acceptances")
	return nil
}

func (p *person) sendBack(ctx context.Context, to *part, change protocol.Change) error {
	word := p.word(to)
	rejection := protocol.Review{ID: to.task.ID, Verdict: protocol.Reject, Head: change.Head, Note: "Drop the draft. " + word}
	_, err := protocol.TasksReview.Call(ctx, p.operator, rejection)
	if err != nil {
		return err
	}
	to.words = append(to.words, word)
	p.tally.add("sent back")
	return nil
}

// comment speaks to a task that is being worked on.
func (p *person) comment(ctx context.Context) error {
	held, err := protocol.TasksList.Call(ctx, p.operator, protocol.TaskFilter{Claimed: new(true)})
	if err != nil || len(held.Items) == 0 {
		return err
	}
	to := p.partOf(held.Items[p.random.IntN(len(held.Items))].ID)
	if len(to.words) >= 2 { // each costs a turn, so on a slow machine there would be no end
		return nil
	}
	word := p.word(to)
	_, err = protocol.CommentsCreate.Call(ctx, p.operator, protocol.NewComment{Fence: protocol.Fence{ID: to.task.ID}, Content: word})
	if err != nil {
		return err
	}
	task, err := protocol.TasksGet.Call(ctx, p.operator, protocol.ByID{ID: to.task.ID})
	if err != nil || task.Stage == protocol.StageInReview { // the hand-in may have come first
		return err
	}
	to.words = append(to.words, word)
	p.tally.add("comments")
	return nil
}

func (p *person) countSettled(ctx context.Context) error {
	for _, part := range p.parts[p.settled:] {
		task, err := protocol.TasksGet.Call(ctx, p.operator, protocol.ByID{ID: part.task.ID})
		if err != nil {
			return err
		}
		final := protocol.StageCompleted
		if part.habit == unread {
			final = protocol.StageInReview
		}
		if task.Stage != final {
			return nil
		}
		p.settled++
	}
	return nil
}
