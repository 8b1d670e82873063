package stream_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	. "delta/daemon/daemontest"
	"delta/daemon/work"
	"delta/protocol"
	"delta/protocol/client"
)

func TestAStreamHasNoGapsThroughARestartOrAStall(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	ctx, stop := context.WithTimeout(t.Context(), Patience)
	defer stop()
	const writers, each = 16, 320 // more events than the daemon keeps in memory
	stalled, released := make(chan struct{}), make(chan struct{})
	var seen []int64
	var readers sync.WaitGroup
	readers.Go(func() {
		created := 0
		_ = d.Operator.Follow(ctx, client.Follower{After: new(int64(0)), Events: func(events []protocol.Event) {
			if len(seen) == 0 {
				close(stalled)
				<-released
			}
			for _, e := range events {
				seen = append(seen, e.Seq)
				if e.Type == protocol.TaskCreated {
					created++
				}
			}
			if created == writers*each+1 {
				stop()
			}
		}})
	})
	<-stalled
	var writing sync.WaitGroup
	for range writers {
		writing.Go(func() {
			for i := range each {
				if _, err := protocol.TasksCreate.Call(ctx, agent, protocol.NewTask{TaskFields: protocol.TaskFields{Content: fmt.Sprint(i)}}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writing.Wait()
	close(released)
	d.Restart()
	agent.NewTask("after the restart")
	readers.Wait()

	Equal(t, "events seen", int64(len(seen)), Call(d.Operator, protocol.EventsList, protocol.EventFilter{Latest: true, Limit: 1})[0].Seq)
	for i, seq := range seen {
		if seq != int64(i+1) {
			t.Fatalf("event %d came in place %d", seq, i+1)
		}
	}
}

func TestSeeingIsNotOwning_TheStreamShowsWhatTheListDoes(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		owner, worker := d.Worker("owner"), d.Worker("worker")
		coordinator, admin := d.Agent("coordinator", protocol.Coordinator), d.Agent("admin", protocol.Admin)
		owner.Claim(owner.NewTask("private"))
		Call(d.Operator, protocol.ClaimsPause, protocol.None{})

		created, task, paused := protocol.AgentCreated, []protocol.EventType{protocol.TaskCreated, protocol.TaskClaimed}, protocol.ClaimsPaused
		for caller, want := range map[*Caller][]protocol.EventType{
			worker:      {paused},
			owner:       append(task, paused),
			coordinator: append(task, paused),
			admin:       append(append([]protocol.EventType{created, created, created, created}, task...), paused),
		} {
			kind := func(e protocol.Event) protocol.EventType { return e.Type }
			Equal(t, "the list of "+caller.Name, work.Each(Call(caller, protocol.EventsList, protocol.EventFilter{}), kind), want)
			Equal(t, "its last event", work.Each(Call(caller, protocol.EventsList, protocol.EventFilter{Latest: true, Limit: 1}), kind), want[len(want)-1:])
			Equal(t, "its first event", work.Each(Call(caller, protocol.EventsList, protocol.EventFilter{Limit: 1}), kind), want[:1])
			var streamed []protocol.EventType
			ctx, stop := context.WithTimeout(t.Context(), Patience)
			_ = caller.Follow(ctx, client.Follower{After: new(int64(0)), Events: func(events []protocol.Event) {
				streamed = append(streamed, work.Each(events, kind)...)
				if streamed[len(streamed)-1] == paused {
					stop()
				}
			}})
			stop()
			Equal(t, "its stream", streamed, want)
		}
	})
}

func TestARenewalIsSignalled(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	task := agent.Claim(agent.NewTask("long"))
	ctx, stop := context.WithTimeout(t.Context(), Patience)
	defer stop()
	var got protocol.Signal
	_ = d.Operator.Follow(ctx, client.Follower{
		Connected: func(protocol.Subscribed) {
			Call(agent, protocol.TasksHeartbeat, protocol.Heartbeat{StateReport: protocol.StateReport{Fence: task.Fence()}, LeaseSeconds: new(600)})
		},
		Signal: func(signal protocol.Signal) { got = signal; stop() },
	})
	Equal(t, "the signal", []any{got.Type, got.TaskID}, []any{protocol.LeaseRenewed, task.ID})
	Contains(t, string(got.Data), `"lease_expires_at":"2026-06-10T12:10:00Z"`)
}
