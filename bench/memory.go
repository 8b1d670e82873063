package main

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"

	"delta/agent/hook"
	"delta/daemon/memory"
	"delta/daemon/work"
	"delta/protocol"
	"delta/protocol/client"
	"delta/store"
)

func init() { suites = append(suites, suite{"memory", measureMemory}) }

// prose makes texts whose words are as unevenly common as a language's. None is a stop word, so Delta's index and
// FTS5 hold the same postings.
type prose struct {
	random *rand.Rand
	zipf   *rand.Zipf
}

func newProse(seed uint64) prose {
	const vocabulary = 50_000
	random := rand.New(rand.NewPCG(seed, 1))
	return prose{random, rand.NewZipf(random, 1.1, 10, vocabulary)}
}

func (p prose) words(count int) []string {
	const consonants, vowels = "bdfgklmprtvz", "aiou"
	words := make([]string, count)
	for i := range words {
		var word []byte
		for n := p.zipf.Uint64() + 48; n > 0; n /= 48 {
			word = append(word, consonants[n%12], vowels[n/12%4])
		}
		words[i] = string(word)
	}
	return words
}

func (p prose) text(count int) string { return strings.Join(p.words(count), " ") }

const rememberingAgents = 10

func rememberingAgent(i int) string { return fmt.Sprint("memory-", i) }

// homeWithMemories returns a home folder in which ten agents have equal shares of the memories, twenty to a task, with
// a commit for each task. It also returns the texts of the agent memory-0.
func (r *run) homeWithMemories(count int) (home client.Home, texts []string) {
	const agents, perTask = rememberingAgents, 20
	home = r.newHome()
	d := r.serve(home)
	for i := range agents {
		d.key(rememberingAgent(i), protocol.Worker)
	}
	d.stop()
	p := newProse(1)
	var tasks [agents]*store.Task
	r.seed(home, count, func(tx *store.Tx, i int) (err error) {
		by, task := tx.FindActor(protocol.ID(rememberingAgent(i%agents))), &tasks[i%agents]
		if i/agents%perTask == 0 {
			*task, err = work.Create(tx, by, protocol.TaskFields{Content: p.text(6)}, work.Origin{})
			if err != nil {
				return err
			}
			_, err = memory.AddCommit(tx, by, *task, protocol.NewCommit{Workflow: "work", Notes: p.text(12)})
			if err != nil {
				return err
			}
		}
		m := store.Memory{Kind: protocol.DefaultKind, Text: p.text(8 + p.random.IntN(25)), OccurredAt: tx.Now.Add(time.Duration(i-count) * time.Minute)}
		m.Trace = (store.Trace{ID: protocol.NewID(), Agent: by.Number, Task: (*task).Number, CreatedAt: m.OccurredAt})
		if i%agents == 0 {
			texts = append(texts, m.Text)
		}
		return tx.AddMemory(&m)
	})
	return home, texts
}

// plainSearch returns a top-ten query of FTS5, in this process, on a table that holds one agent's texts and no others.
func (r *run) plainSearch(texts []string) func(words []string) {
	db := must(sql.Open("sqlite", filepath.Join(string(r.newHome()), "plain.db")))
	r.cleanup(func() { _ = db.Close() })
	must(db.Exec("CREATE VIRTUAL TABLE memories USING fts5 (text)"))
	must(db.Exec("INSERT INTO memories SELECT value FROM json_each(?)", string(must(protocol.Marshal(texts)))))
	must(db.Exec("INSERT INTO memories (memories) VALUES ('optimize')"))
	query := must(db.Prepare("SELECT count(*) FROM (SELECT text FROM memories WHERE memories MATCH ? ORDER BY bm25(memories) LIMIT 10)"))
	return func(words []string) { check(query.QueryRow(strings.Join(words, " OR ")).Scan(new(int))) }
}

func measureMemory(r *run) {
	home, texts := r.homeWithMemories(r.large(1_000_000))
	plain, p := r.plainSearch(texts), newProse(2)
	d := r.serve(home)
	agent := d.worker("memory-0")
	created := must(protocol.TasksCreate.Call(r.ctx, agent, protocol.NewTask{TaskFields: protocol.TaskFields{Content: p.text(8), Description: p.text(150)}}))
	task := must(protocol.TasksClaimByID.Call(r.ctx, agent, protocol.ClaimByID{ID: created.ID})).Task
	for i := range 10 {
		must(protocol.CommentsCreate.Call(r.ctx, agent, protocol.NewComment{Fence: task.Fence(), Content: p.text(20)}))
		must(protocol.ContextWrite.Call(r.ctx, agent, protocol.ContextPatch{Fence: task.Fence(), Context: protocol.ContextValues{fmt.Sprint("fact", i): must(protocol.Marshal(p.text(8)))}}))
	}
	recall := func(words []string) {
		in := protocol.Recall{Reading: protocol.Reading{TaskID: task.ID}, Query: strings.Join(words, " ")}
		if len(must(protocol.MemoriesRecall.Call(r.ctx, agent, in))) == 0 {
			check(fmt.Errorf("%q recalled nothing", in.Query))
		}
	}
	load := timed(func() { recall(p.words(10)) })

	var query []string
	times := medianTimes(70*r.rounds, func() { query = p.words(10) }, func() { plain(query) }, func() { recall(query) })
	r.atLeast(fmt.Sprintf("ten-word recall of %d memories, against FTS5", len(texts)), float64(times[1])/float64(times[2]), 15, "×",
		fmt.Sprintf("%.1f against %.1f ms; first use %.0f ms", ms(times[2]), ms(times[1]), ms(load)))

	briefings := alternate(400*r.rounds, func() time.Duration {
		in := protocol.BriefingRequest{ID: task.ID, Query: p.text(30)}
		return timed(func() { must(protocol.TasksBriefing.Call(r.ctx, agent, in)) })
	})[0]
	r.atMost("whole briefing, p99", ms(percentile(briefings, 0.99)), 15, " ms", fmt.Sprintf("median %.1f ms", ms(median(briefings))))

	d.stop()
	r.measureFirstPrompt(home, texts)
	holding := fmt.Sprintf("%d agents with %d memories", rememberingAgents, len(texts))
	r.recallByTurns(holding, home, rememberingAgents, rememberingAgent, func(int) string { return p.text(10) })
}

// measureFirstPrompt times a whole hook process against a daemon that has just started.
func (r *run) measureFirstPrompt(home client.Home, texts []string) {
	d := r.serve(home)
	defer d.stop()
	latest := texts[len(texts)-1]
	var injected string
	took := timed(func() { injected = r.promptHook(home, rememberingAgent(0), 1, latest) })
	briefed := strings.Contains(injected, latest)
	if !briefed && took < hook.Patience {
		check(fmt.Errorf("the hook did not inject the memory that was asked for: %q", injected))
	}
	r.atMost(fmt.Sprintf("the first prompt's hook after a restart, with %d memories", len(texts)), ms(took), ms(hook.Patience), " ms",
		fmt.Sprintf("briefed: %t; all searched: %t", briefed, briefed && !strings.Contains(injected, "still being loaded")))
}
