package report_test

import (
	"testing"
	"time"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/store"
)

func TestTheReportCoversItsPeriod(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Worker("agent")
		shop := Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "shop"})
		start := func(task protocol.Task) protocol.RunRef {
			run := Call(agent, protocol.RunsStart, protocol.NewRun{Fence: new(agent.Claim(task)).Fence(), Harness: "claude"})
			return protocol.RunRef{ID: task.ID, Run: run.Number}
		}
		end := func(task protocol.Task, outcome protocol.Outcome, detail string) {
			progress := protocol.RunProgress{RunRef: start(task), RunUsage: protocol.RunUsage{CostUSD: new(0.5)}}
			Call(agent, protocol.RunsFinish, protocol.RunEnding{RunProgress: progress, Outcome: outcome, Detail: detail})
		}
		end(d.Operator.NewTask("old failure"), protocol.OutcomeFailed, "old")
		end(d.Operator.NewTask("old success"), protocol.OutcomeCompleted, "")
		start(d.Operator.NewTask("abandoned"))
		d.Advance(13 * time.Hour)
		d.Operator = d.SignIn("boss", Passphrase)

		flaky := d.Operator.NewTask("flaky", func(f *protocol.TaskFields) { f.ProjectID = shop.ID })
		end(flaky, protocol.OutcomeFailed, "exit 1")
		d.Advance(time.Hour)
		end(flaky, protocol.OutcomeParked, "exit 2")
		end(d.Operator.NewTask("done"), protocol.OutcomeCompleted, "")
		end(d.Operator.NewTask("to read"), protocol.OutcomeInReview, "")
		start(d.Operator.NewTask("under way"))

		report := Call(d.Operator, protocol.ReportGet, protocol.ReportQuery{Hours: 1.5})
		Equal(t, "the summary", report.Summary(), "0 landed, 1 finished with nothing to land, 2 waiting for you, 2 failed")
		Equal(t, "the cost", *report.Cost.CostUSD, 2.0)
		Equal(t, "the failure", []string{report.Failed[0].Reason, report.Failed[0].Standing()}, []string{"exit 2", "parked (2 failures), now parked"})
		Equal(t, "the vanished runner", []string{report.Failed[1].Title, report.Failed[1].Outcome}, []string{"abandoned", "lost"})

		report = Call(d.Operator, protocol.ReportGet, protocol.ReportQuery{Hours: 48, Projects: []protocol.ID{"shop"}})
		Equal(t, "one project", []any{report.Summary(), *report.Cost.CostUSD}, []any{"0 landed, 1 waiting for you, 1 failed", 1.0})
		Refused(d.Operator, protocol.ReportGet, protocol.ReportQuery{Since: d.Now().Add(time.Hour)}, protocol.Invalid)
	})
}

func TestTheReportSaysWhatLandedAndWhatCameBack(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	landings := []store.Landing{{Status: protocol.Landed, Commit: "abc123"}, {Status: protocol.LandingReturned, Reason: "it conflicts"}}
	for i := range landings {
		task := agent.Claim(d.Operator.NewTask("change"))
		landings[i].Task = task.Number
		landings[i].Run = Call(agent, protocol.RunsStart, protocol.NewRun{Fence: task.Fence(), Harness: "claude"}).Number
	}
	d.Stop()
	Must(t, daemon.Offline(t.Context(), d.Config, func(db *store.DB) error {
		return db.Write(t.Context(), func(tx *store.Tx) error {
			for _, l := range landings {
				l.AcceptedBy = tx.FindActor("boss").Number
				if err := tx.SaveLanding(&l); err != nil {
					return err
				}
			}
			return nil
		})
	}))
	d.Resume()

	report := Call(d.Operator, protocol.ReportGet, protocol.ReportQuery{})
	Equal(t, "the summary", report.Summary(), "1 landed, 0 waiting for you, 1 failed")
	landed := report.Landed[0]
	Equal(t, "what landed", []string{landed.Commit, landed.By.Name, landed.AcceptedBy}, []string{"abc123", "agent", "boss"})
	Equal(t, "what came back", []string{report.Failed[0].Outcome, report.Failed[0].Reason}, []string{"returned", "it conflicts"})
}
