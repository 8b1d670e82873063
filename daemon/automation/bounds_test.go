package automation_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func eventsAfter(d *Daemon, seq int64) (events []protocol.Event) {
	d.T.Helper()
	for {
		page := Call(d.Operator, protocol.EventsList, protocol.EventFilter{After: seq, Limit: protocol.MaxPage})
		events = append(events, page...)
		if len(page) < protocol.MaxPage {
			return events
		}
		seq = page[len(page)-1].Seq
	}
}

func countTasks(d *Daemon) int { return Call(d.Operator, protocol.FiguresStats, protocol.None{}).Total }

func TestAutomationEnds_AtDepthThree(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		d.Operator.NewRule("ping", protocol.TaskCreated, "if label has ping", `{"type":"create_task","content":"pong","labels":["pong"]}`)
		pong := d.Operator.NewRule("pong", protocol.TaskCreated, "if label has pong", `{"type":"create_task","content":"ping","labels":["ping"]}`)
		d.Operator.NewTask("serve", labelled("ping"))
		Equal(t, "tasks", countTasks(d), 1+protocol.MaxCascadeDepth)
		last := runsOf(d, pong)[0]
		Equal(t, "the last run", []any{last.Status, last.Depth}, []any{protocol.RunSkippedLimit, 4})
		Equal(t, "failures", current(d, pong).FailureCount, 0)
	})
}

func TestAutomationEnds_AfterTwentyFiveActionsAndOnlyOnce(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		var rules []protocol.Rule
		for i := range 8 {
			rules = append(rules, d.Operator.NewRule(fmt.Sprint(i), protocol.TaskCreated, slices.Repeat([]string{"create_task more"}, 4)...))
		}
		const seed = `{"content":"seed"}`
		create := func() {
			d.HTTP("POST", "/v1/tasks", seed, "X-Agent-Key", d.Operator.Key, protocol.IdempotencyHeader, "once")
		}
		create()
		Equal(t, "tasks", countTasks(d), 1+protocol.MaxCascadeActions)
		Equal(t, "the run that met the bound", statuses(runsOf(d, rules[6])[0]),
			[]protocol.RunStatus{protocol.RunSucceeded, protocol.RunSkippedLimit, protocol.RunSkippedLimit, protocol.RunSkippedLimit})

		d.Restart()
		create()
		Equal(t, "tasks after a restart and a retry", countTasks(d), 1+protocol.MaxCascadeActions)
		d.Operator.NewTask("a second seed")
		Equal(t, "tasks after a second event", countTasks(d), 2*(1+protocol.MaxCascadeActions))
	})
}

func TestAutomationEnds_ARuleIgnoresItsOwnWork(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		d.Operator.NewRule("echo", protocol.TaskCommented, "add_comment heard")
		d.Operator.NewRule("again", protocol.TaskCompleted, "create_task Check {{task.content}}")
		task := d.Operator.NewTask("work")
		Call(d.Operator, protocol.CommentsCreate, protocol.NewComment{Fence: protocol.Fence{ID: task.ID}, Content: "hello"})
		Equal(t, "comments", len(d.Operator.Get(task.ID).Comments), 2)
		for _, id := range []protocol.ID{task.ID, "2"} {
			Call(d.Operator, protocol.TasksComplete, protocol.Completion{Fence: protocol.Fence{ID: id}})
		}
		Equal(t, "tasks", countTasks(d), 2)
	})
}

func TestAutomationEnds_ClaimedWorkIsLeftAlone(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		holder := d.Worker("holder")
		d.Worker("rival")
		edit := d.Operator.NewRule("edit", protocol.TaskClaimed, "assign rival", "set_priority 1", "add_label x", "set_evidence_policy required", "require_review")
		split := d.Operator.NewRule("split", protocol.TaskClaimed, "delegate rival part", "add_comment good luck")
		claimed := holder.Claim(d.Operator.NewTask("mine"))
		after := holder.Get(claimed.ID)
		Equal(t, "the task", after.Task, claimed)
		Equal(t, "the comment", after.Comments[0].Content, "good luck")
		Equal(t, "edits", statuses(runsOf(d, edit)[0]), slices.Repeat([]protocol.RunStatus{protocol.RunSkippedClaimed}, 5))
		Equal(t, "the other run", runsOf(d, split)[0].Status, protocol.RunSkippedClaimed)
	})
}

func TestAutomationEnds_TenFailuresDisableARule(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		rule := d.Operator.NewRule("due", protocol.TaskCreated, "add_comment {{task.due_date}}", "add_label seen")
		fail := func(times int) {
			for range times {
				d.Operator.NewTask("with no date, the comment is blank")
			}
		}
		fail(protocol.FailuresToDisable - 1)
		d.Operator.NewTask("dated", func(f *protocol.TaskFields) { f.DueDate = "2026-07-01" })
		fail(protocol.FailuresToDisable + 1)
		rule = current(d, rule)
		Equal(t, "the rule", []any{rule.Active, rule.FailureCount, rule.RunCount}, []any{false, 10, int64(20)})
		Equal(t, "a failed run", statuses(runsOf(d, rule)[0]), []protocol.RunStatus{protocol.RunFailed, protocol.RunSucceeded})
		Contains(t, string(d.Operator.AwaitEvent(protocol.RuleDisabled).Data), "must not be blank")
		item := Call(d.Operator, protocol.InboxList, protocol.None{})[0]
		Equal(t, "the inbox", []any{item.Kind, item.Ref}, []any{protocol.InboxDisabledRule, protocol.Text(rule.ID)})

		Equal(t, "failures once revived", Call(d.Operator, protocol.RulesUpdate, protocol.RuleEdit{ID: rule.ID, Active: new(true)}).FailureCount, 0)
		Equal(t, "the inbox then", Call(d.Operator, protocol.InboxList, protocol.None{}), nil)
		fail(1)
		Equal(t, "runs", current(d, rule).RunCount, 21)
	})
}

func TestWhatAPersonSetUp_NoTaskSwitchesOffTheirRule(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		admin, hand, source := d.Agent("lead", protocol.Admin), d.Worker("hand"), d.Operator.NewSource("ci")
		actions := []string{"add_comment {{task.due_date}}", "assign hand", "require_review"}
		inside := d.Operator.NewRule("inside", protocol.TaskCreated, actions...)
		outside := d.Operator.NewRule("outside", protocol.TaskCreated, append(actions, "if source eq ingress")...)
		keys := admin.NewRule("the key's own", protocol.TaskCreated, actions...)
		useless := d.Operator.NewRule("useless", protocol.TaskCreated, actions[0])
		Refused(admin, protocol.AgentsDelete, protocol.ByID{ID: hand.ID}, protocol.Forbidden, `"inside"`, "only a person")
		for i := range protocol.FailuresToDisable + 1 {
			Equal(t, "review of a key's task", d.Operator.Get(admin.NewTask("with no date, the comment is blank").ID).Review, true)
			Equal(t, "review of a sender's task", d.Ingest(source, fmt.Sprintf(`{"title":"number %d"}`, i)).Review, true)
		}
		Equal(t, "the key's own rule is on", current(d, keys).Active, false)
		for _, rule := range []protocol.Rule{inside, outside, useless} {
			Equal(t, rule.Name, []any{current(d, rule).Active, current(d, rule).FailureCount, runsOf(d, rule)[0].Status}, []any{true, 0, protocol.RunFailed})
		}
	})
}

func TestWhatAPersonSetUp_NoTaskEscapesTheirLabel(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker, rule := d.Worker("worker"), d.Operator.NewRule("mark", protocol.TaskCreated, "add_label seen")
	var labels []string
	for i := range protocol.MaxLabels {
		labels = append(labels, fmt.Sprint("label-", i))
	}
	for range protocol.FailuresToDisable + 1 {
		task := worker.NewTask("crowded", func(f *protocol.TaskFields) { f.Labels = labels })
		Equal(t, "labelled", slices.Contains(worker.Get(task.ID).Labels, "seen"), true)
	}
	Equal(t, "the rule is on", current(d, rule).Active, true)
}

func TestARuleEndsWithTheKeyThatLastWroteIt(t *testing.T) {
	t.Parallel()
	d := Start(t)
	maker, editor := d.Agent("maker", protocol.Admin), d.Agent("editor", protocol.Admin)
	rule := maker.NewRule("mark", protocol.TaskCreated, "add_label seen")
	Call(editor, protocol.RulesUpdate, protocol.RuleEdit{ID: rule.ID, Actions: protocol.Set(editor.Draft(rule.Event, "add_label mine").Actions)})
	Call(d.Operator, protocol.AgentsUpdate, protocol.AgentEdit{ID: editor.ID, Active: new(false)})
	Equal(t, "labels", maker.Get(maker.NewTask("deploy").ID).Labels, nil)
}

func TestAPersonsRuleWhoseAgentIsGoneIsSwitchedOff(t *testing.T) {
	t.Parallel()
	d := Start(t)
	other := d.Worker("other")
	gone := d.Worker("hand")
	rule := d.Operator.NewRule("route", protocol.TaskCreated, "assign hand", "delegate hand part")
	Call(d.Operator, protocol.AgentsDelete, protocol.ByID{ID: gone.ID})
	d.Worker("hand")
	for range protocol.FailuresToDisable {
		task := other.NewTask("work")
		Equal(t, "the task", d.Operator.Get(task.ID).Task, task)
	}
	Contains(t, runsOf(d, rule)[0].Actions[1].Detail, "has been removed")
	Equal(t, "the inbox", Call(d.Operator, protocol.InboxList, protocol.None{})[0].Kind, protocol.InboxDisabledRule)
	Call(d.Operator, protocol.RulesUpdate, protocol.RuleEdit{ID: rule.ID, Active: new(false)})
	Equal(t, "the inbox once a person has seen it", Call(d.Operator, protocol.InboxList, protocol.None{}), nil)
}

var (
	someEvents = []protocol.EventType{
		protocol.TaskCreated, protocol.TaskCreated, protocol.TaskUpdated, protocol.TaskAssigned, protocol.TaskDelegated,
		protocol.TaskCommented, protocol.TaskClaimed, protocol.TaskReleased, protocol.TaskCompleted,
	}
	someConditions = []string{"if source eq ingress", "if source eq ingress", "if source neq ingress", "if label has a", "if label not_has b", "if priority gte 2"}
	someActions    = []string{
		"assign hand", "set_priority 1", "set_priority 4", "add_label a", "add_label b", "add_comment on {{task.content}}", "require_review",
		"create_task after {{task.content}}", "delegate hand below {{task.content}}", `{"type":"create_task","content":"{{task.content}}","labels":["a"]}`,
	}
)

func TestAutomationEnds_WhateverTheRules(t *testing.T) {
	for name, value := range map[string]string{"rapid.checks": Size("30", "1000"), "rapid.seed": "1", "rapid.nofailfile": "true"} {
		if setting := flag.Lookup(name); setting.Value.String() == setting.DefValue {
			Must(t, setting.Value.Set(value))
			t.Cleanup(func() { _ = setting.Value.Set(setting.DefValue) })
		}
	}
	d := Start(t)
	hand, source, round := d.Worker("hand"), d.Operator.NewSource("ci"), 0
	rapid.Check(t, func(rt *rapid.T) {
		round++
		rules := map[protocol.ID]protocol.Rule{}
		for range rapid.IntRange(1, 12).Draw(rt, "rules") {
			lines := append(rapid.SliceOfN(rapid.SampledFrom(someConditions), 0, 2).Draw(rt, "conditions"),
				rapid.SliceOfN(rapid.SampledFrom(someActions), 1, protocol.MaxActions).Draw(rt, "actions")...)
			rule := d.Operator.NewRule(fmt.Sprint("random ", len(rules)), rapid.SampledFrom(someEvents).Draw(rt, "event"), lines...)
			rules[rule.ID] = rule
			defer Call(d.Operator, protocol.RulesDelete, protocol.ByID{ID: rule.ID})
		}
		start := Call(d.Operator, protocol.EventsList, protocol.EventFilter{Latest: true, Limit: 1})[0].Seq
		for _, task := range []protocol.Task{d.Operator.NewTask("inside"), d.Ingest(source, fmt.Sprintf(`{"title":"OUTSIDE %d"}`, round))} {
			fence := protocol.Fence{ID: task.ID}
			Call(d.Operator, protocol.CommentsCreate, protocol.NewComment{Fence: fence, Content: "hello"})
			// A rule may have delegated it, and then it cannot be claimed.
			if claim, err := protocol.TasksClaimByID.Call(t.Context(), hand, protocol.ClaimByID{ID: task.ID}); err == nil {
				Call(hand, protocol.CommentsCreate, protocol.NewComment{Fence: claim.Task.Fence(), Content: "mine"})
				Equal(t, "claimed work", hand.Get(task.ID).Task, *claim.Task)
				Call(hand, protocol.TasksRelease, protocol.Release{Fence: claim.Task.Fence()})
			}
			Call(d.Operator, protocol.TasksComplete, protocol.Completion{Fence: fence})
		}
		checkBounds(rt, d, rules)
		checkTaint(rt, d, rules, eventsAfter(d, start))
	})
}

func checkBounds(rt *rapid.T, d *Daemon, rules map[protocol.ID]protocol.Rule) {
	actions := map[int64]int{}
	for _, rule := range rules {
		answered := map[int64]bool{}
		for _, run := range runsOf(d, rule) {
			taken := len(slices.DeleteFunc(statuses(run), func(s protocol.RunStatus) bool { return s == protocol.RunSkippedLimit }))
			actions[run.OriginSeq] += taken
			if actions[run.OriginSeq] > protocol.MaxCascadeActions || answered[run.EventSeq] {
				rt.Fatalf("too many actions, or a second run for one event: %+v", run)
			}
			answered[run.EventSeq] = true
		}
	}
}

// checkTaint goes by the history and the tasks, and so does not rely on the log of runs.
func checkTaint(rt *rapid.T, d *Daemon, rules map[protocol.ID]protocol.Rule, events []protocol.Event) {
	tasks, effects := map[protocol.ID]protocol.TaskDetail{}, map[int64]int{}
	for _, e := range events {
		if e.Type == protocol.TaskCreated {
			task := d.Operator.Get(e.TaskID)
			if outside := strings.Contains(task.Content, "OUTSIDE"); task.Untrusted() != outside || slices.Contains(task.Labels, "ingress") != outside {
				rt.Fatalf("the taint of %q is wrong: %+v", task.Content, task.Task)
			}
			if slices.ContainsFunc(task.Comments, func(c protocol.Comment) bool { return strings.Contains(c.Content, "OUTSIDE") && !c.Untrusted }) {
				rt.Fatalf("a comment has lost its taint: %+v", task.Comments)
			}
			tasks[e.TaskID] = task
		}
		if e.Cause == nil {
			continue
		}
		if e.Type == protocol.TaskCreated || e.Type == protocol.TaskUpdated || e.Type == protocol.TaskCommented {
			effects[e.Cause.Origin]++
		}
		rule, trigger := rules[e.Cause.Rule], events[e.Cause.Event-events[0].Seq]
		switch {
		case e.Cause.Depth > protocol.MaxCascadeDepth, effects[e.Cause.Origin] > protocol.MaxCascadeActions:
			rt.Fatalf("event %d is past the bounds: %+v", e.Seq, e.Cause)
		case trigger.Cause != nil && trigger.Cause.Rule == rule.ID:
			rt.Fatalf("%s reacted to its own work", rule.Summary)
		case (tasks[trigger.TaskID].SourceIngress != "") != strings.Contains(rule.Summary, "source eq ingress"):
			rt.Fatalf("%s reacted to %q", rule.Summary, tasks[trigger.TaskID].Content)
		}
	}
}

func TestAutomationEnds_OnceOnDaemonsThatShareADatabase(t *testing.T) {
	t.Parallel()
	d := Start(t, OnDatabase(Postgres(t)))
	other := d.Beside()
	rule := d.Operator.NewRule("follow", protocol.TaskCreated, "create_task more")
	other.Operator.NewTask("through the other daemon")
	Equal(t, "tasks", countTasks(d), 2)
	Call(other.Operator, protocol.RulesUpdate, protocol.RuleEdit{ID: rule.ID, Active: new(false)})
	d.Operator.NewTask("once the other has switched it off")
	Equal(t, "tasks then", countTasks(d), 3)
}
