package main

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"delta/protocol"
	"delta/protocol/client"
)

func init() {
	suites = append(suites, suite{"cycle", measureCycles}, suite{"crowd", measureCrowds}, suite{"wake", measureWaking})
}

// round returns a side that loads a new daemon for one round. prepare may be nil.
func (r *run) round(agents int, rest bool, prepare func(*deltad) (finish func())) func() throughput {
	return func() throughput {
		d := r.serve(r.newHome())
		defer d.stop()
		fleet := d.fleet(agents, rest)
		if prepare != nil {
			defer prepare(d)()
		}
		return r.cycles(fleet)
	}
}

func (r *run) compareRates(work string, ours, theirs []throughput, target float64) {
	a, b := medianThroughput(ours).perSecond, medianThroughput(theirs).perSecond
	r.atLeast(work, a/b, target, "×", fmt.Sprintf("%.0f against %.0f cycles/s", a, b))
}

func (r *run) compareTimes(work string, ours, theirs time.Duration, target float64) {
	r.atMost(work, ms(ours)/ms(theirs), target, "×", fmt.Sprintf("%.2f against %.2f ms", ms(ours), ms(theirs)))
}

func measureCycles(r *run) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // pgbench drives the baseline from one thread too
	var peaks []float64
	notePeak := func(d *deltad) func() { return func() { peaks = append(peaks, peakMiB(d.pid)) } }
	sides := alternate(r.rounds,
		func() throughput { return r.baseline(64) }, r.round(64, false, notePeak), r.round(64, true, nil),
		func() throughput { return r.baseline(1) }, r.round(1, false, nil))
	r.compareRates("64 agents, websocket, against PostgreSQL", sides[1], sides[0], 1.5)
	r.compareTimes("  its p99", medianThroughput(sides[1]).p99, medianThroughput(sides[0]).p99, 1)
	r.compareRates("64 agents, REST, against PostgreSQL", sides[2], sides[0], 1)
	r.compareRates("1 agent, websocket, against PostgreSQL", sides[4], sides[3], 0.75)
	r.atMost("the daemon's peak memory at 64 agents", median(peaks), 80, " MiB", "")
}

func measureCrowds(r *run) {
	sides := alternate(r.rounds, r.round(64, false, nil), r.round(r.large(1000), false, nil), r.round(64, false, attachConsoles))
	r.compareRates("1,000 agents, against 64", sides[1], sides[0], 0.8)
	r.compareRates("10 streams and a stalled one, against none", sides[2], sides[0], 0.7)
}

// attachConsoles follows the stream as consoles do, decoding every event, and adds a reader that has stopped.
func attachConsoles(d *deltad) (detach func()) {
	ctx, cancel := context.WithCancel(d.r.ctx)
	var following sync.WaitGroup
	for i := range 11 {
		connected := make(chan struct{}, 1)
		follower := client.Follower{Signal: func(protocol.Signal) {}, Connected: func(protocol.Subscribed) { connected <- struct{}{} }}
		if i == 0 {
			follower.Events = func([]protocol.Event) { <-ctx.Done() }
		}
		following.Go(func() { _ = d.operator.Follow(ctx, follower) })
		<-connected
	}
	return func() {
		cancel()
		following.Wait()
	}
}

// wakeTime is the time from sending a cause to the return of the call that waits for it.
func wakeTime(wait func() error, cause func()) time.Duration {
	var woken time.Time
	done := make(chan error)
	go func() {
		err := wait()
		woken = time.Now()
		done <- err
	}()
	time.Sleep(3 * time.Millisecond) // lets the wait begin
	began := time.Now()
	cause()
	check(<-done)
	return woken.Sub(began)
}

func measureWaking(r *run) {
	d := r.serve(r.newHome())
	author, agent := d.worker("author"), d.worker("waiter")
	var task *protocol.Task
	sides := alternate(100*r.rounds,
		func() time.Duration {
			// It follows the same pause as the others, so that it too finds the machine idle.
			time.Sleep(3 * time.Millisecond)
			return d.durableWrite(author)
		},
		func() time.Duration {
			return wakeTime(func() error {
				claim, err := protocol.TasksClaim.Call(r.ctx, agent, protocol.ClaimNext{Wait: 50})
				task = claim.Task
				return err
			}, func() { must(protocol.TasksCreate.Call(r.ctx, author, newTask())) })
		},
		func() time.Duration {
			decision := must(protocol.DecisionsAsk.Call(r.ctx, agent, protocol.Question{Fence: task.Fence(), Question: "Go on?"}))
			defer func() { must(protocol.TasksComplete.Call(r.ctx, agent, protocol.Completion{Fence: task.Fence()})) }()
			return wakeTime(func() error {
				_, err := protocol.DecisionsGet.Call(r.ctx, agent, protocol.AwaitDecision{ID: decision.ID, Wait: 50})
				return err
			}, func() {
				must(protocol.DecisionsAnswer.Call(r.ctx, d.operator, protocol.Answer{ID: decision.ID, Answer: "Yes"}))
			})
		})
	r.compareTimes("new task to the waiting agent, against one durable write", median(sides[1]), median(sides[0]), 2)
	r.compareTimes("answer to the waiting agent, against one durable write", median(sides[2]), median(sides[0]), 2)
}
