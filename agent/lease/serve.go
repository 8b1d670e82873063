package lease

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"delta/protocol"
	"delta/protocol/client"
)

// Worker does one task after another.
type Worker struct {
	Daemon protocol.Invoker
	Log    *slog.Logger
	Demand func() protocol.ClaimNext // is asked before each claim
	Work   func(context.Context, protocol.Task) Sequel
}

// Sequel says what follows the work on a task. The zero value is to claim another at once.
type Sequel struct {
	Claimed *protocol.Task // the next task, if the work has claimed it already
	Pause   Pause
}

// Pause doubles with each in a row, within these bounds, so that a broken worker does not use up the attempts of the
// whole queue.
type Pause struct{ Shortest, Longest time.Duration }

// AfterFailure is the usual pause.
var AfterFailure = Pause{Shortest: time.Second, Longest: time.Minute}

// Serve goes on until ctx ends or the daemon refuses the caller.
func (w Worker) Serve(ctx context.Context) error {
	var pause time.Duration
	// A claim that is sent after the stop would be granted with nobody to hear of it, and expire as a failure.
	for ctx.Err() == nil {
		var sequel Sequel
		task, err := Next(ctx, w.Daemon, w.Demand())
		switch {
		case err == nil:
			sequel.Claimed = &task
		case ctx.Err() != nil:
			return nil
		case client.MayPass(err), protocol.CodeOf(err) == protocol.Internal:
			w.Log.Warn("cannot claim; trying again", "error", err)
			sequel.Pause = AfterFailure
		default:
			return err
		}
		// Work gets a claimed task even after the stop, so that it can give it back.
		for sequel.Claimed != nil {
			sequel = w.Work(ctx, *sequel.Claimed)
			if sequel.Claimed != nil {
				pause = 0
			}
		}
		pause = min(max(2*pause, sequel.Pause.Shortest), sequel.Pause.Longest)
		sleepAbout(ctx, pause)
	}
	return nil
}

// sleepAbout varies its length, so that workers that failed together do not come back together.
func sleepAbout(ctx context.Context, pause time.Duration) {
	select {
	case <-time.After(pause - rand.N(pause/5+1)):
	case <-ctx.Done():
	}
}
