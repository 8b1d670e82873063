package soak_test

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

// lease is the model of one task. A generation is live while holder is set.
type lease struct {
	holder     string
	generation int64
	completer  string
}

type step struct {
	task       int64
	verb       string // claim, heartbeat, release, complete, reopen or expire
	agent      string
	generation int64
	// renewing lists, for an expiry, the generations whose heartbeats were on their way while the clock moved. One that
	// arrived in time renews from when it is written, which may be after the move.
	renewing []int64
}

type outcome struct {
	ok         bool
	generation int64
	// lapsed is a claim that took effect, and had ended again before its repeated request was answered.
	lapsed bool
}

func (l lease) after(s step, got outcome) (possible bool, next lease) {
	owns := l.holder == s.agent && l.generation == s.generation
	switch s.verb {
	case "claim":
		if free := l.holder == "" && l.completer == ""; !free {
			return !got.ok && !got.lapsed, l
		}
		return got.lapsed || got.ok && got.generation == l.generation+1, lease{holder: s.agent, generation: l.generation + 1}
	case "heartbeat":
		return got.ok == owns, l
	case "release":
		if owns {
			l.holder = ""
		}
		return got.ok == owns, l
	case "complete":
		if owns {
			l.holder, l.completer = "", s.agent
		}
		return got.ok == (l.completer == s.agent && l.generation == s.generation), l
	case "reopen":
		l.completer = ""
	case "expire":
		l.holder = ""
	}
	return true, l
}

func (l lease) successors(s step, got outcome) []any {
	possible, next := l.after(s, got)
	switch {
	case !possible:
		return nil
	case slices.Contains(s.renewing, l.generation):
		return []any{next, l}
	}
	return []any{next}
}

var leaseModel = porcupine.NondeterministicModel{
	Init: func() []any { return []any{lease{}} },
	Step: func(state, in, out any) []any { return state.(lease).successors(in.(step), out.(outcome)) },
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byTask := map[int64][]porcupine.Operation{}
		for _, op := range history {
			task := op.Input.(step).task
			byTask[task] = append(byTask[task], op)
		}
		return slices.Collect(maps.Values(byTask))
	},
}

// noteRenewals fills in the renewing of each expiry.
func noteRenewals(history []porcupine.Operation) {
	for i, expiry := range history {
		s := expiry.Input.(step)
		if s.verb != "expire" {
			continue
		}
		for _, op := range history {
			other := op.Input.(step)
			overlaps := op.Call < expiry.Return && op.Return > expiry.Call
			if other.verb == "heartbeat" && other.task == s.task && overlaps {
				s.renewing = append(s.renewing, other.generation)
			}
		}
		history[i].Input = s
	}
}

// lossyProxy passes requests on, and now and then cuts the connection instead of passing a reply back.
func lossyProxy(t *testing.T, d *Daemon, dropped *atomic.Int64) (socket string) {
	t.Helper()
	socket = d.Home.Path("lossy.sock")
	listener, err := net.Listen("unix", socket)
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for seed := uint64(0); ; seed++ {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(near, d.Home.Socket(), rand.New(rand.NewPCG(seed, 3)), dropped)
		}
	}()
	return socket
}

func relay(near net.Conn, socket string, random *rand.Rand, dropped *atomic.Int64) {
	defer func() { _ = near.Close() }()
	far, err := net.Dial("unix", socket)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(far, near)
		_ = far.Close()
	}()
	for reply := make([]byte, 1<<16); ; {
		n, err := far.Read(reply)
		if err != nil {
			return
		}
		if random.IntN(25) == 0 {
			dropped.Add(1)
			return
		}
		_, _ = near.Write(reply[:n]) // the next read notices a failure
	}
}

func perform(c *Caller, s step) (got outcome, err error) {
	ctx, fence := c.T.Context(), protocol.Fence{ID: protocol.TaskNumber(s.task), Generation: &s.generation}
	switch s.verb {
	case "claim":
		var claim protocol.Claim
		claim, err = protocol.TasksClaimByID.Call(ctx, c, protocol.ClaimByID{ID: fence.ID})
		if err == nil {
			got.generation = claim.Task.ClaimGeneration
		}
		got.lapsed = protocol.CodeOf(err) == protocol.LeaseLost
	case "heartbeat":
		_, err = protocol.TasksHeartbeat.Call(ctx, c, protocol.Heartbeat{StateReport: protocol.StateReport{Fence: fence}})
	case "release":
		_, err = protocol.TasksRelease.Call(ctx, c, protocol.Release{Fence: fence})
	case "complete":
		_, err = protocol.TasksComplete.Call(ctx, c, protocol.Completion{Fence: fence})
	case "reopen":
		_, err = protocol.TasksUncomplete.Call(ctx, c, protocol.Fence{ID: fence.ID})
	}
	got.ok = err == nil
	if protocol.CodeOf(err).Status() == 409 {
		err = nil
	}
	return got, err
}

func TestOneHolder_HistoriesOfRacingAgentsAreLinearizable(t *testing.T) {
	t.Parallel()
	const agents, tasks = 64, 16
	for round := range uint64(Size(1, 40)) {
		t.Run(fmt.Sprint("seed ", round), func(t *testing.T) {
			d := Start(t)
			for range tasks {
				d.Operator.NewTask("contested")
			}
			var clock, dropped atomic.Int64
			var mu sync.Mutex
			var history []porcupine.Operation
			record := func(s step, began int64, got outcome) {
				ended := clock.Add(1)
				mu.Lock()
				defer mu.Unlock()
				history = append(history, porcupine.Operation{Input: s, Call: began, Output: got, Return: ended})
			}
			do := func(c *Caller, s step) outcome {
				began := clock.Add(1)
				got, err := perform(c, s)
				if err != nil {
					t.Errorf("%+v: %v", s, err)
				}
				record(s, began, got)
				return got
			}

			socket, ticks := lossyProxy(t, d, &dropped), make(chan struct{}, 1)
			var racing, timekeeper sync.WaitGroup
			// Processes share keys, so that only the generation tells their claims apart.
			keys := []*Caller{d.Worker("a"), d.Worker("b"), d.Worker("c"), d.Worker("d"), d.Worker("e")}
			for i := range uint64(agents) {
				name, key := keys[i%5].Name, keys[i%5].Key
				c := &Caller{Client: client.New(client.Options{Socket: socket, Key: key, Retry: Patience, REST: i%4 == 0}), T: t}
				defer c.Close()
				racing.Go(func() {
					random := rand.New(rand.NewPCG(round, i))
					var mine step
					for range Size(60, 200) {
						if mine.generation == 0 || random.IntN(3) == 0 {
							claim := step{task: 1 + random.Int64N(tasks), verb: "claim", agent: name}
							if got := do(c, claim); got.ok {
								mine, mine.generation = claim, got.generation
							}
							continue
						}
						mine.verb = []string{"heartbeat", "release", "release", "complete"}[random.IntN(4)]
						if got := do(c, mine); got.ok && mine.verb == "complete" {
							do(d.Operator, step{task: mine.task, verb: "reopen"})
						}
						if random.IntN(40) == 0 && len(ticks) == 0 {
							select {
							case ticks <- struct{}{}:
							default:
							}
						}
					}
				})
			}
			timekeeper.Go(func() {
				// Fewer expiries than park a task, which the model leaves out.
				for range protocol.FailuresToPark - 1 {
					if _, racing := <-ticks; !racing {
						return
					}
					began := clock.Add(1)
					d.Advance(10 * time.Minute)
					for task := range int64(tasks) {
						record(step{task: task + 1, verb: "expire"}, began, outcome{})
					}
				}
			})
			racing.Wait()
			close(ticks)
			timekeeper.Wait()

			d.Operator.AwaitEvent(protocol.TaskLeaseExpired)
			t.Logf("%d calls, %d replies dropped", len(history), dropped.Load())
			if dropped.Load() == 0 {
				t.Error("no reply was dropped")
			}
			noteRenewals(history)
			Equal(t, "the verdict", porcupine.CheckOperationsTimeout(leaseModel.ToModel(), history, Patience), porcupine.Ok)
		})
	}
}
