//go:build unix

package runner_test

import (
	"fmt"
	"os"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func (s *shop) outages() (causes []string) {
	for _, item := range Call(s.Operator, protocol.InboxList, protocol.None{}) {
		if item.Kind == protocol.InboxOutage {
			causes = append(causes, item.Title)
		}
	}
	return causes
}

func TestAnOutageCostsNoTaskAnAttempt(t *testing.T) {
	for name, message := range map[string]string{"named": "Usage limit reached; it resets at 3am", "unnamed": "the moon is down"} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			var tasks []protocol.Task
			for i := range 4 {
				tasks = append(tasks, s.Operator.NewTask(fmt.Sprint("task ", i)))
			}
			p := s.start(`test -f "$SCRATCH/paid" || { echo "`+message+`"; exit 1; }; touch done`, "--loop")
			p.prints("task 3 outage")
			for _, task := range tasks {
				Equal(t, "failures", s.Operator.Get(task.ID).Failures, 0)
			}
			Equal(t, "inbox items", len(s.outages()), 1)
			Contains(t, s.outages()[0], message)

			Must(t, os.WriteFile(s.scratch("paid"), nil, 0o600))
			for _, task := range tasks {
				s.Operator.AwaitEvent(protocol.TaskHandedIn, OnTask(task.ID))
			}
			Equal(t, "inbox items afterwards", len(s.outages()), 0)
			p.stop()
		})
	}
}

func TestATaskThatFailsOnItsOwnStillParks(t *testing.T) {
	s := newShop(t)
	bad := s.worker.Claim(s.Operator.NewTask("impossible"))
	for range protocol.FailuresToPark - 2 {
		Call(s.worker, protocol.TasksRelease, protocol.Release{Fence: bad.Fence(), State: protocol.Errored})
		bad = s.worker.Claim(bad)
	}
	Call(s.worker, protocol.TasksRelease, protocol.Release{Fence: bad.Fence()})
	s.Operator.NewTask("easy")
	p := s.start(`! grep -q impossible && touch done`, "--loop")
	p.prints("task 1 parked")
	Contains(t, p.stop(), "task 2 in review")
	Equal(t, "outages", len(s.outages()), 0)
}

func TestASetupThatFailsIsNotTheTasksFailure(t *testing.T) {
	s := newShop(t)
	Contains(t, s.init("--setup", "echo the registry is down; exit 4"), "the setup failed", "the registry is down")
	task := s.Operator.NewTask("work", inShop)
	Contains(t, s.start(`true`).exits(1), "task 1 outage")
	Equal(t, "failures", s.Operator.Get(task.ID).Failures, 0)
	Contains(t, s.outages()[0], "the registry is down")
}
