package main

import (
	"fmt"
	"time"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

func init() { suites = append(suites, suite{"report", measureReport}) }

func measureReport(r *run) {
	perDay := max(r.large(200), 10)
	after := func(days int) *deltad {
		home := r.newHome()
		d := r.serve(home)
		d.key("night", protocol.Worker)
		d.stop()
		count := days * perDay
		r.seed(home, count, func(tx *store.Tx, i int) error {
			return seedRun(tx, i, time.Duration(count-i)*(24*time.Hour/time.Duration(perDay)))
		})
		return r.serve(home)
	}
	reportOn := func(d *deltad, query protocol.ReportQuery, fewest, most int) func() {
		return func() {
			report := must(protocol.ReportGet.Call(r.ctx, d.operator, query))
			if report.LandedCount < fewest || report.LandedCount > most {
				check(fmt.Errorf("the report is not on the period that was meant: %s", report.Summary()))
			}
		}
	}
	day, year := after(1), after(365)
	times := medianTimes(30, reportOn(day, protocol.ReportQuery{}, 1, perDay), reportOn(year, protocol.ReportQuery{}, 1, perDay))
	r.atMost(fmt.Sprintf("a night's report after a year of %d runs a day, against after a day", perDay), ms(times[1])/ms(times[0]), 2, "×",
		fmt.Sprintf("%.1f ms against %.1f ms", ms(times[1]), ms(times[0])))
	runs := 365 * perDay
	times = medianTimes(r.rounds, reportOn(year, protocol.ReportQuery{Since: aYearAgo()}, runs/2, runs))
	r.atMost(fmt.Sprintf("a report on the whole year, %d runs", runs), ms(times[0]), yearWithinMs, " ms", "")
}

// seedRun stores a task with one run of some time ago. A fifth failed, and the rest landed.
func seedRun(tx *store.Tx, i int, ago time.Duration) error {
	now := tx.Now
	defer func() { tx.Now = now }()
	tx.Now = now.Add(-ago)

	agent := tx.FindActor("night")
	t, err := work.Create(tx, agent, protocol.TaskFields{Content: fmt.Sprint("Night work ", i)}, work.Origin{})
	if err != nil {
		return err
	}
	run := &store.Run{Task: t.Number, Number: 1, Agent: agent.Number, Outcome: protocol.OutcomeFailed, StartedAt: tx.Now, EndedAt: tx.Now}
	if _, err := tx.Spend(t, run, store.Usage{InputTokens: 90_000, OutputTokens: 4000, Microdollars: 400_000}); err != nil {
		return err
	}
	if i%5 == 0 {
		return tx.SaveRun(run)
	}
	run.Outcome = protocol.OutcomeInReview
	if err := tx.SaveRun(run); err != nil {
		return err
	}
	t.Landing = protocol.Landed
	if err := work.Complete(tx, agent, t, protocol.Completion{}); err != nil {
		return err
	}
	return tx.SaveLanding(&store.Landing{Task: t.Number, Run: 1, Status: protocol.Landed, Commit: fmt.Sprintf("%040x", i), AcceptedBy: agent.Number})
}
