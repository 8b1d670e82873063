package plan_test

import (
	"fmt"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

const coupons = "# Coupons\nFor the sale.\n## Table\nAdd it.\n## Checkout\nAfter: Table\nPriority: 2\n"

func propose(c *Caller, markdown string) protocol.Plan {
	c.T.Helper()
	return read(c, Call(c, protocol.PlansCreate, protocol.NewPlan{Markdown: markdown}).ID)
}

func read(c *Caller, id protocol.ID) protocol.Plan {
	c.T.Helper()
	return Call(c, protocol.PlansGet, protocol.ByID{ID: id})
}

func approve(d *Daemon, plan protocol.Plan) {
	d.T.Helper()
	Call(d.Operator, protocol.PlansApprove, protocol.Approval{ID: plan.ID, Version: plan.Version})
}

// next returns the number of the task that a worker gets, or 0.
func next(c *Caller) int64 {
	c.T.Helper()
	claim := Call(c, protocol.TasksClaim, protocol.ClaimNext{})
	if claim.Task == nil {
		return 0
	}
	return claim.Task.Number
}

func fence(t protocol.PlanTask) protocol.Fence { return protocol.Fence{ID: t.ID} }

func complete(c *Caller, t protocol.PlanTask) {
	c.T.Helper()
	Call(c, protocol.TasksComplete, protocol.Completion{Fence: fence(t)})
}

func total(d *Daemon) int {
	d.T.Helper()
	return Call(d.Operator, protocol.FiguresStats, protocol.None{}).Total
}

// chain is a plan in which each part comes after the one before.
func chain(parts int) string {
	var text strings.Builder
	text.WriteString("# Chain\n## Part one\n")
	for i := 1; i < parts; i++ {
		fmt.Fprintf(&text, "## Link %d\nAfter: %d\n", i, i)
	}
	return text.String()
}

func TestAPlanGoesFromDraftToDone(t *testing.T) {
	d := Start(t)
	worker := d.Worker("worker")
	plan := propose(d.Operator, coupons)
	table, checkout := plan.Parts[0], plan.Parts[1]
	Equal(t, "what checkout comes after", checkout.After, []int64{table.Number})
	Equal(t, "the claim of a draft", next(worker), 0)
	Refused(worker, protocol.TasksClaimByID, protocol.ClaimByID{ID: table.ID}, protocol.NotReady, "draft")
	inbox := Call(d.Operator, protocol.InboxList, protocol.None{})
	Equal(t, "the inbox", fmt.Sprint(len(inbox), inbox[0].Kind, inbox[0].Waiting), fmt.Sprint(1, protocol.InboxDraft, 2))
	Refused(d.Operator, protocol.PlansApprove, protocol.Approval{ID: table.ID}, protocol.Conflict, "as a whole")

	approve(d, plan)
	Equal(t, "the inbox", len(Call(d.Operator, protocol.InboxList, protocol.None{})), 0)
	Equal(t, "the first claim", next(worker), table.Number)
	Equal(t, "a claim meanwhile", next(worker), 0)
	complete(worker, table)
	Equal(t, "the second claim", next(worker), checkout.Number)
	later := d.Operator.NewTask("Announce it", func(f *protocol.TaskFields) { f.DependsOn = []protocol.ID{plan.ID} })
	complete(worker, checkout)
	Equal(t, "the plan", d.Operator.Get(plan.ID).Status, protocol.Completed)
	Equal(t, "what waited for it", d.Operator.Get(later.ID).Stage, protocol.StageReady)
	Refused(d.Operator, protocol.TasksUncomplete, fence(plan.PlanTask), protocol.Conflict, "follows its parts")

	Call(d.Operator, protocol.TasksUncomplete, fence(checkout))
	Equal(t, "the plan, with a part back", d.Operator.Get(plan.ID).Status, protocol.Delegated)
	Equal(t, "what waits for it", d.Operator.Get(later.ID).Stage, protocol.StageBlocked)
	Call(d.Operator, protocol.TasksDelete, fence(checkout))
	Equal(t, "the plan, without that part", d.Operator.Get(plan.ID).Status, protocol.Completed)
}

func TestAPlanIsAllOrNothing(t *testing.T) {
	for _, parts := range []int{3, 150} {
		d := Start(t)
		worker := d.Worker("worker")
		earlier := d.Operator.NewTask("Earlier")
		Refused(d.Operator, protocol.PlansCreate, protocol.NewPlan{Markdown: chain(parts) + "After: #2"}, protocol.Invalid, fmt.Sprintf("line %d:", 2*parts+1))
		Equal(t, "the tasks after a refusal", total(d), 1)

		body := fmt.Sprintf(`{"approve":true,"markdown":%q}`, strings.Replace(chain(parts), "one\n", "one\nAfter: #1\n", 1))
		for range 2 {
			status, reply := d.HTTP("POST", "/v1/plans", body, "X-Agent-Key", d.Operator.Key, "Idempotency-Key", "once", "Content-Type", "application/json")
			Equal(t, reply, status, 201)
		}
		Equal(t, "the tasks after a repeat", total(d), 2+parts)
		plan := read(d.Operator, "2")
		for _, part := range plan.Parts {
			Equal(t, part.Content, part.Stage, protocol.StageBlocked)
		}
		Call(d.Operator, protocol.TasksComplete, protocol.Completion{Fence: protocol.Fence{ID: earlier.ID}})
		Equal(t, "the first claim", next(worker), plan.Parts[0].Number)
		found := Call(d.Operator, protocol.TasksList, protocol.TaskFilter{Search: "Part one"})
		Equal(t, "the search", len(found.Items), 1)
	}
}

func TestDeletingADraftDropsItsParts(t *testing.T) {
	d := Start(t)
	plan := propose(d.Operator, chain(80))
	Call(d.Operator, protocol.TasksDelete, fence(plan.PlanTask))
	Equal(t, "the tasks", total(d), 0)
}

func TestNoWorkIsLost_ADroppedPartKeepsThePlansOrder(t *testing.T) {
	d := Start(t)
	plan := propose(d.Operator, chain(5))
	Call(d.Operator, protocol.TasksDelete, fence(plan.Parts[1]))
	approve(d, read(d.Operator, plan.ID))
	Call(d.Operator, protocol.TasksDelete, fence(plan.Parts[3]))
	Call(d.Operator, protocol.TasksDelete, fence(plan.Parts[2]))

	worker := d.Worker("worker")
	Equal(t, "the first claim", next(worker), plan.Parts[0].Number)
	Equal(t, "a claim while the first part is unfinished", next(worker), 0)
	Call(worker, protocol.TasksComplete, protocol.Completion{Fence: fence(plan.Parts[0])})
	Equal(t, "the claim after it", next(worker), plan.Parts[4].Number)
}

func TestHumanMeansHuman_NoKeyChangesOrApprovesADraft(t *testing.T) {
	d := Start(t)
	admin := d.Agent("admin", protocol.Admin)
	Refused(admin, protocol.PlansCreate, protocol.NewPlan{Markdown: coupons, Approve: true}, protocol.Forbidden)
	plan := propose(admin, coupons)
	Refused(admin, protocol.PlansApprove, protocol.Approval{ID: plan.ID}, protocol.Forbidden)
	for _, f := range []protocol.Fence{fence(plan.PlanTask), fence(plan.Parts[1])} {
		Refused(admin, protocol.TasksUpdate, protocol.TaskEdit{Fence: f, Description: protocol.Set("Drop the orders")}, protocol.NotReady, "draft")
		Refused(admin, protocol.TasksDelegate, protocol.Delegation{Fence: f, TaskFields: protocol.TaskFields{Content: "More"}}, protocol.NotReady, "draft")
		Refused(admin, protocol.CommentsCreate, protocol.NewComment{Fence: f, Content: "Drop the orders"}, protocol.NotReady, "draft")
		Refused(admin, protocol.TasksComplete, protocol.Completion{Fence: f}, protocol.NotReady, "draft")
		Refused(admin, protocol.TasksDelete, f, protocol.NotReady, "draft")
	}
	approve(d, plan)
	f := fence(plan.Parts[1])
	Refused(admin, protocol.TasksUpdate, protocol.TaskEdit{Fence: f, Description: protocol.Set("Drop the orders")}, protocol.Forbidden, "approved")
	Refused(admin, protocol.TasksUpdate, protocol.TaskEdit{Fence: f, DependsOn: protocol.Set([]protocol.ID{})}, protocol.Forbidden)
	Refused(admin, protocol.TasksDelete, f, protocol.Forbidden, "approved")
}

func TestAnApprovalIsOfWhatWasRead(t *testing.T) {
	d := Start(t)
	plan := propose(d.Worker("planner"), coupons)
	for name, change := range map[string]func(){
		"an edit": func() {
			Call(d.Operator, protocol.TasksUpdate, protocol.TaskEdit{Fence: fence(plan.Parts[0]), Content: protocol.Set("Tables")})
		},
		"a new part": func() {
			Call(d.Operator, protocol.TasksDelegate, protocol.Delegation{Fence: fence(plan.Parts[0]), TaskFields: protocol.TaskFields{Content: "Index"}})
		},
		"a dropped part": func() { Call(d.Operator, protocol.TasksDelete, fence(plan.Parts[1])) },
	} {
		t.Log(name)
		seen := read(d.Operator, plan.ID).Version
		change()
		Refused(d.Operator, protocol.PlansApprove, protocol.Approval{ID: plan.ID, Version: seen}, protocol.StaleVersion)
	}
	worker := d.Worker("worker")
	Equal(t, "the claim of a draft's child", next(worker), 0)
	plan = read(d.Operator, plan.ID)
	approve(d, plan)
	Equal(t, "the claim", next(worker), plan.Parts[1].Number)
	Equal(t, "its parent", d.Operator.Get(plan.Parts[0].ID).Stage, protocol.StageDelegated)
}

func TestRulesSeeADraftOnlyOnceItIsApproved(t *testing.T) {
	d := Start(t)
	planner := d.Worker("planner")
	d.Operator.NewRule("copy", protocol.TaskUpdated, "create_task Do {{task.content}}", "if label has idea")
	d.Operator.NewRule("review", protocol.TaskCreated, "require_review", "if label has idea")
	in := protocol.NewTask{TaskFields: protocol.TaskFields{Content: "Drop the orders", Labels: []string{"idea"}}, Draft: true}
	draft := Call(planner, protocol.TasksCreate, in)
	Call(d.Operator, protocol.TasksUpdate, protocol.TaskEdit{Fence: protocol.Fence{ID: draft.ID}, Description: protocol.Set("Really?")})
	Equal(t, "the tasks", total(d), 1)
	Equal(t, "the review of the draft", d.Operator.Get(draft.ID).Review, false)
	Call(d.Operator, protocol.PlansApprove, protocol.Approval{ID: draft.ID})
	Equal(t, "its review once approved", d.Operator.Get(draft.ID).Review, true)
}
