package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"delta/protocol"
	"delta/protocol/client"
)

// The baseline starts with this many open tasks, so that a claim always finds work.
const backlog = 1000

// throughput is the outcome of one round of load.
type throughput struct {
	perSecond float64
	p99       time.Duration // of a whole cycle
}

func medianThroughput(rounds []throughput) throughput {
	var rates []float64
	var tails []time.Duration
	for _, round := range rounds {
		rates, tails = append(rates, round.perSecond), append(tails, round.p99)
	}
	return throughput{median(rates), median(tails)}
}

func newTask() protocol.NewTask {
	return protocol.NewTask{TaskFields: protocol.TaskFields{Content: fmt.Sprint("Fix the flaky checkout test in module ", 1+rand.IntN(1_000_000))}}
}

// fleet returns connected workers, each with a key and a connection of its own, and makes the backlog.
func (d *deltad) fleet(size int, rest bool) []*client.Client {
	agents := make([]*client.Client, size)
	for i := range agents {
		agents[i] = d.connect(d.key(fmt.Sprint("agent-", i), protocol.Worker), rest)
		must(protocol.AgentsMe.Call(d.r.ctx, agents[i], protocol.None{}))
	}
	for i := range backlog {
		must(protocol.TasksCreate.Call(d.r.ctx, agents[i%size], newTask()))
	}
	return agents
}

// cycle is the unit of load: create, claim and complete, each durable before its reply.
func cycle(ctx context.Context, agent *client.Client) error {
	if _, err := protocol.TasksCreate.Call(ctx, agent, newTask()); err != nil {
		return err
	}
	claim, err := protocol.TasksClaim.Call(ctx, agent, protocol.ClaimNext{})
	if err != nil {
		return err
	}
	if claim.Task == nil {
		return errors.New("a claim found no task")
	}
	_, err = protocol.TasksComplete.Call(ctx, agent, protocol.Completion{Fence: claim.Task.Fence()})
	return err
}

// cycles runs one round of load.
func (r *run) cycles(agents []*client.Client) throughput { return r.load(agents, cycle) }

// load has every agent repeat a unit of work for one round.
func (r *run) load(agents []*client.Client, unit func(context.Context, *client.Client) error) throughput {
	took := make([][]time.Duration, len(agents))
	var group errgroup.Group
	began := time.Now()
	for i, agent := range agents {
		group.Go(func() error {
			for last := time.Now(); last.Sub(began) < r.length; {
				if err := unit(r.ctx, agent); err != nil {
					return err
				}
				now := time.Now()
				took[i], last = append(took[i], now.Sub(last)), now
			}
			return nil
		})
	}
	check(group.Wait())
	all := slices.Concat(took...)
	return throughput{float64(len(all)) / time.Since(began).Seconds(), percentile(all, 0.99)}
}

// durableWrite times one call that is flushed to disk: it creates a task, for an agent that never claims.
func (d *deltad) durableWrite(agent *client.Client) time.Duration {
	in := newTask()
	in.AssignedTo = "idler"
	d.key(string(in.AssignedTo), protocol.Worker)
	return timed(func() { must(protocol.TasksCreate.Call(d.r.ctx, agent, in)) })
}
