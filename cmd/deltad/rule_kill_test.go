//go:build unix

package main_test

import (
	"sync"
	"sync/atomic"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestAutomationEnds_AKillNeitherSplitsNorRepeatsACascade(t *testing.T) {
	i := newInstallation(t)
	served := i.serve()
	worker := i.worker()
	i.run(0, "rule", "add", "follow", "--do", "add_comment seen", "--do", "create_task after {{task.number}}", "--do", "add_label done")

	const beforeKill = 60
	var acknowledged atomic.Int64
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for {
				if _, err := addTask(t.Context(), worker, "seed"); err != nil {
					return
				}
				if acknowledged.Add(1) == beforeKill {
					_ = served.Process.Kill()
				}
			}
		})
	}
	writers.Wait()
	_ = served.Wait()

	i.run(0, "start")
	get := func(number int64) (protocol.TaskDetail, error) {
		return protocol.TasksGet.Call(t.Context(), worker, protocol.ByID{ID: protocol.TaskNumber(number)})
	}
	for number, seeds := int64(1), int64(0); ; number, seeds = number+2, seeds+1 {
		seed, err := get(number)
		if protocol.CodeOf(err) == protocol.NotFound {
			Equal(t, "every acknowledged seed is there", seeds >= max(acknowledged.Load(), beforeKill), true)
			return
		}
		Must(t, err)
		made, err := get(number + 1)
		Must(t, err)
		Equal(t, "a seed and its effects", []any{seed.Content, len(seed.Comments), made.Content, seed.Labels},
			[]any{"seed", 1, "after " + string(protocol.TaskNumber(number)), []string{"done"}})
	}
}
