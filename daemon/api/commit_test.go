package api_test

import (
	"sync"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

func keyed[In, Out any](c *Caller, key string, op protocol.Op[In, Out], in In) (Out, error) {
	return op.Call(client.WithIdempotencyKey(c.T.Context(), key), c, in)
}

func TestAcknowledgedMeansKept_ARepeatedWriteTakesEffectOnce(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent, other := d.Worker("agent"), d.Worker("other")
		create := protocol.NewTask{TaskFields: protocol.TaskFields{Content: "once"}}
		numbers, errs := make([]int64, 16), make([]error, 16)
		var racing sync.WaitGroup
		for i := range numbers {
			racing.Go(func() {
				task, err := keyed(agent, "k", protocol.TasksCreate, create)
				numbers[i], errs[i] = task.Number, err
			})
		}
		racing.Wait()
		for i := range numbers {
			Must(t, errs[i])
			Equal(t, "the task", numbers[i], 1)
		}
		theirs, err := keyed(other, "k", protocol.TasksCreate, create)
		Must(t, err)
		Equal(t, "another caller's task with the same key", theirs.Number, 2)
		create.Content = "something else"
		_, err = keyed(agent, "k", protocol.TasksCreate, create)
		Equal(t, "the key reused for another request", protocol.CodeOf(err), protocol.Conflict)

		twice := func(write func() (string, error)) {
			t.Helper()
			first, err := write()
			Must(t, err)
			d.Restart()
			second, err := write()
			Must(t, err)
			Equal(t, "the second answer", second, first)
		}
		twice(func() (string, error) {
			comment, err := keyed(agent, "k", protocol.CommentsCreate, protocol.NewComment{Fence: protocol.Fence{ID: "1"}, Content: "hello"})
			return string(comment.ID), err
		})
		twice(func() (string, error) {
			claim, err := keyed(agent, "k", protocol.TasksClaim, protocol.ClaimNext{})
			return string(claim.Task.ID), err
		})
		twice(func() (string, error) {
			task, err := keyed(agent, "k", protocol.TasksRelease, protocol.Release{Fence: protocol.Fence{ID: "1"}})
			return string(task.Status), err
		})
		Equal(t, "comments", len(agent.Get("1").Comments), 1)

		d.Connect(agent.Key).Claim(agent.Get("1").Task)
		d.Advance(time.Second)
		_, err = keyed(agent, "k", protocol.TasksClaim, protocol.ClaimNext{})
		Equal(t, "a repeated claim that has passed to another process", protocol.CodeOf(err), protocol.LeaseLost)

		_, err = keyed(d.Operator, "k", protocol.AgentsCreate, protocol.NewAgent{Name: "fresh"})
		Must(t, err)
		_, err = keyed(d.Operator, "k", protocol.AgentsCreate, protocol.NewAgent{Name: "fresh"})
		Equal(t, "a repeat whose answer held a key", protocol.CodeOf(err), protocol.AlreadyDone)
	})
}
