package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	"delta/protocol"
	"delta/protocol/client"
)

func init() {
	suites = append(suites, suite{"batched", measureBatches}, suite{"sustained", measureSustained})
}

const batchSize = 20

//go:embed baseline/batch.sql
var baselineBatch string

func measureBatches(r *run) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // pgbench drives the baseline from one thread too
	create, completeAndClaim, _ := strings.Cut(baselineBatch, "-- repeat")
	script := strings.ReplaceAll(create, ":size", fmt.Sprint(batchSize)) + strings.Repeat(completeAndClaim, batchSize)
	sides := alternate(r.rounds, func() throughput { return r.pgbench(64, script) }, func() throughput {
		d := r.serve(r.newHome())
		defer d.stop()
		return r.load(d.fleet(64, false), new(batcher).batch)
	})
	for _, side := range sides {
		for i := range side {
			side[i].perSecond *= batchSize
		}
	}
	r.compareRates("64 agents, both sides batched, against PostgreSQL", sides[1], sides[0], 3)
}

// batcher keeps the claim that each agent carries from one batch to the next.
type batcher struct{ held sync.Map }

func (b *batcher) batch(ctx context.Context, agent *client.Client) error {
	var tasks protocol.NewTasks
	for range batchSize {
		tasks.Tasks = append(tasks.Tasks, newTask().TaskFields)
	}
	if _, err := protocol.TasksCreateMany.Call(ctx, agent, tasks); err != nil {
		return err
	}
	carried, _ := b.held.Load(agent)
	claim, _ := carried.(protocol.Claim)
	for range batchSize {
		var err error
		if claim.Task == nil {
			claim, err = protocol.TasksClaim.Call(ctx, agent, protocol.ClaimNext{})
		} else {
			claim, err = protocol.TasksCompleteAndClaim.Call(ctx, agent, protocol.CompleteAndClaim{Completion: protocol.Completion{Fence: claim.Task.Fence()}})
		}
		if err != nil {
			return err
		}
		if claim.Task == nil {
			return errors.New("a claim found no task")
		}
	}
	b.held.Store(agent, claim)
	return nil
}

// measureSustained runs each side once, for long enough that the baseline's dead rows gather and are vacuumed.
func measureSustained(r *run) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	sprint := r.length
	defer func() { r.length = sprint }()
	r.length = time.Duration(r.large(90)) * time.Second
	sides := alternate(1, func() throughput { return r.baseline(64) }, r.round(64, false, nil))
	r.compareRates(fmt.Sprintf("64 agents for %.0f s, against PostgreSQL", r.length.Seconds()), sides[1], sides[0], 2.25)
}
