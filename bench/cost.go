package main

import (
	"fmt"
	"time"

	"delta/protocol"
	"delta/protocol/client"
	"delta/store"
)

func init() { suites = append(suites, suite{"cost", measureCost}) }

// homeWithRuns returns a home folder in which each of some days, up to now, had that many runs.
func (r *run) homeWithRuns(days, perDay int) client.Home {
	const tasks = 1000
	home := r.homeWithTasks(tasks)
	now := protocol.At(time.Now())
	r.seed(home, days*perDay, func(tx *store.Tx, i int) error {
		t, err := tx.Task(int64(1 + i%tasks))
		if err != nil {
			return err
		}
		present := tx.Now
		defer func() { tx.Now = present }()
		tx.Now = now.Add(-time.Duration(days*perDay-i) * (24 * time.Hour / time.Duration(perDay)))
		made := &store.Run{
			Task: t.Number, Number: 1 + i/tasks, Agent: t.CreatedBy, Outcome: protocol.OutcomeCompleted,
			Usage: store.UsageOf(protocol.RunUsage{}), StartedAt: tx.Now, EndedAt: tx.Now,
		}
		if _, err := tx.Spend(t, made, store.Usage{InputTokens: 900_000, OutputTokens: 20_000, Microdollars: 1_500_000}); err != nil {
			return err
		}
		return tx.SaveRun(made)
	})
	return home
}

func measureCost(r *run) {
	perDay := r.large(300)
	year, month := r.serve(r.homeWithRuns(365, perDay)), r.serve(r.homeWithRuns(protocol.DefaultCostDays, perDay))
	compare := func(work string, call func(*client.Client)) {
		times := medianTimes(10*r.rounds, func() { call(year.operator) }, func() { call(month.operator) })
		r.compareTimes("a year of runs against a month: "+work, times[0], times[1], 1.5)
	}
	for _, by := range []protocol.CostGroup{protocol.PerDay, protocol.PerAgent} {
		compare("30 days' cost by "+string(by), func(c *client.Client) { must(protocol.CostsList.Call(r.ctx, c, protocol.CostQuery{By: by})) })
	}
	compare("list the live runs", func(c *client.Client) { must(protocol.RunsLive.Call(r.ctx, c, protocol.None{})) })
	for _, by := range []protocol.CostGroup{protocol.PerDay, protocol.PerAgent, protocol.PerTask} {
		query := protocol.CostQuery{By: by, Since: aYearAgo()}
		times := medianTimes(r.rounds, func() { must(protocol.CostsList.Call(r.ctx, year.operator, query)) })
		r.atMost(fmt.Sprintf("the whole year's cost by %s, %d runs", by, 365*perDay), ms(times[0]), yearWithinMs, " ms", "")
	}
}

// yearWithinMs is the target for a question about a whole year, which has to read all of it.
const yearWithinMs = 500

func aYearAgo() protocol.Time { return protocol.At(time.Now().AddDate(-1, 0, 0)) }
