package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"delta/protocol"
	"delta/protocol/client"
)

func init() {
	suites = append(suites, suite{"scale", measureScale}, suite{"idle", measureIdle})
}

// cast is who calls a daemon with a seeded history, and the task that the writes pass along.
type cast struct {
	r                *run
	operator, worker *client.Client
	task             protocol.Task
	decision         protocol.ID
}

type operation struct {
	name string
	call func(*cast)
}

func reading[In, Out any](op protocol.Op[In, Out], in In) []operation {
	asked := must(protocol.Marshal(in))
	return []operation{
		{fmt.Sprintf("%s %s as an operator", op.Name, asked), func(c *cast) { must(op.Call(c.r.ctx, c.operator, in)) }},
		{fmt.Sprintf("%s %s as a worker", op.Name, asked), func(c *cast) { must(op.Call(c.r.ctx, c.worker, in)) }},
	}
}

// listing asks for a page that even the small history can fill.
func listing(f protocol.TaskFilter) []operation {
	f.Limit = 5
	return reading(protocol.TasksList, f)
}

func writing[In, Out any](op protocol.Op[In, Out], in func(protocol.Fence) In, keep func(*cast, Out)) operation {
	return operation{op.Name, func(c *cast) {
		caller := c.worker
		if op.Role == protocol.Operator {
			caller = c.operator
		}
		if out := must(op.Call(c.r.ctx, caller, in(protocol.Fence{ID: c.task.ID}))); keep != nil {
			keep(c, out)
		}
	}}
}

// life takes a task through every kind of write, in order, and leaves the queue as it found it.
func life(decision *protocol.ID) []operation {
	created := func(c *cast, task protocol.Task) { c.task = task }
	claimed := func(c *cast, claim protocol.Claim) { c.task = *claim.Task }
	byID := func(f protocol.Fence) protocol.ClaimByID { return protocol.ClaimByID{ID: f.ID} }
	same := func(f protocol.Fence) protocol.Fence { return f }
	return []operation{
		writing(protocol.TasksClaim, func(protocol.Fence) protocol.ClaimNext { return protocol.ClaimNext{} }, claimed),
		writing(protocol.TasksRelease, func(f protocol.Fence) protocol.Release { return protocol.Release{Fence: f} }, nil),
		writing(protocol.TasksClaim, func(protocol.Fence) protocol.ClaimNext { return protocol.ClaimNext{Labels: []string{"absent"}} }, nil),
		writing(protocol.TasksCreate, func(protocol.Fence) protocol.NewTask { return newTask() }, created),
		writing(protocol.TasksUpdate, func(f protocol.Fence) protocol.TaskEdit {
			return protocol.TaskEdit{Fence: f, Description: protocol.Set("More detail"), Labels: protocol.Set([]string{"mine"})}
		}, nil),
		writing(protocol.TasksClaimByID, byID, nil),
		writing(protocol.TasksHeartbeat, func(f protocol.Fence) protocol.Heartbeat {
			return protocol.Heartbeat{StateReport: protocol.StateReport{Fence: f}}
		}, nil),
		writing(protocol.CommentsCreate, func(f protocol.Fence) protocol.NewComment { return protocol.NewComment{Fence: f, Content: "Noted"} }, nil),
		writing(protocol.LinksCreate, func(f protocol.Fence) protocol.NewLink { return protocol.NewLink{Fence: f, Kind: "branch", Ref: "fix"} }, nil),
		writing(protocol.DecisionsAsk, func(f protocol.Fence) protocol.Question { return protocol.Question{Fence: f, Question: "Go on?"} },
			func(_ *cast, d protocol.Decision) { *decision = d.ID }),
		writing(protocol.DecisionsAnswer, func(protocol.Fence) protocol.Answer { return protocol.Answer{ID: *decision, Answer: "Yes"} }, nil),
		writing(protocol.TasksComplete, func(f protocol.Fence) protocol.Completion { return protocol.Completion{Fence: f} }, nil),
		writing(protocol.TasksReview, func(f protocol.Fence) protocol.Review {
			return protocol.Review{ID: f.ID, Verdict: protocol.Reject, Note: "Again"}
		}, nil),
		writing(protocol.TasksDelegate, func(f protocol.Fence) protocol.Delegation {
			return protocol.Delegation{Fence: f, TaskFields: protocol.TaskFields{Content: "Part", AssignedTo: "idler"}}
		}, nil),
		writing(protocol.TasksDelete, same, nil),
	}
}

func operations(c *cast) []operation {
	some := protocol.ByID{ID: "31"}
	return slices.Concat(
		life(&c.decision),
		reading(protocol.TasksGet, some), reading(protocol.TasksChain, some), reading(protocol.TasksChildren, some),
		reading(protocol.CommentsList, some), reading(protocol.EventsList, protocol.EventFilter{TaskID: some.ID}),
		reading(protocol.EventsList, protocol.EventFilter{Latest: true, Limit: 5}),
		reading(protocol.DecisionsList, protocol.DecisionFilter{Status: protocol.Pending}),
		reading(protocol.FleetAttention, protocol.None{}), reading(protocol.FiguresStats, protocol.None{}),
		reading(protocol.FiguresUsage, protocol.None{}), reading(protocol.InboxList, protocol.None{})[:1],
		listing(protocol.TaskFilter{}), listing(protocol.TaskFilter{Include: protocol.IncludePagination}),
		listing(protocol.TaskFilter{Completed: new(false)}), listing(protocol.TaskFilter{Completed: new(true)}),
		listing(protocol.TaskFilter{Claimed: new(true)}), listing(protocol.TaskFilter{Status: protocol.InReview}),
		listing(protocol.TaskFilter{Priority: new(4)}), listing(protocol.TaskFilter{ProjectID: "billing"}),
		listing(protocol.TaskFilter{Label: "bug"}), listing(protocol.TaskFilter{Label: "absent"}),
		listing(protocol.TaskFilter{Label: "bug", Priority: new(4)}),
		listing(protocol.TaskFilter{AssignedTo: "ops-1"}), listing(protocol.TaskFilter{AssignedTo: protocol.Nobody}),
		listing(protocol.TaskFilter{Due: protocol.DueOverdue}), listing(protocol.TaskFilter{Sort: protocol.SortUpdated}),
		listing(protocol.TaskFilter{Sort: protocol.SortUpdated, Completed: new(true)}),
		listing(protocol.TaskFilter{Sort: protocol.SortUpdated, WorkedBy: "ops-1"}),
		listing(protocol.TaskFilter{Sort: protocol.SortUpdated, ProjectID: "billing"}),
		listing(protocol.TaskFilter{Sort: protocol.SortUpdated, Label: "bug"}),
		listing(protocol.TaskFilter{Include: protocol.IncludePagination, ProjectID: "billing"}),
	)
}

func searches() (all []operation) {
	for _, text := range []string{"OPS-731", "OPS-99731)", "flaky", "billing timeout", "nowhere to be found", "缓存"} {
		all = append(all, listing(protocol.TaskFilter{Search: text})...)
	}
	return append(all, reading(protocol.TasksDedup, protocol.DedupQuery{Content: "Fix the billing timeout (OPS-730)"})...)
}

// timeEach returns each operation's times, on each of the casts in turn.
func timeEach(rounds int, casts []*cast, list func(*cast) []operation) (names []string, times [][][]time.Duration) {
	var lists [][]operation
	for _, c := range casts {
		lists = append(lists, list(c))
	}
	for _, op := range lists[0] {
		names, times = append(names, op.name), append(times, make([][]time.Duration, len(casts)))
	}
	for range rounds {
		for i := range names {
			for side, c := range casts {
				times[i][side] = append(times[i][side], timed(func() { lists[side][i].call(c) }))
			}
		}
	}
	return names, times
}

func measureScale(r *run) {
	var casts []*cast
	var daemons []*deltad
	for _, count := range []int{r.large(1_000_000), 1000} {
		d := r.serve(r.homeWithTasks(count))
		d.key("idler", protocol.Worker)
		daemons, casts = append(daemons, d), append(casts, &cast{r: r, operator: d.operator, worker: d.worker(historyAgents[0])})
	}
	const target = 1.5
	names, times := timeEach(10*r.rounds, casts, operations)
	var held []float64
	for i, name := range names {
		large, small := median(times[i][0]), median(times[i][1])
		if ratio := ms(large) / ms(small); ratio <= target {
			held = append(held, ratio)
		} else {
			r.compareTimes("1,000,000 tasks against 1,000: "+name, large, small, target)
		}
	}
	r.atMost(fmt.Sprintf("1,000,000 tasks against 1,000: the slowest of %d of %d operations", len(held), len(names)), percentile(held, 1), target, "×", "")

	names, times = timeEach(r.rounds, casts[:1], func(*cast) []operation { return searches() })
	var quick []float64
	for i, name := range names {
		if took := ms(median(times[i][0])); took <= 50 {
			quick = append(quick, took)
		} else {
			r.atMost("1,000,000 tasks: "+name, took, 50, " ms", "")
		}
	}
	r.atMost(fmt.Sprintf("1,000,000 tasks: the slowest of %d of %d searches", len(quick), len(names)), percentile(quick, 1), 50, " ms", "")

	daemons[0].stop()
	empty := r.serve(r.newHome())
	empty.stop()
	start := func(home client.Home) func() time.Duration {
		return func() time.Duration {
			d := r.serve(home)
			defer d.stop()
			return d.started
		}
	}
	starts := alternate(r.rounds, start(daemons[0].home), start(empty.home))
	r.compareTimes("start with 1,000,000 tasks, against an empty start", median(starts[0]), median(starts[1]), 2)
}

func measureIdle(r *run) {
	d := r.serve(r.newHome())
	agent := d.worker("waiter")
	go func() {
		_, _ = protocol.TasksClaim.Call(r.ctx, agent, protocol.ClaimNext{Wait: protocol.MaxWaitSeconds})
	}()
	wakeUps := func() (total float64) {
		for _, thread := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", d.pid))) {
			if _, err := os.Stat(thread); err == nil {
				total += procStatus(thread, "voluntary_ctxt_switches")
			}
		}
		return total
	}
	time.Sleep(3 * r.length) // lets the start's work, and the runtime's tidying after it, end
	before := wakeUps()
	time.Sleep(2 * r.length)
	r.atMost("wake-ups of an idle daemon with a waiting agent", wakeUps()-before, 0, "", "in "+(2*r.length).String())
}
