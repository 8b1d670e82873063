package main

import (
	"fmt"

	"delta/protocol"
	"delta/protocol/client"
)

func init() { suites = append(suites, suite{"cli", measureCommandLine}) }

// measureCommandLine times whole processes, from exec to exit, against a queue that fills the list's first page.
func measureCommandLine(r *run) {
	d := r.serve(r.newHome())
	worker := d.worker("lister")
	for i := range r.large(1000) {
		must(protocol.TasksCreate.Call(r.ctx, worker, protocol.NewTask{TaskFields: protocol.TaskFields{Content: fmt.Sprint("Fix the flaky test number ", i)}}))
	}
	process := func(args ...string) func() {
		return func() {
			command := r.command(d.home, "deltad", args...)
			command.Env = append(command.Env, client.EnvAgent+"=lister")
			check(command.Run())
		}
	}
	times := medianTimes(50*r.rounds, process("version"), process("task", "list"))
	r.atMost("a whole deltad version", ms(times[0]), 10, " ms", "")
	r.atMost("a whole deltad task list, beyond deltad version", ms(times[1]-times[0]), 10, " ms",
		fmt.Sprintf("%.2f× as long", ms(times[1])/ms(times[0])))
}
