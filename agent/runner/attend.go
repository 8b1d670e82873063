package runner

import (
	"context"
	"os"
	"time"

	"delta/protocol"
)

// attend lists the runner in the daemon, and keeps it there until leave is called.
func (r *runner) attend(ctx context.Context) (leave func(), err error) {
	machine, err := os.Hostname()
	if err != nil {
		machine = "unknown"
	}
	attendance := protocol.Attendance{ID: r.Demand.Runner, RunnerFields: protocol.RunnerFields{
		Machine: line(machine, protocol.MaxName), Folder: protocol.Storable(r.site.checkout()), Harness: r.harness.Name(), Jobs: r.Jobs,
	}}
	if _, err := protocol.RunnersAttend.Call(ctx, r.Daemon, attendance); err != nil {
		return nil, err
	}
	// It stays listed after an interrupt, while its runs are being saved.
	staying, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		r.stayListed(staying, attendance)
	}()
	return func() {
		stop()
		<-stopped
		leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), firstPause)
		defer cancel()
		_, _ = protocol.RunnersLeave.Call(leaving, r.Daemon, protocol.ByID{ID: attendance.ID}) // or else it expires
	}, nil
}

func (r *runner) stayListed(ctx context.Context, attendance protocol.Attendance) {
	attendance.Wait = protocol.MaxWaitSeconds
	for ctx.Err() == nil {
		pause := time.After(firstPause)
		listed, err := protocol.RunnersAttend.Call(ctx, r.Daemon, attendance)
		paused := listed.State == protocol.RunnerStatePaused
		if err == nil && paused != attendance.Paused {
			attendance.Paused = paused
			r.Paused(paused)
			continue
		}
		select {
		case <-pause:
		case <-ctx.Done():
		}
	}
}
