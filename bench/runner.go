package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

func init() {
	suites = append(suites, suite{"start", measureRunStart}, suite{"logs", measureLogs}, suite{"long-log", measureLongLog})
}

func measureRunStart(r *run) {
	for _, files := range []int{r.large(20000), r.large(100000)} {
		p := r.serve(r.newHome()).newRepository("large", files)
		runner := p.startLoop(`echo the command runs >&2; echo changed >> package0/file0.txt`)
		var worktrees int
		var handIns []time.Duration
		samples := alternate(r.rounds, func() time.Duration {
			worktrees++
			return timed(func() { p.git("worktree", "add", "--quiet", filepath.Join(p.folder+".plain", fmt.Sprint(worktrees))) })
		}, func() time.Duration {
			took := timed(func() {
				p.addTask()
				runner.await("the command runs")
			})
			handIns = append(handIns, timed(func() { runner.await("in review") }))
			return took
		})
		plain, ours := median(samples[0]), median(samples[1])
		r.atMost(fmt.Sprintf("from a claim to the command, less 100 ms, against git worktree add, %d files", files), (ms(ours)-100)/ms(plain), 1.3, "×",
			fmt.Sprintf("%.0f ms against %.0f ms", ms(ours), ms(plain)))
		r.atMost(fmt.Sprintf("from its exit to the review, against the same, %d files", files), ms(median(handIns))/ms(plain), 1, "×",
			fmt.Sprintf("%.0f ms", ms(median(handIns))))
		runner.stop()
	}
}

// buildOutput is about 100 KB of lines such as a compiler prints.
const buildOutput = `awk 'BEGIN { srand(); for (i = 0; i < 1250; i++)
	printf "compiling src/package%d/module_%d.c with 14 warnings took %d ms, cache %d\n", rand()*900, rand()*1e5, rand()*1e3, rand()*1e9 }'`

func measureLogs(r *run) {
	const runs = 50
	d := r.serve(r.newHome())
	p := d.newRepository("noisy", 1)
	bystander := d.worker("bystander")
	callTime := func() time.Duration {
		var samples []time.Duration
		for began := time.Now(); time.Since(began) < r.length; time.Sleep(2 * time.Millisecond) {
			samples = append(samples, d.durableWrite(bystander))
		}
		return median(samples)
	}
	// Both sides run the same processes, so that the difference is what Delta does with their output.
	beside := func(destination string) func() time.Duration {
		return func() time.Duration {
			script := buildOutput + ` > /tmp/output; echo printing >&2; while sleep 1; do cat /tmp/output` + destination + `; done`
			runner := p.startLoop(script, "--jobs", fmt.Sprint(runs))
			defer runner.stop()
			for range runs {
				runner.await("printing")
			}
			return callTime()
		}
	}
	for range runs {
		p.addTask()
	}
	samples := alternate(r.rounds, beside(" > /dev/null"), beside(""))
	quiet, noisy := median(samples[0]), median(samples[1])
	r.atMost("a call beside 50 runs that each log 100 KB a second, against 50 silent ones", ms(noisy)/ms(quiet), 1.25, "×",
		fmt.Sprintf("%.2f ms against %.2f ms", ms(noisy), ms(quiet)))
}

func measureLongLog(r *run) {
	megabytes := r.large(100)
	p := r.serve(r.newHome()).newRepository("verbose", 1)
	task := p.addTask()
	script := fmt.Sprintf(`%s > /tmp/output; for i in $(seq %d); do cat /tmp/output; done`, buildOutput, 10*megabytes)
	stored := timed(func() { check(p.command("run", "--", "sh", "-c", script).Run()) })
	read := p.command("task", "log", string(task.ID))
	read.Stdin = strings.NewReader(passphrase + "\n")
	printed := timed(func() { check(read.Run()) })
	r.atLeast(fmt.Sprintf("storing a log of %d MB", megabytes), float64(megabytes)/stored.Seconds(), 20, " MB/s", "")
	r.atLeast("printing it with deltad task log", float64(megabytes)/printed.Seconds(), 50, " MB/s", "")
}
