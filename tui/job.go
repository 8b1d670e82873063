package tui

import (
	"context"
	"fmt"

	"delta/protocol"
)

// job is a change that a person asked for.
type job struct {
	done string // what the footer says afterwards
	run  func(context.Context) error
	then func() // on the loop, after success; may be nil
}

// write is a job of one operation.
func write[In, Out any](sh *shell, op protocol.Op[In, Out], in In, done string) job {
	return writeThen(sh, op, in, done, func(Out) {})
}

// writeThen is [write] for an operation whose reply is shown.
func writeThen[In, Out any](sh *shell, op protocol.Op[In, Out], in In, done string, then func(Out)) job {
	var out Out
	return job{done: done, then: func() { then(out) }, run: func(ctx context.Context) (err error) {
		out, err = op.Call(ctx, sh, in)
		return err
	}}
}

// writeEach is a job of one operation on each of several rows. A refusal of one does not stop the others.
func writeEach[T, In, Out any](sh *shell, op protocol.Op[In, Out], rows []T, input func(T) In, done string) job {
	return job{done: done, run: func(ctx context.Context) error {
		var failures []error
		for _, row := range rows {
			if _, err := op.Call(ctx, sh, input(row)); err != nil {
				failures = append(failures, err)
			}
		}
		switch {
		case len(failures) == 0:
			return nil
		case len(rows) == 1:
			return failures[0]
		}
		return fmt.Errorf("%d of %d failed: %w", len(failures), len(rows), failures[0])
	}}
}

// before returns a job that runs j and then, if that succeeded, next. It reports as next does.
func (j job) before(next job) job {
	second := next.run
	next.run = func(ctx context.Context) error {
		if err := j.run(ctx); err != nil {
			return err
		}
		return second(ctx)
	}
	return next
}

// refused is a job whose input the console itself finds wrong.
func refused(err error) job { return job{run: func(context.Context) error { return err }} }

// perform runs a job, and reports in the footer.
func (sh *shell) perform(j job) {
	sh.performFor(sh.target, j, func(err error) {
		if err != nil {
			sh.complain(err.Error())
		}
	})
}

// performFor runs a job that began on the target. ended is called before the job's own then.
func (sh *shell) performFor(on target, j job, ended func(error)) {
	sh.working++
	sh.async(func(ctx context.Context) step {
		err := j.run(ctx)
		return func() {
			sh.working--
			sh.refreshAll()
			ended(err)
			switch {
			case err == nil:
				on.settle()
				if j.done != "" {
					sh.say(j.done)
				}
				if j.then != nil {
					j.then()
				}
			case protocol.CodeOf(err) == protocol.Unauthenticated && sh.link == signedOut && len(sh.dialogs) == 0:
				sh.askForSignIn()
			}
		}
	})
}
