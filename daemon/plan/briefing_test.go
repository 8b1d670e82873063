package plan_test

import (
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestAHolderIsBriefedOnThePlanAndMayReadIt(t *testing.T) {
	d := Start(t)
	first, second := d.Worker("first"), d.Worker("second")
	plan := propose(d.Operator, coupons)
	Call(d.Operator, protocol.CommentsCreate, protocol.NewComment{Fence: fence(plan.PlanTask), Content: "Euros only."})
	approve(d, plan)
	next(first)
	Refused(second, protocol.TasksGet, protocol.ByID{ID: plan.ID}, protocol.NotFound)
	Call(first, protocol.TasksComplete, protocol.Completion{Fence: fence(plan.Parts[0]),
		Evidence: []protocol.Evidence{{Kind: protocol.EvidenceOutput, Ref: "ok", Summary: "It is called vouchers."}}})
	next(second)
	Contains(t, Call(second, protocol.TasksBriefing, protocol.BriefingRequest{ID: plan.Parts[1].ID}).Text,
		protocol.ByPerson(d.Operator.Name, "For the sale."), protocol.ByPerson(d.Operator.Name, "Euros only."),
		`Evidence from agent "first": command_output ok: It is called vouchers.`)
	Equal(t, "the plan's description", second.Get(plan.ID).Description, "For the sale.")
	Refused(second, protocol.TasksGet, protocol.ByID{ID: plan.Parts[0].ID}, protocol.NotFound)

	// Depending on a task is no way to read it.
	nosy := d.Worker("nosy")
	own := nosy.Claim(nosy.NewTask("Mine", func(f *protocol.TaskFields) { f.DependsOn = []protocol.ID{plan.Parts[0].ID} }))
	Lacks(t, Call(nosy, protocol.TasksBriefing, protocol.BriefingRequest{ID: own.ID}).Text, "vouchers")
}

func TestAnAgentsPlanIsNotBriefedAsAPersons(t *testing.T) {
	d := Start(t)
	worker := d.Worker("worker")
	plan := propose(d.Worker("planner"), coupons)
	approve(d, plan)
	next(worker)
	Contains(t, Call(worker, protocol.TasksBriefing, protocol.BriefingRequest{ID: plan.Parts[0].ID}).Text,
		`(made by agent "planner", approved by operator "`+d.Operator.Name+`"): For the sale.`)
}

func TestTheLongestDescriptionsAreBriefedWhole(t *testing.T) {
	d := Start(t)
	worker := d.Worker("worker")
	whole, part := strings.Repeat("全", protocol.MaxDescription), strings.Repeat("部", protocol.MaxDescription)
	plan := propose(d.Operator, "# T\n"+whole+"\n## A\n"+part)
	approve(d, plan)
	next(worker)
	text := Call(worker, protocol.TasksBriefing, protocol.BriefingRequest{ID: plan.Parts[0].ID, WholeDescriptions: true}).Text
	Equal(t, "both are whole", strings.Contains(text, whole) && strings.Contains(text, part), true)
	text = Call(worker, protocol.TasksBriefing, protocol.BriefingRequest{ID: plan.Parts[0].ID}).Text
	Equal(t, "an ordinary briefing keeps its size", len(text) <= protocol.DefaultBriefingBytes, true)
}

func TestTaintSticks_ThroughAPlanAndItsApproval(t *testing.T) {
	d := Start(t)
	planner, worker := d.Worker("planner"), d.Worker("worker")
	planner.Claim(d.IngressTask("Plan this"))
	plan := propose(planner, chain(100))
	approve(d, plan)
	for _, part := range read(d.Operator, plan.ID).Parts {
		Equal(t, part.Content, part.Untrusted() && part.Labels[0] == protocol.IngressLabel, true)
	}
	next(worker)
	Contains(t, Call(worker, protocol.TasksBriefing, protocol.BriefingRequest{ID: plan.Parts[0].ID}).Text, protocol.Fenced("Chain"))
}
