package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"

	"delta/daemon/work"
	"delta/protocol"
	"delta/protocol/client"
	"delta/store"
)

// The agents of a seeded history. The first has done an eighth of it.
var historyAgents = []string{"api-1", "api-2", "web-1", "web-2", "ops-1", "ops-2", "docs-1", "qa-1"}

var (
	verbs = []string{"Fix", "Add", "Remove", "Upgrade", "Document", "Profile", "Migrate", "Test"}
	parts = []string{"checkout", "login", "export", "billing", "search", "webhook", "scheduler", "cache", "importer", "dashboard"}
	kinds = []string{"flaky test", "timeout", "retry logic", "index", "permissions", "crash", "translation"}
)

// homeWithTasks returns a home folder with that many tasks. A tenth are unfinished, in equal parts open, blocked and
// assigned to other agents than the first. Each size is seeded once a run, and copied.
func (r *run) homeWithTasks(count int) client.Home {
	original := filepath.Join(r.folder, fmt.Sprint("tasks-", count))
	if _, err := os.Stat(original); err != nil {
		home := r.newHome()
		d := r.serve(home)
		for _, name := range historyAgents {
			d.key(name, protocol.Worker)
		}
		for _, name := range parts {
			must(protocol.ProjectsCreate.Call(r.ctx, d.operator, protocol.NewProject{Name: name}))
		}
		d.stop()
		r.seed(home, count, seedTask)
		check(os.Rename(string(home), original))
	}
	home := r.newHome()
	check(os.CopyFS(string(home), os.DirFS(original)))
	syscall.Sync() // or the daemon's flushes would wait behind the copy
	return home
}

func seedTask(tx *store.Tx, i int) error {
	random := rand.New(rand.NewPCG(uint64(i), 1))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	by, part := tx.FindActor(protocol.ID(pick(historyAgents))), pick(parts)
	fields := protocol.TaskFields{
		Content:  fmt.Sprintf("%s the %s %s (OPS-%d)", pick(verbs), part, pick(kinds), i),
		Priority: new(1 + random.IntN(4)), ProjectID: protocol.ID(part),
	}
	if random.IntN(4) == 0 {
		fields.Labels = []string{pick([]string{"bug", "chore", "feature"})}
	}
	switch i % 30 {
	case 10:
		fields.DependsOn = []protocol.ID{protocol.TaskNumber(1)}
	case 20:
		fields.AssignedTo = protocol.ID(pick(historyAgents[1:]))
	}
	t, err := work.Create(tx, by, fields, work.Origin{})
	if err != nil || i%10 == 0 {
		return err
	}
	worker := tx.FindActor(protocol.ID(pick(historyAgents)))
	t.Holder, t.Generation = worker.Number, 1
	if err := tx.SaveTask(t); err != nil {
		return err
	}
	return work.Complete(tx, worker, t, protocol.Completion{})
}
