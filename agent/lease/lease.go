// Package lease keeps a claim alive, and says the moment it ends.
//
//	held := lease.Keep(ctx, daemon, *claim.Task, nil)
//	defer held.Stop()
//	work(held.Context(), held.Fence())
package lease

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"delta/protocol"
)

// The ways in which a lease ends. [Lease.Err] wraps one of them.
var (
	// ErrLost means that it expired, was taken away, or could not be renewed for its whole length.
	ErrLost = errors.New("the lease is lost")
	// ErrGivenUp means that the holder's own key, perhaps in another process, completed, released or delegated the task.
	ErrGivenUp = errors.New("the lease was given up")
)

const (
	renewalsPerLease = 3
	retriesPerLease  = 10
	shortestWait     = time.Second
	finalCallTimeout = 20 * time.Second
)

// Lease is a claim that is being renewed.
type Lease struct {
	Task protocol.Task // as it was claimed

	daemon  protocol.Invoker
	clock   Clock
	ctx     context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup
}

// Keep renews a task that has just been claimed, until the lease or ctx ends or Stop is called. clock may be nil.
func Keep(ctx context.Context, daemon protocol.Invoker, task protocol.Task, clock Clock) *Lease {
	if clock == nil {
		clock = awakeClock{time.Now()}
	}
	l := &Lease{Task: task, daemon: daemon, clock: clock}
	l.ctx, l.end = context.WithCancelCause(ctx)
	claimed := clock.Now()
	l.running.Go(func() { l.renew(claimed) })
	l.running.Go(l.watch)
	return l
}

// Context ends when the lease does.
func (l *Lease) Context() context.Context { return l.ctx }

// Outlasting returns a context for a last, short call, which goes on when the lease ends or the program is stopping.
func (l *Lease) Outlasting() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(l.ctx), finalCallTimeout)
}

// Fence names this claim, for every write that is made under it.
func (l *Lease) Fence() protocol.Fence { return l.Task.Fence() }

// Err is nil while the lease is kept. Afterwards it wraps [ErrLost] or [ErrGivenUp], or is a context's error.
func (l *Lease) Err() error { return context.Cause(l.ctx) }

// Stop stops renewing. It does not release the task.
func (l *Lease) Stop() {
	l.end(nil)
	l.running.Wait()
}

func (l *Lease) renew(renewed protocol.Time) {
	length := time.Duration(l.Task.LeaseSeconds) * time.Second
	heartbeat := protocol.Heartbeat{StateReport: protocol.StateReport{Fence: l.Fence()}, LeaseSeconds: &l.Task.LeaseSeconds, Automatic: true}
	interval := length / renewalsPerLease
	next := renewed.Add(interval)
	for {
		l.sleepUntil(next)
		if l.ctx.Err() != nil {
			return
		}
		sent := l.clock.Now()
		expiry := renewed.Add(length)
		remaining := max(expiry.Sub(sent), shortestWait)
		ctx, cancel := context.WithTimeout(l.ctx, min(remaining, interval))
		_, err := protocol.TasksHeartbeat.Call(ctx, l.daemon, heartbeat)
		cancel()
		switch now := l.clock.Now(); {
		case err == nil:
			renewed = sent
			next = sent.Add(interval)
		case now >= expiry:
			l.end(fmt.Errorf("%w: it could not be renewed for %s: %w", ErrLost, length, err))
		default:
			// If the lease has ended, watch is about to say how.
			next = min(now.Add(length/retriesPerLease), expiry)
		}
	}
}

func (l *Lease) sleepUntil(at protocol.Time) {
	rang, cancel := l.clock.Alarm(at)
	defer cancel()
	select {
	case <-rang:
	case <-l.ctx.Done():
	}
}

func (l *Lease) watch() {
	for l.ctx.Err() == nil {
		pause := time.After(shortestWait)
		if ended := l.await(l.ctx, protocol.MaxWaitSeconds); ended != nil {
			l.end(ended)
		}
		select {
		case <-pause:
		case <-l.ctx.Done():
		}
	}
}

// Check asks the daemon now. It returns an error that wraps [ErrLost] or [ErrGivenUp] if the lease is known to have
// ended, and otherwise nil.
func (l *Lease) Check() error {
	if err := l.Err(); errors.Is(err, ErrLost) || errors.Is(err, ErrGivenUp) {
		return err
	}
	ctx, cancel := l.Outlasting()
	defer cancel()
	return l.await(ctx, 0)
}

func (l *Lease) await(ctx context.Context, seconds float64) error {
	status, err := protocol.LeasesAwait.Call(ctx, l.daemon, protocol.AwaitLease{Fence: l.Fence(), Wait: seconds})
	switch code := protocol.CodeOf(err); {
	case code == protocol.Unauthenticated, code == protocol.NotFound:
		return fmt.Errorf("%w: %w", ErrLost, err)
	case err == nil && !status.Live:
		return endingError(status)
	}
	return nil
}

func endingError(status protocol.LeaseStatus) error {
	switch {
	case status.ByHolder:
		return fmt.Errorf("%w (%s)", ErrGivenUp, status.Ending)
	case status.Ending == protocol.TaskLeaseExpired:
		return fmt.Errorf("%w: it expired", ErrLost)
	case status.Ending == "":
		return ErrLost
	default:
		return fmt.Errorf("%w: %s ended it (%s)", ErrLost, status.EndedBy, status.Ending)
	}
}
