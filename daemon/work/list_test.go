package work_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/daemon/work"
	"delta/protocol"
)

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func maybe[T any](random *rand.Rand, from ...T) (value T) {
	if random.IntN(4) == 0 {
		return pick(random, from...)
	}
	return value
}

// world is a varied history, and what a plain reading of the contract says each caller should find in it.
type world struct {
	agents     []*Caller
	projects   []protocol.ID
	tasks      []protocol.Task
	lastHolder map[protocol.ID]protocol.ID
	everHeld   [][2]protocol.ID // an agent and a task
}

func newWorld(d *Daemon, random *rand.Rand, size int) *world {
	w := &world{agents: []*Caller{d.Worker("a"), d.Worker("b"), d.Worker("c")}, lastHolder: map[protocol.ID]protocol.ID{}}
	if OnPostgres() {
		w.agents[2].Client = d.Beside().Connect(w.agents[2].Key).Client
	}
	for _, name := range []string{"p", "q", "deleted halfway"} {
		w.projects = append(w.projects, Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: name}).ID)
	}
	for i := range size {
		if i == size/2 {
			Call(d.Operator, protocol.ProjectsDelete, protocol.ByID{ID: w.projects[2]})
			w.projects = w.projects[:2]
		}
		d.Clock.Advance(time.Millisecond)
		task := pick(random, w.agents...).NewTask(fmt.Sprint(pick(random, "Fix ", "ÉCRIRE ", "修复缓存 ", "100%_[x]* "), i), func(f *protocol.TaskFields) {
			f.Priority, f.ProjectID, f.Review = new(1+random.IntN(4)), maybe(random, w.projects...), random.IntN(8) == 0
			f.Labels, f.Description = maybe(random, []string{"x"}, []string{"x", "y"}), maybe(random, "a Flaky test")
			f.AssignedTo, f.DueDate = maybe(random, w.agents[0].ID, w.agents[1].ID), maybe(random, "2026-06-09", "2026-06-10", "2026-06-17", "2026-06-18")
			if i > 0 && random.IntN(8) == 0 {
				f.DependsOn = []protocol.ID{protocol.TaskNumber(1)}
			}
		})
		if i > 0 {
			w.act(d, random, task)
		}
	}
	for number := range size {
		if task, err := protocol.TasksGet.Call(d.T.Context(), d.Operator, protocol.ByID{ID: protocol.TaskNumber(int64(number + 1))}); err == nil {
			w.tasks = append(w.tasks, task.Task)
		}
	}
	return w
}

func (w *world) act(d *Daemon, random *rand.Rand, task protocol.Task) {
	earlier := protocol.Fence{ID: protocol.TaskNumber(2 + random.Int64N(task.Number-1))}
	agent := pick(random, w.agents...)
	// Each of these may well be refused, which leaves the task as it was.
	switch ctx := d.T.Context(); random.IntN(8) {
	case 0:
		_, _ = protocol.TasksUpdate.Call(ctx, d.Operator, protocol.TaskEdit{
			Fence: earlier, Content: protocol.Set("Reworded " + task.Content), Labels: protocol.Set([]string{"y"}), Priority: protocol.Set(new(2)),
		})
	case 1:
		_, _ = protocol.TasksDelete.Call(ctx, d.Operator, earlier)
	case 2:
		_, _ = protocol.TasksRelease.Call(ctx, d.Operator, protocol.Release{Fence: earlier})
	default:
		if _, err := protocol.TasksClaimByID.Call(ctx, agent, protocol.ClaimByID{ID: task.ID}); err == nil {
			w.everHeld = append(w.everHeld, [2]protocol.ID{agent.ID, task.ID})
			w.lastHolder[task.ID] = agent.ID
			if random.IntN(2) == 0 {
				Call(agent, protocol.TasksComplete, protocol.Completion{Fence: on(task)})
			}
		}
	}
}

func (w *world) filter(random *rand.Rand) protocol.TaskFilter {
	f := protocol.TaskFilter{
		Paging: protocol.Paging{Limit: pick(random, 1, 7, 500), Offset: maybe(random, 3, 1000)}, Include: protocol.IncludePagination,
		Sort: maybe(random, protocol.SortUpdated),
	}
	for range random.IntN(4) {
		pick(random,
			func() { f.Completed = new(random.IntN(2) == 0) },
			func() { f.Claimed = new(random.IntN(2) == 0) },
			func() { f.Status = pick(random, protocol.Open, protocol.InReview) },
			func() { f.State = protocol.Working },
			func() { f.ProjectID = pick(random, w.projects...) },
			func() { f.Priority = new(1 + random.IntN(4)) },
			func() { f.Labels = pick(random, []string{"x"}, []string{"y", "x"}) },
			func() {
				f.Search = pick(random, "LAK", "écri", "缓存", "%_[", "]*", "reworded fix", "ix 1", "7", "absent", `"`)
			},
			func() { f.AssignedTo = pick(random, protocol.Nobody, w.agents[0].ID) },
			func() { f.WorkedBy = w.agents[1].ID },
			func() { f.Due = pick(random, "today", "overdue", "upcoming", "2026-06-18") },
			func() { f.DueAfter = "2026-06-10" },
			func() { f.DueBefore = "2026-06-17" },
		)()
	}
	return f
}

func (w *world) matches(f protocol.TaskFilter, t protocol.Task) bool {
	due := string(t.DueDate)
	dueFits := map[string]bool{
		"": true, "today": due == "2026-06-10", "overdue": due == "2026-06-09" && !t.Completed,
		"upcoming": due == "2026-06-10" || due == "2026-06-17", "2026-06-18": due == "2026-06-18",
	}
	onlyClaimed := f.Claimed != nil && *f.Claimed || f.Status == protocol.Claimed || f.State != ""
	holds := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(f.Search)) }
	return (f.Completed == nil || *f.Completed == t.Completed) && (f.Claimed == nil || *f.Claimed == (t.ClaimedBy != "")) &&
		cmp.Or(f.Status, t.Status) == t.Status && cmp.Or(f.State, t.SessionState) == t.SessionState &&
		cmp.Or(f.ProjectID, t.ProjectID) == t.ProjectID && *cmp.Or(f.Priority, &t.Priority) == t.Priority &&
		!slices.ContainsFunc(f.Labels, func(label string) bool { return !slices.Contains(t.Labels, label) }) &&
		(holds(t.Content) || holds(string(t.Description))) && (f.AssignedTo == "" || f.AssignedTo == cmp.Or(t.AssignedTo, protocol.Nobody)) &&
		(f.WorkedBy == "" || f.WorkedBy == w.lastHolder[t.ID] || !onlyClaimed && slices.Contains(w.everHeld, [2]protocol.ID{f.WorkedBy, t.ID})) &&
		dueFits[f.Due] && due >= f.DueAfter && (f.DueBefore == "" || due != "" && due <= f.DueBefore)
}

func (w *world) expected(caller *Caller, f protocol.TaskFilter) []protocol.Task {
	found := slices.DeleteFunc(slices.Clone(w.tasks), func(t protocol.Task) bool {
		claimable := t.Status == protocol.Open && t.Blockers == 0 && t.AssignedTo == ""
		own := slices.Contains([]protocol.ID{t.CreatedBy, t.AssignedTo, w.lastHolder[t.ID]}, caller.ID)
		return !w.matches(f, t) || caller.Name != OperatorName && !own && !claimable
	})
	slices.SortFunc(found, func(a, b protocol.Task) int {
		if f.Sort == protocol.SortUpdated {
			return cmp.Or(cmp.Compare(b.UpdatedAt, a.UpdatedAt), cmp.Compare(b.Number, a.Number))
		}
		return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.Number, b.Number))
	})
	return found
}

// Lists are merged from several indexes and counted from tallies. Whatever the filter, they must equal a plain scan.
func TestSeeingIsNotOwning_ListsEqualAPlainScan(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		random := rand.New(rand.NewPCG(7, uint64(len(t.Name()))))
		w := newWorld(d, random, 330) // more than one block of the search index
		numbers := func(tasks []protocol.Task) []int64 {
			return work.Each(tasks, func(t protocol.Task) int64 { return t.Number })
		}
		for range 400 {
			caller, f := pick(random, d.Operator, w.agents[0], w.agents[2]), w.filter(random)
			got, want := Call(caller, protocol.TasksList, f), w.expected(caller, f)
			asked, _ := protocol.Marshal(f)
			what := fmt.Sprintf("%s listing %s", caller.Name, asked)
			Equal(t, what, numbers(got.Items), numbers(want[min(f.Offset, len(want)):min(f.Offset+f.Limit, len(want))]))
			Equal(t, "the page of "+what, got.Page, protocol.NewPage(f.Paging, len(want)))
		}
	})
}

// The owners of done tasks are filed a block at a time, so this finishes more than a block, and changes some on each side.
func TestAWorkersListFollowsItsDoneTasks(t *testing.T) {
	d := Start(t)
	author, holder := d.Worker("author"), d.Worker("holder")
	const count = 600
	for range count / 20 {
		Call(author, protocol.TasksCreateMany, protocol.NewTasks{Tasks: slices.Repeat([]protocol.TaskFields{{Content: "Sweep", Priority: new(2)}}, 20)})
	}
	claim := Call(holder, protocol.TasksClaim, protocol.ClaimNext{})
	for claim.Task != nil {
		claim = Call(holder, protocol.TasksCompleteAndClaim, protocol.CompleteAndClaim{Completion: protocol.Completion{Fence: claim.Task.Fence()}})
	}
	for _, first := range []int64{1, count - 9} {
		Call(d.Operator, protocol.TasksUncomplete, protocol.Fence{ID: protocol.TaskNumber(first)})
		Call(d.Operator, protocol.TasksDelete, protocol.Fence{ID: protocol.TaskNumber(first + 1)})
		Call(d.Operator, protocol.TasksUpdate, protocol.TaskEdit{Fence: protocol.Fence{ID: protocol.TaskNumber(first + 2)}, Priority: protocol.Set(new(1))})
	}

	done := func(caller *Caller, workedBy protocol.ID) []int64 {
		var numbers []int64
		for _, offset := range []int{0, count / 2} {
			filter := protocol.TaskFilter{Completed: new(true), WorkedBy: workedBy, Paging: protocol.Paging{Limit: count / 2, Offset: offset}}
			for _, task := range Call(caller, protocol.TasksList, filter).Items {
				numbers = append(numbers, task.Number)
			}
		}
		return numbers
	}
	want := done(d.Operator, "")
	Equal(t, "the number of done tasks", len(want), count-4)
	Equal(t, "the author's", done(author, ""), want)
	Equal(t, "the holder's", done(holder, ""), want)
	Equal(t, "those that the holder worked on", done(d.Operator, holder.ID), want)
	Equal(t, "those that the author worked on", len(done(d.Operator, author.ID)), 0)
}
