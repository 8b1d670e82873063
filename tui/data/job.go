package data

import (
	"context"
	"fmt"

	"delta/protocol"
	"delta/tui/loop"
)

// Job is something that a person asked for, mostly a change. Making one sends nothing.
type Job struct {
	// Run runs off the loop, so it must touch no model.
	Run func(context.Context, protocol.Invoker) error
	// Success is what the footer says afterwards, if anything.
	Success string
	// Then runs on the loop after a success, and Failed after a failure. Either may be nil.
	Then   func()
	Failed func()
	// Masked names the kinds of credential that the daemon masked in what was sent. It may be nil.
	Masked func() []string
}

// Write is a job of one operation.
func Write[In, Out any](op protocol.Op[In, Out], in In, success string) Job {
	return WriteThen(op, in, success, func(Out) {})
}

// WriteThen is [Write] for an operation whose reply is used.
func WriteThen[In, Out any](op protocol.Op[In, Out], in In, success string, then func(Out)) Job {
	var reply Out
	return Job{
		Run: func(ctx context.Context, daemon protocol.Invoker) error {
			out, err := op.Call(ctx, daemon, in)
			reply = out
			return err
		},
		Success: success,
		Then:    func() { then(reply) },
		Masked:  func() []string { return MaskedIn(&reply) },
	}
}

// MaskedIn returns the kinds of credential that a reply says were masked.
func MaskedIn[Out any](reply *Out) []string {
	report, ok := any(reply).(protocol.MaskReport)
	if !ok {
		return nil
	}
	return *report.MaskedKinds()
}

// WriteEach is a job of one operation on each of several rows. A refusal of one does not stop the others.
func WriteEach[T, In, Out any](op protocol.Op[In, Out], rows []T, input func(T) In, success string) Job {
	run := func(ctx context.Context, daemon protocol.Invoker) error {
		var failures []error
		for _, row := range rows {
			_, err := op.Call(ctx, daemon, input(row))
			if err != nil {
				failures = append(failures, err)
			}
		}
		if len(failures) == 0 {
			return nil
		}
		if len(rows) == 1 {
			return failures[0]
		}
		return fmt.Errorf("%d of %d failed: %w", len(failures), len(rows), failures[0])
	}
	return Job{Run: run, Success: success}
}

// Sequence is the job that runs first and then, if that succeeded, second. It reports as second does.
func Sequence(first, second Job) Job {
	both := second
	both.Run = func(ctx context.Context, daemon protocol.Invoker) error {
		if err := first.Run(ctx, daemon); err != nil {
			return err
		}
		return second.Run(ctx, daemon)
	}
	return both
}

// Invalid is the job for input that the console itself finds wrong. It fails with err.
func Invalid(err error) Job {
	return Job{Run: func(context.Context, protocol.Invoker) error { return err }}
}

// Start runs a job's Run, and calls done on the loop. Everything on screen is then fetched again.
func (s *Session) Start(job Job, done func(error)) {
	s.running++
	s.loop.Go(func(ctx context.Context) loop.Callback {
		err := job.Run(ctx, s)
		return func() {
			s.running--
			s.RefreshAll()
			done(err)
		}
	})
}

// Busy reports whether a job is under way.
func (s *Session) Busy() bool { return s.running > 0 }
