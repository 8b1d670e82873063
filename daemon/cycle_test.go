package daemon_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// BenchmarkCycle is for profiles: it has the daemon and its agents in one process. make bench gives the figures.
func BenchmarkCycle(b *testing.B) {
	for _, load := range []struct {
		name    string
		agents  int
		options []Option
	}{{"64", 64, nil}, {"rest", 64, []Option{OverREST}}, {"one", 1, nil}} {
		b.Run(load.name, func(b *testing.B) {
			d := Start(b, append(load.options, RealClock)...)
			agents := make([]*Caller, load.agents)
			for i := range agents {
				agents[i] = d.Worker(fmt.Sprint("agent-", i))
			}
			for i := range 1000 {
				agents[i%len(agents)].NewTask(fmt.Sprint("Fix the flaky checkout test in module ", i))
			}
			b.ReportAllocs()
			b.ResetTimer()
			var done atomic.Int64
			var running sync.WaitGroup
			for _, agent := range agents {
				running.Go(func() {
					for n := done.Add(1); n <= int64(b.N); n = done.Add(1) {
						agent.NewTask(fmt.Sprint("Fix the flaky checkout test in module ", n*7919%1000000))
						task := Call(agent, protocol.TasksClaim, protocol.ClaimNext{}).Task
						Call(agent, protocol.TasksComplete, protocol.Completion{Fence: task.Fence()})
					}
				})
			}
			running.Wait()
			b.StopTimer()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "cycles/s")
		})
	}
}
