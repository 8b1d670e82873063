package reservation_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func paths(task protocol.Task, patterns ...string) protocol.ReservedPaths {
	return protocol.ReservedPaths{Fence: task.Fence(), Patterns: patterns}
}

func seenBy(c *Caller) (seen []string) {
	for _, r := range Call(c, protocol.ReservationsList, protocol.ReservationFilter{}) {
		seen = append(seen, r.Holder.Name+" "+r.Pattern)
	}
	return seen
}

func TestAnOverlapIsRefusedWholeAndNamesTheHolder(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		a, b := d.Worker("a"), d.Worker("b")
		first, second := a.Claim(a.NewTask("one")), b.Claim(b.NewTask("two"))
		Call(a, protocol.ReservationsAdd, paths(first, "store/", "./go.mod"))
		Equal(t, "after a repeat", len(Call(a, protocol.ReservationsAdd, paths(first, "go.mod", "store/a.go"))), 3)

		Refused(b, protocol.ReservationsAdd, paths(second, "docs/", "store/b.go"), protocol.Conflict, "store/**", "which a has reserved for task 1")
		Equal(t, "reserved", seenBy(b), []string{"a go.mod", "a store/**", "a store/a.go"})
		Contains(t, Call(b, protocol.TasksBriefing, protocol.BriefingRequest{ID: second.ID}).Text, "store/**")

		Call(a, protocol.ReservationsRemove, paths(first, "store/"))
		Call(b, protocol.ReservationsAdd, paths(second, "store/b.go"))
		d.Operator.AwaitEvent(protocol.ReservationRemoved, OnTask(first.ID))
	})
}

func TestOneHolder_ReservationsEndWithTheirLease(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		a := d.Worker("a")
		task := a.NewTask("one")
		for _, end := range []func(protocol.Fence){
			func(f protocol.Fence) { Call(a, protocol.TasksRelease, protocol.Release{Fence: f}) },
			func(protocol.Fence) { d.Advance(6 * time.Minute) },
		} {
			held := a.Claim(task)
			Equal(t, "at the start of a claim", seenBy(d.Operator), nil)
			Call(a, protocol.ReservationsAdd, paths(held, "go.mod"))
			d.Restart()
			Equal(t, "after a restart", seenBy(d.Operator), []string{"a go.mod"})
			end(held.Fence())
			Equal(t, "after the lease", seenBy(d.Operator), nil)
			Refused(a, protocol.ReservationsAdd, paths(held, "go.mod"), protocol.LeaseLost)
		}
	})
}

func TestProjectsAreApart(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for _, name := range []string{"api", "web"} {
		Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: name})
		w := d.Worker(name + "-1")
		Call(w, protocol.ReservationsAdd, paths(w.Claim(w.NewTask("work", func(f *protocol.TaskFields) { f.ProjectID = protocol.ID(name) })), "go.mod"))
		Equal(t, "what a worker sees", seenBy(w), []string{name + "-1 go.mod"})
	}
	Equal(t, "what an idle worker sees", seenBy(d.Worker("idle")), nil)
	Equal(t, "in one project", len(Call(d.Operator, protocol.ReservationsList, protocol.ReservationFilter{ProjectID: "web"})), 1)
}

func TestOneOfManySimultaneousRequestsWins(t *testing.T) {
	t.Parallel()
	w := Start(t).Worker("w")
	var won atomic.Int32
	var racing sync.WaitGroup
	for i := range 16 {
		task := w.Claim(w.NewTask(fmt.Sprint("task ", i)))
		racing.Go(func() {
			if _, err := protocol.ReservationsAdd.Call(t.Context(), w, paths(task, "src/")); err == nil {
				won.Add(1)
			}
		})
	}
	racing.Wait()
	Equal(t, "winners", won.Load(), 1)
}

func TestBadPatternsAreRefused(t *testing.T) {
	t.Parallel()
	w := Start(t).Worker("w")
	task := w.Claim(w.NewTask("work"))
	for pattern, cause := range map[string]string{
		"/src/a.go": "root", "a/../../b": "root", `C:\src`: "root", " ": "blank", "a\nb": "one line", "src/{a,b}.go": "alternatives",
		"*a*a*a*a*a*a*a*a*a*a*": "stars",
	} {
		Refused(w, protocol.ReservationsAdd, paths(task, pattern), protocol.Invalid, cause)
	}
	Refused(w, protocol.ReservationsAdd, paths(task), protocol.Invalid, "required")
	for i := range protocol.MaxReservations {
		Call(w, protocol.ReservationsAdd, paths(task, fmt.Sprint("file", i)))
	}
	Refused(w, protocol.ReservationsAdd, paths(task, "one more"), protocol.Invalid, "at most 50")
}

func TestAListCanAskWhoHasAFile(t *testing.T) {
	d := Start(t)
	agent := d.Worker("api-1")
	Call(agent, protocol.ReservationsAdd, paths(agent.Claim(d.Operator.NewTask("Migrate")), "store", "docs/*.md", "**/*.sql"))
	for path, want := range map[string]int{"store/a/b.go": 1, "store/a.sql": 2, "./Docs/a.md": 1, "docs/a/b.md": 0, "docs": 0, "stores.go": 0} {
		Equal(t, path, len(Call(agent, protocol.ReservationsList, protocol.ReservationFilter{Path: path})), want)
	}
}
