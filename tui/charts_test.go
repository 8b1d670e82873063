package tui_test

import (
	"testing"
	"time"

	. "delta/daemon/daemontest"
)

func TestChartsReachBackPastABusySpell(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker := d.Worker("api-1")
	finish(worker, worker.Claim(d.Operator.NewTask("Done early")))
	finish(worker, worker.Claim(d.Operator.NewTask("Only handed in", needsReview)))
	d.Advance(90 * time.Minute)
	d.FillLog(45_000)
	p := watch(d, 140, 36)
	p.types("7", "1 done in 2h ─", "1 done today", "1 to do")
}

func TestDoneTodayStartsAgainAtMidnight(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Advance(11 * time.Hour)
	worker := d.Worker("api-1")
	finish(worker, worker.Claim(d.Operator.NewTask("Done late")))
	d.Operator = d.SignIn(OperatorName, Passphrase)
	p := watch(d, 140, 36)
	p.sees("1 done today")
	d.Clock.Advance(time.Hour)
	p.sees("0 done today")
}

func TestDoneTodayFollowsTheDaemonsTimeZone(t *testing.T) {
	t.Parallel()
	d := Start(t, func(d *Daemon) { d.Config.Timezone = "Asia/Tokyo" })
	d.Advance(2 * time.Hour) // 23:00 there, and 14:00 in UTC
	worker := d.Worker("api-1")
	finish(worker, worker.Claim(d.Operator.NewTask("Done late")))
	p := watch(d, 140, 36)
	p.sees("1 done today")
	d.Clock.Advance(time.Hour)
	p.sees("0 done today")
}
