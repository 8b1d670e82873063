package notify

import (
	"cmp"
	"context"
	"slices"
	"time"

	"delta/daemon/duty"
	"delta/protocol"
	"delta/store"
)

func setWanted(d *store.Destination, kind protocol.EventType, wanted bool) {
	d.Events = slices.DeleteFunc(d.Events, func(other protocol.EventType) bool { return other == kind })
	if wanted {
		d.Events = append(d.Events, kind)
	}
}

// scheduleReport gives a channel its daily report at a time of day that has been validated, or with none, no report.
func (s *Service) scheduleReport(d *store.Destination, timeOfDay string, now protocol.Time) {
	setWanted(d, protocol.ChannelReportDue, timeOfDay != "")
	d.Daily.Due = 0
	if timeOfDay == "" {
		d.Daily.Covered = 0
		return
	}
	clock, _ := time.Parse(protocol.TimeOfDay, timeOfDay)
	d.Daily.Minute = 60*clock.Hour() + clock.Minute()
	day := now.DayIn(s.db.Zone)
	hadToday := d.Daily.Last != 0 && d.Daily.Last.DayIn(s.db.Zone) == day
	if hadToday || day.At(timeOfDay) <= now {
		day = day.Plus(1)
	}
	d.Daily.Due = day.At(timeOfDay)
}

// DailyReports puts each report in the log when it is due, in the write that moves its time on. So there is one a
// day across restarts, and the channel's courier retries it like any message.
func (s *Service) DailyReports() duty.Loop {
	return duty.Loop{
		Name: "daily reports",
		WakesOn: func(e *store.Event) bool {
			return e.Type == protocol.ChannelCreated || e.Type == protocol.ChannelUpdated
		},
		Step: s.announceReports,
	}
}

func (s *Service) announceReports(ctx context.Context) (protocol.Time, error) {
	destinations, err := store.Reading(ctx, s.db, (*store.Reader).Destinations)
	if err != nil {
		return 0, err
	}
	var next protocol.Time
	for _, d := range destinations {
		due := d.Daily.Due
		if !d.Active || due == 0 {
			continue
		}
		if due <= s.db.Clock.Now() {
			due, err = store.Writing(ctx, s.db, func(tx *store.Tx) (protocol.Time, error) { return s.announceReport(tx, d.ID) })
			if err != nil {
				return 0, err
			}
		}
		if due != 0 && (next == 0 || due < next) {
			next = due
		}
	}
	return next, nil
}

// announceReport returns when the channel's next report is due.
func (s *Service) announceReport(tx *store.Tx, id protocol.ID) (protocol.Time, error) {
	d, err := tx.Destination(id)
	if err != nil || d == nil {
		return 0, err
	}
	if d.Daily.Due == 0 || d.Daily.Due > tx.Now {
		return d.Daily.Due, nil
	}
	// One that is still owed is replaced by this, which then covers its time too.
	d.Daily.Covered = cmp.Or(d.Daily.Covered, d.Daily.Due.Add(-24*time.Hour))
	d.Daily.Last = tx.Now
	s.scheduleReport(d, d.Daily.At(), tx.Now)
	tx.Emit(store.Daemon, protocol.ChannelReportDue, 0, protocol.Subject{ID: d.ID, Name: d.Name})
	return d.Daily.Due, tx.SaveDestination(d)
}

// reportMessage is nil for another channel's report, and for one that a later one has replaced.
func (s *Service) reportMessage(r *store.Reader, id protocol.ID, e *store.Event, reduced bool) (*message, error) {
	var about protocol.Subject
	if err := e.Decode(&about); err != nil || about.ID != id {
		return nil, err
	}
	d, err := r.Destination(id)
	if err != nil || d == nil || d.Daily.Last != e.At {
		return nil, err
	}
	report, err := s.reporter.Report(r, store.Period{Since: d.Daily.Covered, Projects: d.Projects})
	if err != nil {
		return nil, err
	}
	if reduced {
		reduceReport(&report)
	}
	return s.noticeMessage(r, d, protocol.Notice{Event: e.Type, Timestamp: e.At, Operator: r.Actor(d.Owner).Name, Report: &report})
}

func reduceReport(report *protocol.Report) {
	report.Landed = nil
	report.Finished = nil
	report.Failed = nil
	for i, item := range report.Waiting {
		report.Waiting[i] = protocol.InboxItem{Kind: item.Kind, TaskID: item.TaskID, TaskNumber: item.TaskNumber, Since: item.Since}
	}
}

// reviewMessage is nil unless this very hand-in still waits, in a project that the channel wants.
func (s *Service) reviewMessage(r *store.Reader, d *store.Destination, e *store.Event, reduced bool) (*message, error) {
	t, err := r.Task(e.Task)
	if err != nil {
		return nil, err
	}
	if t.Deleted || t.Status != protocol.InReview || t.CompletedAt != e.At || !wantsProject(d, t.Project) {
		return nil, nil
	}
	review := protocol.ReportedTask{
		TaskID: r.TaskID(t.Number), TaskNumber: t.Number, Title: t.Content, Untrusted: t.Untrusted(), By: r.Actor(t.CompletedBy).Ref(), At: e.At,
	}
	if reduced {
		review.Title = withoutText(t.Number)
	}
	return s.noticeMessage(r, d, protocol.Notice{Event: e.Type, Timestamp: e.At, Operator: r.Actor(d.Owner).Name, Untrusted: review.Untrusted, Review: &review})
}

func wantsProject(d *store.Destination, project protocol.ID) bool {
	return len(d.Projects) == 0 || slices.Contains(d.Projects, project)
}
