package runs_test

import (
	"fmt"
	"testing"
	"time"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

// spend reports a run's totals. A cost of zero stands for none.
func spend(agent *Caller, run running, tokens int64, dollars float64) protocol.Run {
	usage := protocol.RunUsage{InputTokens: &tokens, OutputTokens: new(int64)}
	if dollars > 0 {
		usage.CostUSD = &dollars
	}
	return Call(agent, protocol.RunsUpdate, protocol.RunProgress{RunRef: run.ref, RunUsage: usage})
}

func childOf(d *Daemon, parent protocol.Task, content string) protocol.Task {
	return Call(d.Operator, protocol.TasksDelegate, protocol.Delegation{Fence: protocol.Fence{ID: parent.ID}, TaskFields: protocol.TaskFields{Content: content}})
}

func inProject(f *protocol.TaskFields) { f.ProjectID = "shop" }

func limit(t *testing.T, text string) protocol.Limit {
	parsed, err := protocol.ParseLimit(text)
	Must(t, err)
	return parsed
}

func costs(d *Daemon, query protocol.CostQuery) (rows []string) {
	for _, row := range Call(d.Operator, protocol.CostsList, query).Rows {
		rows = append(rows, row.Name+": "+row.Words())
	}
	return rows
}

func inKathmandu(config *daemon.Config) { config.Timezone = "Asia/Kathmandu" }

// untilMidnight moves the clock to a minute before the day ends in Kathmandu, and returns that day.
func untilMidnight(d *Daemon) protocol.Day {
	zone, err := time.LoadLocation("Asia/Kathmandu")
	Must(d.T, err)
	day := d.Now().Add(time.Minute).DayIn(zone)
	d.Advance(day.Plus(1).Start().Sub(d.Now()) - time.Minute)
	d.Operator = d.SignIn(OperatorName, Passphrase)
	return day
}

func TestCostAddsUpByEveryGroupAndInventsNoPrice(t *testing.T) {
	t.Parallel()
	d := Start(t, Configure(inKathmandu))
	day := untilMidnight(d)
	Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "shop"})
	claude, codex := d.Worker("claude"), d.Worker("codex")
	plan := d.Operator.NewTask("plan", inProject)
	priced, unpriced := startRun(d, claude, childOf(d, plan, "a")), startRun(d, codex, childOf(d, plan, "b"))
	spend(claude, priced, 1000, 0)
	spend(codex, unpriced, 500, 0)
	spend(codex, startRun(d, codex, d.Operator.NewTask("alone")), 20, 0)
	d.Advance(2 * time.Minute)
	spend(claude, priced, 3000, 1.5)
	spend(claude, priced, 1, 0.01) // no total falls

	const mixed = "$1.50, 3.5k tokens (500 with no price)"
	for by, want := range map[protocol.CostGroup][]string{
		protocol.PerTask:    {"a: $1.50, 3k tokens", "b: 500 tokens", "alone: 20 tokens"},
		protocol.PerPlan:    {"plan: " + mixed, "alone: 20 tokens"},
		protocol.PerProject: {"shop: " + mixed, ": 20 tokens"},
		protocol.PerAgent:   {"claude: $1.50, 3k tokens", "codex: 520 tokens"},
		protocol.PerDay:     {day.Plus(1).Date() + ": $1.50, 2k tokens", day.Date() + ": $0.00, 1.5k tokens (520 with no price)"},
	} {
		Equal(t, string(by), costs(d, protocol.CostQuery{By: by}), want)
	}
	Equal(t, "today", Call(d.Operator, protocol.CostsList, protocol.CostQuery{Since: day.Plus(1).Start()}).Total.Words(), "$1.50, 2k tokens")
	whole := Call(d.Operator, protocol.CostsOfTask, protocol.ByID{ID: plan.ID})
	Equal(t, "the plan", []string{whole.Own.Words(), whole.WithDescendants.Words()}, []string{"", mixed})
}

func inboxTitles(d *Daemon) (titles []string) {
	for _, item := range Call(d.Operator, protocol.InboxList, protocol.None{}) {
		titles = append(titles, fmt.Sprint(item.Kind, " ", item.Title))
	}
	return titles
}

func TestATasksBudgetStopsItsDescendantsUntilAPersonRaisesIt(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Worker("w")
		top := d.Operator.NewTask("top")
		plan := childOf(d, top, "plan")
		a, b := startRun(d, agent, childOf(d, plan, "a")), startRun(d, agent, childOf(d, childOf(d, plan, "part"), "b"))
		cousin := childOf(d, top, "cousin")
		Call(d.Operator, protocol.BudgetsSet, protocol.NewBudget{TaskID: plan.ID, Limit: limit(t, "$2")})

		Equal(t, "left", *spend(agent, a, 10, 1.5).DollarsLeft, 0.5)
		Equal(t, "the spender", spend(agent, b, 10, 0.6).Outcome, protocol.OutcomeOverBudget)
		Equal(t, "the other", Call(agent, protocol.RunsFinish, ending(a.ref, protocol.OutcomeLost)).Outcome, protocol.OutcomeOverBudget)
		Equal(t, "failures", d.Operator.Get(a.task.ID).Failures, 0)
		Equal(t, "inbox", inboxTitles(d), []string{"budget $2.10 of $2 used: plan"})

		Refused(agent, protocol.TasksClaimByID, protocol.ClaimByID{ID: b.task.ID}, protocol.NotReady, "the budget of task 2")
		Equal(t, "the next claim", Call(agent, protocol.TasksClaim, protocol.ClaimNext{}).Task.ID, cousin.ID)
		waiting := claimSoon(t, agent, protocol.ClaimNext{})
		childOf(d, plan, "added later")
		Equal(t, "a claim that is over budget", Call(agent, protocol.TasksClaim, protocol.ClaimNext{}).Task, nil)

		raised := Call(d.Operator, protocol.BudgetsList, protocol.None{})[0].Raised()
		Equal(t, "raised", Call(d.Operator, protocol.BudgetsSet, protocol.NewBudget{TaskID: plan.ID, Limit: raised}).Use(), "$2.10 of $4.20")
		Equal(t, "the claim that waited", (<-waiting).ID, a.task.ID)
		Equal(t, "inbox afterwards", inboxTitles(d), nil)
	})
}

func TestAProjectsBudgetHoldsUntilTheDayEnds(t *testing.T) {
	t.Parallel()
	d := Start(t, Configure(inKathmandu))
	untilMidnight(d)
	Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "shop"})
	agent := d.Worker("w")
	run, elsewhere := startRun(d, agent, d.Operator.NewTask("in", inProject)), startRun(d, agent, d.Operator.NewTask("out"))
	spend(agent, run, 2000, 0)
	Call(d.Operator, protocol.BudgetsSet, protocol.NewBudget{ProjectID: "shop", Limit: limit(t, "2k tokens")})
	Equal(t, "outcomes", fmt.Sprint(outcomeOf(d, run), " ", outcomeOf(d, elsewhere)), "over_budget running")
	Equal(t, "inbox", inboxTitles(d), []string{"budget 2k of 2k tokens used today in the project shop"})
	Equal(t, "a claim today", Call(agent, protocol.TasksClaim, protocol.ClaimNext{}).Task, nil)

	d.Advance(2 * time.Minute)
	Equal(t, "inbox tomorrow", inboxTitles(d), nil)
	next := startRun(d, agent, run.task)
	Equal(t, "within the new day's", spend(agent, next, 1999, 0).Outcome, protocol.OutcomeRunning)
	Equal(t, "at the new day's", spend(agent, next, 2000, 0).Outcome, protocol.OutcomeOverBudget)
	Call(d.Operator, protocol.BudgetsSet, protocol.NewBudget{ProjectID: "shop"})
	agent.Claim(run.task)
}
