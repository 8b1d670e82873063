package monitor_test

import (
	"testing"
	"time"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

// The clock starts on June 10 at noon in UTC.
func TestTodayIsTheDayInTheDaemonsTimeZone(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		zone, yesterday, today string
		left                   time.Duration
	}{
		{"Pacific/Kiritimati", "2026-06-10", "2026-06-11", 22 * time.Hour},
		{"Asia/Kathmandu", "2026-06-09", "2026-06-10", 6*time.Hour + 15*time.Minute},
		{"America/Los_Angeles", "2026-06-09", "2026-06-10", 19 * time.Hour},
	} {
		t.Run(test.zone, func(t *testing.T) {
			t.Parallel()
			d := Start(t, Configure(func(c *daemon.Config) { c.Timezone = test.zone }))
			worker := d.Worker("worker")
			for _, date := range []string{test.yesterday, test.today} {
				worker.NewTask(date, func(f *protocol.TaskFields) { f.DueDate = date })
			}
			for due, want := range map[string]string{protocol.DueToday: test.today, protocol.DueUpcoming: test.today, protocol.DueOverdue: test.yesterday} {
				found := Call(worker, protocol.TasksList, protocol.TaskFilter{Due: due}).Items
				Equal(t, due, []any{len(found), found[0].Content}, []any{1, want})
			}
			Equal(t, "overdue, for attention", Call(worker, protocol.FleetAttention, protocol.None{}).Buckets.Overdue[0].Content, test.yesterday)
			stats := Call(worker, protocol.FiguresStats, protocol.None{})
			Equal(t, "due today and overdue", []int{stats.DueToday, stats.Overdue}, []int{1, 1})
			Equal(t, "midnight", Call(d.Operator, protocol.ActivityGet, protocol.None{}).TodayEnds, d.Now().Add(test.left))

			finish := func() {
				task := worker.Claim(worker.NewTask("work"))
				Call(worker, protocol.TasksComplete, protocol.Completion{Fence: task.Fence()})
			}
			doneToday := func(want int) {
				t.Helper()
				Equal(t, "done today", []int{
					Call(worker, protocol.FiguresStats, protocol.None{}).CompletedToday, Call(d.Operator, protocol.ActivityGet, protocol.None{}).FinishedToday,
				}, []int{want, want})
			}
			finish()
			d.Advance(test.left - time.Second)
			finish()
			doneToday(2)
			d.Advance(time.Second)
			doneToday(0)
			finish()
			doneToday(1)
		})
	}
}
