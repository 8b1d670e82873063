// Package report tells a person what happened while they were away.
package report

import (
	"cmp"
	"slices"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Reporter makes reports.
type Reporter struct {
	Inbox work.InboxSource
}

// Bind serves reports.
func (rep Reporter) Bind(s *api.Server) {
	api.Read(s, protocol.ReportGet, rep.get)
	api.Write(s, protocol.ReportAttend, attend)
}

func attend(tx *store.Tx, by *store.Actor, _ protocol.None) (protocol.Absence, error) {
	last, err := tx.Attend(by.Number)
	return protocol.Absence{Since: last, Until: tx.Now}, err
}

func (rep Reporter) get(r *store.Reader, _ *store.Actor, in protocol.ReportQuery) (protocol.Report, error) {
	period := store.Period{Since: in.Start(r.Now)}
	if period.Since > r.Now {
		return protocol.Report{}, protocol.Invalid.Errorf("since must not be in the future; the daemon's time is %s", r.Now)
	}
	for _, ref := range in.Projects {
		id, err := work.ProjectID(r.Directory, ref)
		if err != nil {
			return protocol.Report{}, err
		}
		period.Projects = append(period.Projects, id)
	}
	return rep.Report(r, period)
}

// Report covers a period up to now.
func (rep Reporter) Report(r *store.Reader, period store.Period) (protocol.Report, error) {
	d := draft{r: r, period: period, Report: protocol.Report{Since: period.Since, Until: r.Now}}
	for _, add := range []func() error{d.addLanded, d.addFinished, d.addFailures, d.addCost} {
		if err := add(); err != nil {
			return protocol.Report{}, err
		}
	}
	if err := d.addWaiting(rep.Inbox); err != nil {
		return protocol.Report{}, err
	}
	return d.Report, nil
}

// draft is a report in the making.
type draft struct {
	protocol.Report
	r      *store.Reader
	period store.Period
}

func (d *draft) covers(project protocol.ID) bool {
	return len(d.period.Projects) == 0 || slices.Contains(d.period.Projects, project)
}

func (d *draft) row(t *store.Task, by store.ActorNumber, at protocol.Time) protocol.ReportedTask {
	return protocol.ReportedTask{
		TaskID: d.r.TaskID(t.Number), TaskNumber: t.Number, Title: t.Content, Untrusted: t.Untrusted(), By: d.r.Actor(by).Ref(), At: at,
	}
}

func (d *draft) taskAndRun(number int64, runNumber int) (*store.Task, *store.Run, error) {
	t, err := d.r.Task(number)
	if err != nil {
		return nil, nil, err
	}
	run, err := d.r.Run(number, runNumber)
	return t, run, err
}

func (d *draft) addLanded() error {
	landings, count, err := d.r.LandedIn(d.period, protocol.MaxReportRows)
	if err != nil {
		return err
	}
	d.LandedCount = count
	for _, l := range landings {
		t, run, err := d.taskAndRun(l.Task, l.Run)
		if err != nil {
			return err
		}
		row := d.row(t, run.Agent, l.UpdatedAt)
		row.Commit = l.Commit
		row.AcceptedBy = d.r.Actor(l.AcceptedBy).Name
		d.Landed = append(d.Landed, row)
	}
	return nil
}

func (d *draft) addFinished() error {
	numbers, count, err := d.r.FinishedIn(d.period, protocol.MaxReportRows)
	if err != nil {
		return err
	}
	d.FinishedCount = count
	for _, number := range numbers {
		t, err := d.r.Task(number)
		if err != nil {
			return err
		}
		d.Finished = append(d.Finished, d.row(t, t.CompletedBy, t.CompletedAt))
	}
	return nil
}

func newestFirst(a, b store.Failure) int {
	return cmp.Or(cmp.Compare(b.At, a.At), cmp.Compare(b.Task, a.Task), cmp.Compare(b.Run, a.Run))
}

func (d *draft) addFailures() error {
	failures, err := d.r.FailuresIn(d.period)
	if err != nil {
		return err
	}
	slices.SortFunc(failures, newestFirst)
	times := map[int64]int{}
	var latest []store.Failure
	for _, f := range failures {
		if times[f.Task] == 0 {
			latest = append(latest, f)
		}
		times[f.Task]++
	}
	d.FailedCount = len(latest)
	for _, f := range latest[:min(len(latest), protocol.MaxReportRows)] {
		failure, err := d.explain(f)
		if err != nil {
			return err
		}
		failure.Times = times[f.Task]
		d.Failed = append(d.Failed, failure)
	}
	return nil
}

func (d *draft) explain(f store.Failure) (protocol.Failure, error) {
	t, run, err := d.taskAndRun(f.Task, f.Run)
	if err != nil {
		return protocol.Failure{}, err
	}
	failure := protocol.Failure{ReportedTask: d.row(t, run.Agent, f.At), Outcome: string(run.Outcome), Reason: run.Detail, Stage: t.WireStage()}
	switch {
	case f.Landing:
		landing, err := d.r.Landing(f.Task, f.Run)
		if err != nil {
			return protocol.Failure{}, err
		}
		failure.Outcome = string(landing.Status)
		failure.Reason = landing.Reason
	case run.Outcome == protocol.OutcomeRunning:
		failure.Outcome = string(protocol.OutcomeLost)
		failure.Reason = "its claim ended, and its runner never said how the run did"
	}
	return failure, nil
}

func (d *draft) addCost() error {
	sums, err := d.r.Spending(store.SpendingQuery{Since: d.Since, Until: d.Until + 1, By: protocol.PerProject})
	sums = slices.DeleteFunc(sums, func(s store.Spending) bool { return !d.covers(s.Project) })
	d.Cost = store.Total(sums).Wire()
	return err
}

// addWaiting keeps what is about no task, such as an exposed key, out of a report on some projects.
func (d *draft) addWaiting(inbox work.InboxSource) error {
	items, err := inbox(d.r)
	if err != nil || len(d.period.Projects) == 0 {
		d.Waiting = items
		return err
	}
	for _, item := range items {
		if item.TaskNumber == 0 {
			continue
		}
		t, err := d.r.Task(item.TaskNumber)
		if err != nil {
			return err
		}
		if d.covers(t.Project) {
			d.Waiting = append(d.Waiting, item)
		}
	}
	return nil
}
