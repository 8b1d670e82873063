package main

import (
	"context"
	"fmt"
	"path"
	"strings"

	"golang.org/x/sync/errgroup"

	"delta/agent"
	"delta/protocol"
)

const choreLabel = "upkeep"

// A chore is one of these, done to one of a project's modules. Each text has a place for the module's name.
var choreKinds = []struct{ title, workflow, lesson, file, line string }{
	{"Add time-outs to the %s client", "harden", "Calls from %s had no deadline; 5 s is enough at p99.", "client.go", "const timeout = 5 * time.Second"},
	{"Cover the error paths of %s", "test", "The tests of %s need the fake clock, or they fail at midnight UTC.", "errors_test.go", "// Every error path has a case in the table below."},
	{"Remove dead flags from %s", "tidy", "Flags of %s are read once at start-up, so a change needs a restart.", "flags.go", "// No flag is left here."},
	{"Speed up the slowest path in %s", "speed", "In %s, sorting in Go beat ORDER BY until about 5,000 rows.", "query.go", "const pageSize = 200"},
	{"Log request ids in %s", "observe", "Logs of %s go through slog; the request id is in the context.", "log.go", `const requestKey = "request_id"`},
	{"Explain the errors that %s returns", "explain", "Support quotes the error codes of %s to customers, so they must not change.", "errors.go", "// Codes are stable; messages are not."},
	{"Retry failed calls from %s", "harden", "Only reads in %s are safe to retry; writes need an idempotency key.", "retry.go", "const attempts = 3"},
}

// addChore gives a member routine work, so that the demo goes on for as long as someone watches.
func (s *stage) addChore(ctx context.Context, m *member) (protocol.Task, error) {
	n := int(s.chores.Add(1))
	turn := int(m.choresHad.Add(1))
	kind := choreKinds[n%len(choreKinds)]
	module := m.modules[turn%len(m.modules)]
	title := fmt.Sprintf(kind.title, module)
	p := part{TaskFields: protocol.TaskFields{
		Content: title, ProjectID: protocol.ID(m.project), AssignedTo: protocol.ID(m.name), Labels: []string{choreLabel, kind.workflow}, Priority: new(3 + n%2),
	}}
	if s.historyOver.Load() {
		file := path.Join(m.project, module, kind.file)
		name := strings.ToUpper(module[:1]) + module[1:]
		p.script = []agent.Call{
			reserve(path.Dir(file) + "/"),
			test(path.Dir(file), name+"Basics", name+"Limits", name+"Errors", name+"Concurrency", name+"Migration", name+"EndToEnd"),
			edit(file, title, fmt.Sprintf("package %s\n\n%s\n", module, kind.line)),
			runs("golangci-lint run ./"+path.Dir(file)+"/...", "loading packages", "0 issues."),
		}
	}
	p.script = append(p.script, remember("lesson", fmt.Sprintf(kind.lesson, module)), record(kind.workflow, title), finish("Done, and the tests pass."))
	return protocol.TasksCreate.Call(ctx, s.crew[planner], protocol.NewTask{TaskFields: s.learn(p)})
}

// workers are the agents that get chores.
func (s *stage) workers() (workers []*member) {
	for _, c := range cast {
		if c.project != "" {
			workers = append(workers, s.crew[c.name])
		}
	}
	return workers
}

type chore struct {
	member *member
	task   protocol.ID
}

// backlog is the chores of the past hours that nobody has taken yet, oldest first.
type backlog []chore

// plan hands out chores to the workers in turn.
func (b *backlog) plan(ctx context.Context, s *stage, chores int) error {
	workers := s.workers()
	for range chores {
		m := workers[int(s.chores.Load())%len(workers)]
		task, err := s.addChore(ctx, m)
		if err != nil {
			return err
		}
		*b = append(*b, chore{m, task.ID})
	}
	return nil
}

// finish has the oldest chores done, each worker's beside the others'.
func (b *backlog) finish(ctx context.Context, chores int) error {
	due := (*b)[:min(chores, len(*b))]
	*b = (*b)[len(due):]
	shares := map[*member][]protocol.ID{}
	for _, c := range due {
		shares[c.member] = append(shares[c.member], c.task)
	}
	var working errgroup.Group
	for m, tasks := range shares {
		working.Go(func() error {
			for _, task := range tasks {
				if err := m.take(ctx, task); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return working.Wait()
}
