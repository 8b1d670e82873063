package main

import (
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"delta/protocol"
	"delta/protocol/client"
)

// recallByTurns starts a daemon, at which all agents recall at once, as after a restart, and then one after the other.
func (r *run) recallByTurns(holding string, home client.Home, agents int, name, query func(agent int) string) {
	d := r.serve(home)
	defer d.stop()
	var recalls []func() error
	for i := range agents {
		agent := d.worker(name(i))
		task := must(protocol.TasksCreate.Call(r.ctx, agent, protocol.NewTask{TaskFields: protocol.TaskFields{Content: "Look back"}}))
		in := protocol.Recall{Reading: protocol.Reading{TaskID: task.ID}, Query: query(i), Limit: 1}
		recalls = append(recalls, func() error {
			found, err := protocol.MemoriesRecall.Call(r.ctx, agent, in)
			if err == nil && len(found) == 0 {
				return fmt.Errorf("%q recalled nothing", in.Query)
			}
			return err
		})
	}
	load := timed(func() {
		var first errgroup.Group
		for _, recall := range recalls {
			first.Go(recall)
		}
		check(first.Wait())
	})
	var times []time.Duration
	for i := range 20 * agents {
		times = append(times, timed(func() { check(recalls[i%agents]()) }))
	}
	r.atMost("recall by turns, "+holding, ms(median(times)), 15, " ms",
		fmt.Sprintf("slowest %.0f ms; first use, all at once, %.0f ms", ms(percentile(times, 1)), ms(load)))
	r.atMost("  the daemon's peak memory", peakMiB(d.pid), 256, " MiB", "")
}
