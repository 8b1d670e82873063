package stream_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	. "delta/daemon/daemontest"
	"delta/daemon/work"
	"delta/protocol"
	"delta/protocol/client"
)

func TestAWorkersListIsLookedUpAndShowsWhatItsStreamDoes(t *testing.T) {
	t.Parallel()
	d := Start(t)
	busy := d.Worker("busy")
	workers := []*Caller{d.Worker("early")}
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 24 {
		if round == 12 {
			workers = append(workers, d.Worker("late"))
		}
		worker := workers[random.IntN(len(workers))]
		task := d.Operator.NewTask("work")
		switch round % 6 {
		case 0:
			worker.Claim(task)
		case 1:
			worker.Claim(task)
			Call(d.Operator, protocol.TasksRelease, protocol.Release{Fence: protocol.Fence{ID: task.ID}})
			busy.Claim(task)
		case 2:
			Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: fmt.Sprint("project ", round)})
		default:
			busy.Claim(task)
		}
		for range 4 {
			Call(d.Operator, protocol.CommentsCreate, protocol.NewComment{Fence: protocol.Fence{ID: task.ID}, Content: "noise"})
		}
	}
	workers = append(workers, d.Worker("new"))
	d.FillLog(100)
	Call(d.Operator, protocol.ClaimsPause, protocol.None{})

	for _, worker := range workers {
		streamed := streamUntilPaused(worker)
		Equal(t, "the list of "+worker.Name+", forwards", pageThrough(worker, false), streamed)
		Equal(t, "the list of "+worker.Name+", backwards", pageThrough(worker, true), streamed)
	}
}

func seqOf(e protocol.Event) int64 { return e.Seq }

func streamUntilPaused(c *Caller) []int64 {
	var seen []int64
	ctx, stop := context.WithTimeout(c.T.Context(), Patience)
	defer stop()
	_ = c.Follow(ctx, client.Follower{After: new(int64(0)), Events: func(events []protocol.Event) {
		seen = append(seen, work.Each(events, seqOf)...)
		if events[len(events)-1].Type == protocol.ClaimsPaused {
			stop()
		}
	}})
	return seen
}

// pageThrough takes pages so small that most are looked up.
func pageThrough(c *Caller, backwards bool) []int64 {
	var seen []int64
	filter := protocol.EventFilter{Latest: backwards, Limit: 1}
	for {
		page := Call(c, protocol.EventsList, filter)
		if len(page) == 0 {
			slices.Sort(seen)
			return seen
		}
		seen = append(seen, page[0].Seq)
		if backwards {
			filter.Before = page[0].Seq
		} else {
			filter.After = page[0].Seq
		}
	}
}
