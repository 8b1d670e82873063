package automation_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/daemon/work"
	"delta/protocol"
)

func labelled(labels ...string) func(*protocol.TaskFields) {
	return func(f *protocol.TaskFields) { f.Labels = labels }
}

func runsOf(d *Daemon, rule protocol.Rule) []protocol.RuleRun {
	d.T.Helper()
	return Call(d.Operator, protocol.RulesRuns, protocol.LogPage{ID: rule.ID, Paging: protocol.Paging{Limit: protocol.MaxPage}})
}

func statuses(run protocol.RuleRun) []protocol.RunStatus {
	return work.Each(run.Actions, func(a protocol.ActionResult) protocol.RunStatus { return a.Status })
}

func current(d *Daemon, rule protocol.Rule) protocol.Rule {
	d.T.Helper()
	return Call(d.Operator, protocol.RulesGet, protocol.ByID{ID: rule.ID})
}

func TestConditions(t *testing.T) {
	t.Parallel()
	d := Start(t)
	author := d.Worker("author")
	d.Worker("other")
	Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "Web shop"})
	holds := map[string][2]bool{ // for a full task, and for a bare one by a person
		"label has bug": {true, false}, "label not_has bug": {false, true}, "source eq ingress": {false, false}, "source neq ingress": {true, true},
		"priority eq 2": {true, false}, `priority neq "2"`: {false, true}, "priority gte 3": {false, true}, "priority lte 2": {true, false},
		"project_id eq web shop": {true, false}, "project_id neq Web shop": {false, true}, "project_id is_null": {false, true},
		"assigned_to_agent_id eq other": {true, false}, "assigned_to_agent_id neq author": {true, true}, "assigned_to_agent_id not_null": {true, false},
		"created_by_agent_id eq author": {true, false}, "created_by_agent_id is_null": {false, true},
	}
	rules := map[string]protocol.Rule{}
	for condition := range holds {
		rules[condition] = d.Operator.NewRule(condition, protocol.TaskCreated, "if "+condition, "require_review")
	}
	author.NewTask("full", labelled("bug"), func(f *protocol.TaskFields) { f.Priority, f.ProjectID, f.AssignedTo = new(2), "Web shop", "other" })
	d.Operator.NewTask("bare")
	for condition, want := range holds {
		var got [2]bool
		for _, run := range runsOf(d, rules[condition]) {
			got[run.TaskNumber-1] = true
		}
		Equal(t, condition, got, want)
	}
}

func TestActionsAndTheirTrail(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		author, hand := d.Worker("author"), d.Worker("hand")
		earlier := author.NewTask("before the rules", labelled("bug"))
		route := d.Operator.NewRule("route", protocol.TaskCreated, "if label has bug", "if priority gte 2",
			"assign hand", "set_priority 1", "add_label triaged", "set_evidence_policy required", "require_review")
		follow := d.Operator.NewRule("follow", protocol.TaskCreated, "if label has bug",
			"add_comment {{event}} {{task.number}} p{{task.priority}} [{{task.labels}}] {{task.due_date}}",
			`{"type":"create_task","content":"Test {{task.content}}","description":"{{task.id}}","labels":["bug"],"priority":1,"review":true}`,
			"delegate hand Reproduce {{task.content}}")
		Equal(t, "the summary", route.Summary,
			"on task.created if label has bug and priority gte 2: assign hand; set_priority 1; add_label triaged; set_evidence_policy required; require_review")
		Equal(t, "the stored agent", route.Actions[0].AgentID, hand.ID)

		task := d.Operator.Get(author.NewTask("{{task.id}}", labelled("bug"), func(f *protocol.TaskFields) { f.DueDate = "2026-07-01" }).ID)
		Equal(t, "the task", []any{task.AssignedTo, task.Priority, task.Labels, task.EvidencePolicy, task.Review, task.Status},
			[]any{hand.ID, 1, []string{"bug", "triaged"}, protocol.Text("required"), true, protocol.Delegated})
		Equal(t, "the comment", []any{task.Comments[0].Content, task.Comments[0].By.Kind}, []any{"task.created 2 p1 [bug, triaged] 2026-07-01", protocol.ByDaemon})
		made, child := d.Operator.Get("3"), hand.Get("4")
		Equal(t, "the new task", []any{made.Content, made.Description, made.Review}, []any{"Test {{task.id}}", protocol.Text(task.ID), true})
		Equal(t, "the child", []any{child.Content, child.ParentTaskID, child.AssignedTo}, []any{"Reproduce {{task.id}}", task.ID, hand.ID})
		Equal(t, "the earlier task", d.Operator.Get(earlier.ID).Task, earlier)

		created := d.Operator.AwaitEvent(protocol.TaskCreated, OnTask(task.ID)).Seq
		runs := runsOf(d, follow)
		Equal(t, "runs, though the rule made a bug", len(runs), 1)
		Equal(t, "the run", []any{runs[0].Status, runs[0].TaskID, runs[0].EventSeq, runs[0].Depth, runs[0].Actions[1].Detail},
			[]any{protocol.RunSucceeded, task.ID, created, 1, "made task 3"})
		origin := Call(hand, protocol.TasksOrigin, protocol.ByID{ID: child.ID})
		Equal(t, "the child's origin", []any{origin.RuleName, origin.Event, origin.EventTaskNumber, *origin.Cause},
			[]any{protocol.Text("follow"), protocol.Text("task.created"), task.Number, protocol.Cause{Rule: follow.ID, Event: created, Origin: created, Depth: 1}})

		Call(d.Operator, protocol.RulesUpdate, protocol.RuleEdit{ID: "route", Active: new(false)})
		Call(d.Operator, protocol.RulesDelete, protocol.ByID{ID: "follow"})
		ignored := author.NewTask("after the rules", labelled("bug"))
		Equal(t, "a task after the rules", d.Operator.Get(ignored.ID).Task, ignored)
		Equal(t, "the origin after its rule", Call(hand, protocol.TasksOrigin, protocol.ByID{ID: child.ID}).Cause.Rule, follow.ID)
	})
}

func TestARuleRoutesBeforeAnyAgentCanClaim(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		eager, right := d.Worker("eager"), d.Worker("right")
		d.Operator.NewRule("route", protocol.TaskCreated, "if label has bug", "assign right")
		got := make(chan string)
		for _, agent := range []*Caller{eager, right} {
			go func() {
				claim, err := protocol.TasksClaim.Call(t.Context(), agent, protocol.ClaimNext{Wait: protocol.MaxWaitSeconds})
				if claim.Task == nil {
					got <- fmt.Sprint(agent.Name, " got nothing: ", err)
					return
				}
				got <- agent.Name + " " + claim.Task.Content
			}()
		}
		d.Operator.NewTask("bug", labelled("bug"))
		Equal(t, "the first claim", <-got, "right bug")
		d.Operator.NewTask("chore")
		Equal(t, "the second", <-got, "eager chore")
	})
}

func TestRulesReactToTrouble(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	for _, event := range []protocol.EventType{protocol.TaskLeaseExpired, protocol.TaskRejected, protocol.EvidenceContradicted} {
		d.Operator.NewRule(string(event), event, "add_label "+string(event), "require_review")
	}
	d.Operator.NewRule("gone", protocol.TaskDeleted, "create_task Replace {{task.content}}")
	task := agent.Claim(agent.NewTask("cursed"))
	d.Advance(5 * time.Minute)
	Equal(t, "after an expiry", Call(agent, protocol.TasksComplete, protocol.Completion{Fence: new(agent.Claim(task)).Fence()}).Status, protocol.InReview)
	Call(d.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Reject, Note: "prove it"})

	Call(d.Operator, protocol.EvidenceSetHosts, protocol.EvidenceHosts{Hosts: []string{d.Config.Listen}})
	absent := protocol.Evidence{Kind: protocol.EvidenceArtifact, Ref: d.URL + "/no-such-artifact"}
	Call(agent, protocol.TasksComplete, protocol.Completion{Fence: new(agent.Claim(task)).Fence(), Evidence: []protocol.Evidence{absent}})
	d.Operator.AwaitEvent(protocol.EvidenceContradicted)
	Equal(t, "labels", agent.Get(task.ID).Labels, []string{"task.lease_expired", "task.review_rejected", "evidence.contradicted"})

	Call(d.Operator, protocol.TasksDelete, protocol.Fence{ID: task.ID})
	Equal(t, "after a deletion", agent.Get("2").Content, "Replace cursed")
}

func TestWhatAPersonSetUpNoKeyChanges(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		admin := d.Agent("admin", protocol.Admin)
		project := Call(admin, protocol.ProjectsCreate, protocol.NewProject{Name: "Shop"})
		rule, source := d.Operator.NewRule("careful", protocol.TaskCreated, "if project_id eq Shop", "require_review"), d.Operator.NewSource("ci")
		stopped := admin.NewRule("the key's own", protocol.TaskClaimed, "add_comment hello")
		Call(d.Operator, protocol.RulesUpdate, protocol.RuleEdit{ID: stopped.ID, Active: new(false)})
		const why = "only a person"
		for _, id := range []protocol.ID{rule.ID, stopped.ID} {
			Refused(admin, protocol.RulesUpdate, protocol.RuleEdit{ID: id, Active: new(true)}, protocol.Forbidden, why)
			Refused(admin, protocol.RulesDelete, protocol.ByID{ID: id}, protocol.Forbidden, why)
		}
		Refused(admin, protocol.SourcesUpdate, protocol.SourceEdit{ID: source.ID, RotateSecret: true}, protocol.Forbidden, why)
		Refused(admin, protocol.SourcesDelete, protocol.ByID{ID: source.ID}, protocol.Forbidden, why)
		Refused(admin, protocol.ProjectsDelete, protocol.ByID{ID: project.ID}, protocol.Forbidden, why)

		demote := admin.NewRule("demote", protocol.TaskCreated, "set_priority 4", "add_label seen")
		persons, keys := d.Operator.Get(d.Operator.NewTask("a person's").ID), admin.Get(admin.NewTask("a key's").ID)
		Equal(t, "priorities", []int{persons.Priority, keys.Priority}, []int{3, 4})
		Equal(t, "the run on the person's task", statuses(runsOf(d, demote)[1]), []protocol.RunStatus{protocol.RunFailed, protocol.RunSucceeded})
	})
}

func TestAReplayChangesNothing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	bug := agent.Claim(agent.NewTask("a bug", labelled("bug")))
	comment := protocol.NewComment{Fence: protocol.Fence{ID: bug.ID}, Content: "hello"}
	Call(agent, protocol.CommentsCreate, comment)
	Call(agent, protocol.TasksRelease, protocol.Release{Fence: bug.Fence()})
	Call(agent, protocol.CommentsCreate, comment)
	agent.NewTask("a chore")
	d.Ingest(d.Operator.NewSource("ci", func(s *protocol.NewSource) { s.Template.Labels = []string{"bug"} }), `{"title":"outside"}`)
	before := Call(d.Operator, protocol.EventsList, protocol.EventFilter{})

	lines := []string{"if label has bug", "assign agent", "create_task Test {{task.content}}"}
	replay := Call(d.Operator, protocol.RulesTest, protocol.RuleTest{RuleLogic: agent.Draft(protocol.TaskCreated, lines...)})
	Equal(t, "replayed, passed over and run", []int{replay.Replayed, replay.PassedOver, len(replay.Runs)}, []int{3, 1, 1})
	Equal(t, "what it would have done", replay.Runs[0].Actions, []protocol.ActionResult{
		{Type: protocol.DoAssign, Status: protocol.RunSucceeded, Detail: "assigned to agent"},
		{Type: protocol.DoCreateTask, Status: protocol.RunSucceeded, Detail: "Test a bug"},
	})
	replay = Call(d.Operator, protocol.RulesTest, protocol.RuleTest{RuleLogic: agent.Draft(protocol.TaskCommented, lines...)})
	Equal(t, "after the claim and during it", []protocol.RunStatus{replay.Runs[0].Status, replay.Runs[1].Status},
		[]protocol.RunStatus{protocol.RunSucceeded, protocol.RunSkippedClaimed})
	Equal(t, "the history", Call(d.Operator, protocol.EventsList, protocol.EventFilter{}), before)

	stored := d.Operator.NewRule("stored", protocol.TaskCommented, lines...)
	Equal(t, "a stored rule", len(Call(d.Operator, protocol.RulesTest, protocol.RuleTest{ID: "stored", Limit: 1}).Runs), 1)
	Equal(t, "its runs", runsOf(d, stored), nil)
}

func TestTheVocabulariesAreClosed(t *testing.T) {
	t.Parallel()
	d := Start(t)
	const label = `{"type":"add_label","label":"a"}`
	rule := func(event, condition, actions string) string {
		return fmt.Sprintf(`{"name":"r","event":%q,"conditions":[%s],"actions":[%s]}`, event, condition, actions)
	}
	when := func(condition string) string { return rule("task.created", condition, label) }
	do := func(actions string) string { return rule("task.created", "", actions) }
	for body, cause := range map[string]string{
		rule("rule.ran", "", label):                                "event must be",
		when(`{"field":"content","op":"eq","value":"x"}`):          "field must be",
		when(`{"field":"label","op":"eq","value":"x"}`):            "op must be",
		when(`{"field":"label","op":"has"}`):                       "needs a value",
		when(`{"field":"priority","op":"eq","value":1.5}`):         "whole number",
		when(`{"field":"project_id","op":"is_null","value":"x"}`):  "takes no value",
		when(`{"field":"project_id","op":"eq","value":"nowhere"}`): "no project",
		when(`{"field":"source","op":"eq","value":"api"}`):         "ingress",
		do(``):                       "actions is required",
		do(`{"type":"run_command"}`): "actions.0: type must be",
		do(`{"type":"assign","agent_id":"boss"}`):                     "no agent",
		do(`{"type":"set_priority"}`):                                 "priority is required",
		do(`{"type":"delegate","content":"x"}`):                       "agent_id",
		do(`{"type":"set_evidence_policy","policy":"none"}`):          "policy must be",
		do(`{"type":"add_comment","content":"{{task.description}}"}`): "placeholder",
		do(fmt.Sprintf("%s,%[1]s,%[1]s,%[1]s,%[1]s,%[1]s", label)):    "at most 5",
	} {
		status, reply := d.HTTP(http.MethodPost, "/v1/automations", body, "X-Agent-Key", d.Operator.Key)
		Equal(t, body, status, http.StatusBadRequest)
		Contains(t, reply, cause)
	}
	stored := d.Operator.NewRule("stored", protocol.TaskCreated, "add_label a")
	Refused(d.Operator, protocol.RulesUpdate, protocol.RuleEdit{ID: stored.ID, Actions: protocol.Set([]protocol.Action{})}, protocol.Invalid)
	Equal(t, "the rule after a refusal", current(d, stored), stored)
}

func TestAKeysRulesCannotCrowdOutAPersons(t *testing.T) {
	t.Parallel()
	d := Start(t)
	admin := d.Agent("admin", protocol.Admin)
	var last protocol.Rule
	for i := range protocol.MaxCascadeActions / protocol.MaxActions {
		last = admin.NewRule(fmt.Sprint("filler ", i), protocol.TaskCreated, slices.Repeat([]string{"add_label seen"}, protocol.MaxActions)...)
	}
	d.Operator.NewRule("careful", protocol.TaskCreated, "require_review")
	Equal(t, "review", admin.Get(admin.NewTask("deploy").ID).Review, true)
	Equal(t, "the key's last actions", statuses(runsOf(d, last)[0])[3:], []protocol.RunStatus{protocol.RunSucceeded, protocol.RunSkippedLimit})
}

func TestAKeysRuleEndsWithItsAuthority(t *testing.T) {
	t.Parallel()
	d := Start(t)
	admin := d.Agent("admin", protocol.Admin)
	d.Worker("other")
	rule := admin.NewRule("left behind", protocol.TaskCreated, "add_label seen")
	labels := func() []string { return d.Operator.Get(d.Operator.NewTask("deploy").ID).Labels }
	Equal(t, "while it is an admin", labels(), []string{"seen"})

	Call(d.Operator, protocol.AgentsDelete, protocol.ByID{ID: admin.ID})
	Equal(t, "labels once it is removed", len(labels()), 0)
	Contains(t, runsOf(d, rule)[0].Actions[0].Detail, "no longer an admin")

	Call(d.Operator, protocol.RulesUpdate, protocol.RuleEdit{ID: rule.ID, Active: new(true)})
	Equal(t, "once a person keeps it", labels(), []string{"seen"})
}
