package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"delta/daemon/work"
	"delta/protocol"
	"delta/protocol/client"
	"delta/store"
)

func init() { suites = append(suites, suite{"memory-cost", measureMemoryCost}) }

func measureMemoryCost(r *run) {
	r.measureReadRecords()
	r.measureLongMemories()
}

// measureReadRecords briefs tasks that have seen nothing yet, which costs most.
func (r *run) measureReadRecords() {
	const tasks = 1000
	home, texts := r.homeWithMemories(r.large(100_000))
	var numbers []protocol.ID
	r.seed(home, tasks, func(tx *store.Tx, i int) error {
		t, err := work.Create(tx, tx.FindActor("memory-0"), protocol.TaskFields{Content: texts[i%len(texts)]}, work.Origin{})
		if err == nil {
			numbers = append(numbers, protocol.TaskNumber(t.Number))
		}
		return err
	})
	size := func() int64 { return must(os.Stat(home.Path("delta.db"))).Size() }
	for _, c := range []struct {
		work string
		most float64
	}{{"a task's first briefing adds to the database", 320}, {"  the same briefing again", 20}} {
		before := size()
		d := r.serve(home)
		agent := d.worker("memory-0")
		shown := 0
		for _, task := range numbers {
			briefing := must(protocol.TasksBriefing.Call(r.ctx, agent, protocol.BriefingRequest{ID: task}))
			shown += len(briefing.Memories) + len(briefing.Commits)
		}
		d.stop()
		r.atMost(c.work, float64(size()-before)/tasks, c.most, " bytes", fmt.Sprintf("for %.1f memories and commits", float64(shown)/tasks))
	}
}

// measureLongMemories fills two agents with the longest memories, of words that hardly repeat, as in a log.
func (r *run) measureLongMemories() {
	const each = 340
	names := []string{"long-0", "long-1"}
	home := r.newHome()
	d := r.serve(home)
	var tasks []protocol.Task
	for _, name := range names {
		tasks = append(tasks, must(protocol.TasksCreate.Call(r.ctx, d.worker(name), protocol.NewTask{TaskFields: protocol.TaskFields{Content: "Read logs"}})))
	}
	d.stop()
	p := newProse(3)
	var lastWords [2]string
	r.seed(home, 2*each, func(tx *store.Tx, i int) error {
		var text strings.Builder
		for text.Len() < protocol.MaxMemory-10 {
			lastWords[i%2] = strconv.FormatUint(uint64(p.random.Uint32()), 36)
			text.WriteString(lastWords[i%2] + " ")
		}
		trace := store.Trace{ID: protocol.NewID(), Agent: tx.FindActor(protocol.ID(names[i%2])).Number, Task: tasks[i%2].Number, CreatedAt: tx.Now}
		return tx.AddMemory(&store.Memory{Trace: trace, Kind: protocol.DefaultKind, Text: text.String(), OccurredAt: tx.Now})
	})

	d = r.serve(home)
	agents := []*client.Client{d.worker(names[0]), d.worker(names[1])}
	var times []time.Duration
	for i := range 20 {
		in := protocol.Recall{Reading: protocol.Reading{TaskID: tasks[i%2].ID}, Query: lastWords[i%2], Limit: 1}
		times = append(times, timed(func() {
			if len(must(protocol.MemoriesRecall.Call(r.ctx, agents[i%2], in))) == 0 {
				check(fmt.Errorf("%q recalled nothing", in.Query))
			}
		}))
	}
	r.atMost("recall by turns, two agents with 340 memories of 50,000 characters", ms(median(times[2:])), 15, " ms", fmt.Sprintf("first use %.0f ms", ms(times[0])))
	r.atMost("  the daemon's peak memory", peakMiB(d.pid), 256, " MiB", "")
}
