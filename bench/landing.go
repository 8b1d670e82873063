package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"delta/protocol"
)

func init() { suites = append(suites, suite{"landing", measureLanding}) }

func measureLanding(r *run) {
	const changes = 20
	d := r.serve(r.newHome())
	for _, batch := range []struct {
		name       string
		bad        int // which change breaks the check, from 1
		mostChecks float64
	}{{"good", 0, 2}, {"spoilt", 13, 12}} {
		counter := must(os.MkdirTemp(r.folder, "checks"))
		p := d.newRepository(batch.name, r.large(2000), "--allow-write", counter, "--check", "")
		runner := p.startLoop(`if grep -q "break the check"; then touch bad; fi; echo work > "$DELTA_TASK_ID"`)
		var tasks []protocol.Task
		for i := 1; i <= changes; i++ {
			in := newTask()
			in.ProjectID = protocol.ID(batch.name)
			if i == batch.bad {
				in.Description = "break the check"
			}
			tasks = append(tasks, must(protocol.TasksCreate.Call(r.ctx, d.operator, in)))
			runner.await("in review")
		}
		runner.stop()
		for _, task := range tasks {
			must(protocol.TasksReview.Call(r.ctx, d.operator, protocol.Review{ID: task.ID, Verdict: protocol.Accept}))
		}
		p.asOperator("init", "--check", fmt.Sprintf("echo >> %s/count; test ! -f bad", counter))
		check(os.Remove(filepath.Join(counter, "count")))

		var printed string
		took := timed(func() { printed = outputOf(p.command("land")) })
		landed := strings.Count(printed, " landed as ")
		if landed != changes-min(batch.bad, 1) {
			check(fmt.Errorf("%d changes landed:\n%s", landed, printed))
		}
		checks := len(must(os.ReadFile(filepath.Join(counter, "count"))))
		r.atMost(fmt.Sprintf("runs of the check for %d accepted changes, of which %d bad", changes, min(batch.bad, 1)), float64(checks), batch.mostChecks, "", "")
		if batch.bad == 0 {
			r.atMost("Delta's own share of landing a change", ms(took)/changes, 150, " ms", "")
		}
	}
}
