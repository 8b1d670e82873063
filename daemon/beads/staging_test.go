package beads_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	. "delta/daemon/daemontest"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
	"delta/task"
)

func manyIssues(count int) string {
	var file strings.Builder
	for i := range count {
		file.WriteString(issue(fmt.Sprint("item-", i), `,"labels":["imported"],"close_reason":"zebra","comments":[{"text":"noted"}]`, "parent-child epic", "blocks base"))
	}
	return file.String()
}

func total(d *Daemon) int { return Call(d.Operator, protocol.FiguresStats, protocol.None{}).Total }

func TestOthersWriteDuringAnImportAndSeeNoneOfIt(t *testing.T) {
	t.Parallel()
	const count = 1000
	d := Start(t)
	importFile(d, "", issue("base", `,"status":"closed"`))
	agent := d.Worker("agent")
	done := make(chan struct{})
	go func() {
		defer close(done)
		send(d, d.Operator, "", manyIssues(count))
	}()

	// A task that is made during the import gets a number beyond those of the file, which are not there yet.
	var own []protocol.Task
	sawHidden := false
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		own = append(own, agent.NewTask(fmt.Sprintf("own-%d-end", len(own))))
		list := Call(d.Operator, protocol.TasksList, protocol.TaskFilter{Label: "imported", Include: protocol.IncludePagination, Paging: protocol.Paging{Limit: 1}})
		if shown := list.Total; shown != 0 && shown != count {
			t.Fatalf("%d of %d imported tasks are shown", shown, count)
		}
		sawHidden = sawHidden || list.Total == 0 && own[len(own)-1].Number > int64(count+len(own))
	}
	Equal(t, "a write got through in the middle", sawHidden, true)
	Equal(t, "tasks", total(d), 1+count+len(own))
	ready := Call(d.Operator, protocol.TasksList, protocol.TaskFilter{Ready: true, Include: protocol.IncludePagination})
	Equal(t, "ready tasks", ready.Total, count+len(own))
	for _, text := range []string{"item-777", own[0].Content, own[len(own)/2].Content} {
		Equal(t, "tasks that hold "+text, len(Call(d.Operator, protocol.TasksList, protocol.TaskFilter{Search: text}).Items), 1)
	}
}

// stageSome begins an import of children and dependents of task 1, as far as a crash would leave it.
func stageSome(tx *store.Tx) error {
	const count = 40
	staging, err := tx.BeginStaging(2 * count)
	if err != nil {
		return err
	}
	first, err := tx.Task(1)
	if err != nil {
		return err
	}
	for number := staging.First; number < staging.First+count; number++ {
		t := &store.Task{Number: number, Content: "ghost", Status: protocol.Open, Priority: 1, Labels: []string{"ghost"}, Parent: 1, Root: 1, Depth: 1}
		err := errors.Join(
			staging.Add(tx, t),
			tx.AddFact(&store.Fact{Task: number, Key: "ghost", Value: "1", InContext: true}, []string{"ghost"}),
			tx.AddComment(store.Comment{Task: number, Content: "ghost"}),
			tx.NoteImported("beads", fmt.Sprint("ghost-", number), number),
			work.AddDependency(tx, tx.Actor(store.Daemon), number, first),
		)
		if err != nil {
			return err
		}
	}
	return staging.IndexText(tx, staging.First, staging.Last)
}

func checkNothingIsShown(t *testing.T, r *store.Reader) {
	nothing := func(what string, found int, err error) {
		t.Helper()
		Must(t, err)
		Equal(t, what, found, 0)
	}
	for _, q := range []store.TaskQuery{{Priority: 1}, {Labels: []string{"ghost"}}, {Search: "ghost"}, {Priority: 1, ByUpdate: true}, {Involving: 99, OrFree: true, Priority: 1}} {
		q.Stages, q.Limit = task.ListedStages, 10
		tasks, err := r.Tasks(q)
		nothing("tasks in a list", len(tasks), err)
		count, err := r.CountTasks(q)
		nothing("tasks in a count", count, err)
	}
	tasks, err := r.TasksByNumber([]int64{2, 3})
	nothing("tasks by number", len(tasks), err)
	first, err := r.Task(1)
	Must(t, err)
	tasks, err = r.Children(first)
	nothing("children", len(tasks), err)
	numbers, err := r.UnfinishedChildren(first)
	nothing("unfinished children", len(numbers), err)
	count, err := r.CountWaitingOn(first)
	nothing("dependents", count, err)
	numbers, err = r.FactsHolding([]string{"ghost"}, store.FactScope{}, 10)
	nothing("facts", len(numbers), err)
	titles, err := r.SimilarTitles([]string{"ghost"})
	nothing("other titles than the first task's", len(titles)-1, err)
}

func TestAnImportThatCrashedShowsNothingAndIsRemoved(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Operator.NewTask("first")
	d.Offline(func(db *store.DB) error {
		Must(t, db.Write(t.Context(), stageSome))
		d.Clock.Advance(time.Minute)
		Must(t, db.Write(t.Context(), func(tx *store.Tx) error {
			for _, demand := range []store.Demand{{Agent: 99}, {Agent: 99, TrustedOnly: true}} {
				next, err := tx.NextTask(demand)
				if err != nil || next.Number != 1 {
					return fmt.Errorf("a claim finds %+v: %w", next, err)
				}
			}
			return nil
		}))
		return db.Read(t.Context(), func(r *store.Reader) error {
			checkNothingIsShown(t, r)
			return nil
		})
	})
	Equal(t, "tasks after the crash", total(d), 1)
	d.Operator.AwaitEvent(protocol.FollowUpStarted)

	Equal(t, "the next import", importFile(d, "", issue("again", "")).Tasks, 1)
	Equal(t, "its task", d.Operator.Get("2").Content, "again")
	Equal(t, "tasks found by its title", len(Call(d.Operator, protocol.TasksList, protocol.TaskFilter{Search: "again"}).Items), 1)
	_, export := d.HTTP("GET", protocol.Prefix+protocol.ExportPath, "", protocol.KeyHeader, d.Operator.Key)
	Lacks(t, export, "ghost", `"table":"dependencies"`, `"table":"staged_tasks"`)
}

func TestAnIssueKeepsVeryManyComments(t *testing.T) {
	t.Parallel()
	d := Start(t)
	comments := make([]map[string]string, 100)
	for i := range comments {
		comments[i] = map[string]string{"text": fmt.Sprint(i)}
	}
	list, err := json.Marshal(comments)
	Must(t, err)
	importFile(d, "", issue("a", `,"comments":`+string(list)))
	kept := d.Operator.Get("1").Comments
	Equal(t, "comments", len(kept), len(comments))
	Equal(t, "the last", kept[99].Content, "99")
}

func TestTheCountsAreRightAfterAnImport(t *testing.T) {
	t.Parallel()
	d := Start(t)
	closedAt := func(at protocol.Time) string { return fmt.Sprintf(`,"status":"closed","closed_at":%q`, at) }
	importFile(d, "", issue("old", closedAt(d.Now().Add(-1000*time.Hour)))+issue("recent", closedAt(d.Now().Add(-time.Hour)))+issue("open", ""))
	stats := Call(d.Operator, protocol.FiguresStats, protocol.None{})
	Equal(t, "all, completed and completed today", []int{stats.Total, stats.CompletedTasks, stats.CompletedToday}, []int{3, 2, 1})
	d.Offline(func(db *store.DB) error {
		recount, err := store.Reading(t.Context(), db, (*store.Reader).Recount)
		Must(t, err)
		Equal(t, "wrong tallies", recount.Wrong(), 0)
		return nil
	})
}
