package lease_test

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"delta/agent/lease"
	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

// line is a connection that reports each renewal, and can be cut.
type line struct {
	*Caller
	renewals chan error
	cut      atomic.Bool
}

func (l *line) Invoke(ctx context.Context, op *protocol.Spec, in, out any) error {
	err := client.ErrUnreachable
	if !l.cut.Load() {
		err = l.Caller.Invoke(ctx, op, in, out)
	}
	if op == protocol.TasksHeartbeat.Spec {
		l.renewals <- err
	}
	return err
}

func keep(t *testing.T, d *Daemon) (*line, *lease.Lease) {
	l := &line{Caller: d.Worker("w"), renewals: make(chan error, 100)}
	claim := Call(l.Caller, protocol.TasksClaimByID, protocol.ClaimByID{ID: d.Operator.NewTask("build").ID, LeaseSeconds: new(60)})
	held := lease.Keep(t.Context(), l, *claim.Task, d.Clock)
	t.Cleanup(held.Stop)
	return l, held
}

func awaitEnd(t *testing.T, held *lease.Lease, want error, saying ...string) {
	t.Helper()
	select {
	case <-held.Context().Done():
	case <-time.After(Patience):
		t.Fatal("the lease's context did not end")
	}
	if !errors.Is(held.Err(), want) {
		t.Fatalf("got %v, want %v", held.Err(), want)
	}
	Contains(t, held.Err().Error(), saying...)
}

func TestRenewsThroughThreeLeasePeriodsWithoutSeemingActive(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		l, held := keep(t, d)
		for range 9 {
			d.Advance(20 * time.Second)
			Must(t, <-l.renewals)
		}
		task := l.Get(held.Task.ID)
		Equal(t, "expiry", task.LeaseExpiresAt, d.Now().Add(time.Minute))
		Equal(t, "last activity", task.LastActivityAt, held.Task.LastActivityAt)
		Must(t, held.Check())
	})
}

func TestOneHolder_AForcedReleaseEndsTheContextAtOnce(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		l, held := keep(t, d)
		Call(d.Operator, protocol.TasksRelease, protocol.Release{Fence: protocol.Fence{ID: held.Task.ID}})
		l.Claim(held.Task) // another process with the same key
		awaitEnd(t, held, lease.ErrLost, OperatorName)
	})
}

func TestSaysHowALeaseEnded(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		end  func(*Daemon, *line, protocol.Fence)
		want error
	}{
		"completed": {func(_ *Daemon, l *line, f protocol.Fence) {
			Call(l.Caller, protocol.TasksComplete, protocol.Completion{Fence: f})
		}, lease.ErrGivenUp},
		"delegated": {func(_ *Daemon, l *line, f protocol.Fence) {
			Call(l.Caller, protocol.TasksDelegate, protocol.Delegation{Fence: f, TaskFields: protocol.TaskFields{Content: "part"}})
		}, lease.ErrGivenUp},
		"deleted": {func(d *Daemon, _ *line, f protocol.Fence) {
			Call(d.Operator, protocol.TasksDelete, protocol.Fence{ID: f.ID})
		}, lease.ErrLost},
		"expired": {func(d *Daemon, _ *line, _ protocol.Fence) { d.Advance(61 * time.Second) }, lease.ErrLost},
		"revoked": {func(d *Daemon, l *line, _ protocol.Fence) {
			Call(d.Operator, protocol.AgentsUpdate, protocol.AgentEdit{ID: l.ID, Active: new(false)})
		}, lease.ErrLost},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := Start(t)
			l, held := keep(t, d)
			c.end(d, l, held.Fence())
			awaitEnd(t, held, c.want)
		})
	}
}

func TestRidesOutAShortOutageAndGivesUpAfterAWholeLease(t *testing.T) {
	t.Parallel()
	d := Start(t)
	l, held := keep(t, d)
	l.cut.Store(true)
	d.Advance(20 * time.Second)
	if <-l.renewals == nil {
		t.Fatal("renewed over a cut line")
	}
	l.cut.Store(false)
	d.Advance(30 * time.Second)
	Must(t, <-l.renewals)

	l.cut.Store(true)
	d.Advance(time.Minute)
	awaitEnd(t, held, lease.ErrLost)
}

func TestKeepsItsLeaseThroughASleepAndARestart(t *testing.T) {
	t.Parallel()
	d := Start(t)
	l, held := keep(t, d)
	d.Jump(8 * time.Hour)
	Must(t, <-l.renewals)
	d.Restart()
	Must(t, held.Check())
	Call(d.Operator, protocol.TasksRelease, protocol.Release{Fence: protocol.Fence{ID: held.Task.ID}})
	awaitEnd(t, held, lease.ErrLost)
}

func TestNobodyLearnsOfAnothersClaim(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		_, held := keep(t, d)
		Refused(d.Worker("other"), protocol.LeasesAwait, protocol.AwaitLease{Fence: held.Fence()}, protocol.NotFound)
	})
}

func TestServeEndsWhenTheDaemonRefusesTheKey(t *testing.T) {
	t.Parallel()
	worker := lease.Worker{Daemon: Start(t).Connect("dlg_wrong"), Log: slog.Default(), Demand: func() protocol.ClaimNext { return protocol.ClaimNext{} }}
	err := worker.Serve(t.Context())
	Equal(t, "code", protocol.CodeOf(err), protocol.Unauthenticated)
}
