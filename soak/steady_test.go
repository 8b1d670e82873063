package soak_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"sync"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

type footprint struct {
	goroutines int
	heap, wal  int64
}

func measure(t *testing.T, d *Daemon) footprint {
	t.Helper()
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	wal, err := os.Stat(d.Home.Path("delta.db-wal"))
	Must(t, err)
	return footprint{runtime.NumGoroutine(), int64(memory.HeapAlloc), wal.Size()}
}

// It counts the whole process, so it does not run in parallel. DELTA_SOAK_LOAD sets the full length.
func TestSteadyLoadLeavesGoroutinesMemoryAndTheLogFlat(t *testing.T) {
	length, err := time.ParseDuration(Size("3s", cmp.Or(os.Getenv("DELTA_SOAK_LOAD"), "30m")))
	Must(t, err)
	d := Start(t, RealClock, OnSQLite)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() { _ = d.Operator.Follow(ctx, client.Follower{Signal: func(protocol.Signal) {}}) }()
	keys := make([]*Caller, 16)
	for i := range keys {
		keys[i] = d.Worker(fmt.Sprint("agent-", i))
	}

	const phases = 6
	var footprints []footprint
	for range phases {
		var working sync.WaitGroup
		for _, key := range keys {
			agent := &Caller{Client: client.New(client.Options{Socket: d.Home.Socket(), Key: key.Key}), Name: key.Name}
			working.Go(func() {
				for end := time.Now().Add(length / phases); time.Now().Before(end); agent.Close() {
					for range 10 {
						err := mixedWork(ctx, agent, d.Operator, "steady", &ledger{})
						if err == nil {
							_, err = protocol.TasksList.Call(ctx, agent, protocol.TaskFilter{Paging: protocol.Paging{Limit: 5}})
						}
						if err != nil {
							t.Error(err)
							return
						}
					}
				}
			})
		}
		working.Wait()
		footprints = append(footprints, measure(t, d))
	}
	t.Logf("%d tasks; goroutines, heap and log after each phase: %v", Call(d.Operator, protocol.FiguresStats, protocol.None{}).Total, footprints)
	// The last connections may still be closing, with three goroutines each.
	first, last := footprints[1], footprints[phases-1]
	if last.goroutines > first.goroutines+3*len(keys) || last.heap > first.heap+8<<20 || last.wal > 48<<20 {
		t.Errorf("grew from %+v to %+v", first, last)
	}
}
