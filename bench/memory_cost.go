package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

func init() { suites = append(suites, suite{"memory-cost", measureMemoryCost}) }

func measureMemoryCost(r *run) {
	r.measureReadRecords()
	r.measureLongMemories(2)
	r.measureLongMemories(8)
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

// measureLongMemories fills agents with the longest memories, of words that hardly repeat, as in a log.
func (r *run) measureLongMemories(agents int) {
	const each = 340
	name := func(i int) string { return fmt.Sprint("long-", i%agents) }
	home := r.newHome()
	d := r.serve(home)
	var tasks []protocol.Task
	for i := range agents {
		tasks = append(tasks, must(protocol.TasksCreate.Call(r.ctx, d.worker(name(i)), protocol.NewTask{TaskFields: protocol.TaskFields{Content: "Read logs"}})))
	}
	d.stop()
	p := newProse(3)
	lastWords := make([]string, agents)
	r.seed(home, agents*each, func(tx *store.Tx, i int) error {
		var text strings.Builder
		for text.Len() < protocol.MaxMemory-10 {
			lastWords[i%agents] = strconv.FormatUint(uint64(p.random.Uint32()), 36)
			text.WriteString(lastWords[i%agents] + " ")
		}
		trace := store.Trace{ID: protocol.NewID(), Agent: tx.FindActor(protocol.ID(name(i))).Number, Task: tasks[i%agents].Number, CreatedAt: tx.Now}
		return tx.AddMemory(&store.Memory{Trace: trace, Kind: protocol.DefaultKind, Text: text.String(), OccurredAt: tx.Now})
	})
	holding := fmt.Sprintf("%d agents with %d memories of 50,000 characters", agents, each)
	r.recallByTurns(holding, home, agents, name, func(agent int) string { return lastWords[agent] })
}
