// Command bench measures the built programs, and prints one table of ratios taken in the same run.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"
)

// suite is a group of rows that share their set-up. Each file adds its own to suites.
type suite struct {
	name    string
	measure func(*run)
}

var suites []suite

// run is what a suite works with. A suite that cannot go on calls must, which ends it and leaves the others be.
type run struct {
	ctx    context.Context
	bin    string
	folder string
	rounds int
	length time.Duration // of one round of load
	scale  int           // divides the large sizes

	rows     []row
	cleanups []func()
}

type row struct{ work, measured, target, verdict string }

func main() {
	r := &run{}
	only := flag.String("only", "", "run only these suites, separated by commas: "+strings.Join(suiteNames(), ", "))
	flag.StringVar(&r.bin, "bin", "bin", "the folder that holds the built programs")
	flag.IntVar(&r.rounds, "rounds", 3, "how often each side runs")
	flag.DurationVar(&r.length, "length", 5*time.Second, "how long one round of load lasts")
	flag.IntVar(&r.scale, "scale", 1, "divide the large sizes by this, for a quick look")
	flag.Parse()
	debug.SetGCPercent(400) // the load generator shares the cores with what it measures
	if err := r.all(strings.FieldsFunc(*only, func(c rune) bool { return c == ',' })); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func suiteNames() (names []string) {
	for _, s := range suites {
		names = append(names, s.name)
	}
	return names
}

func (r *run) all(only []string) (err error) {
	for _, name := range only {
		if !slices.Contains(suiteNames(), name) {
			return fmt.Errorf("there is no suite %q; there are: %s", name, strings.Join(suiteNames(), ", "))
		}
	}
	var stop func()
	r.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	r.bin, err = filepath.Abs(r.bin)
	if err != nil {
		return err
	}
	r.folder, err = os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(r.folder) }()
	for _, s := range suites {
		if (len(only) == 0 || slices.Contains(only, s.name)) && r.ctx.Err() == nil {
			fmt.Fprintf(os.Stderr, "measuring %s…\n", s.name)
			if failure := r.attempt(s); failure != nil {
				r.rows = append(r.rows, row{s.name, failure.Error(), "", "FAILED"})
				err = fmt.Errorf("%s: %w", s.name, failure)
			}
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range append([]row{{"WORK", "MEASURED", "TARGET", ""}}, r.rows...) {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", row.work, row.measured, row.target, row.verdict)
	}
	_ = table.Flush()
	return err
}

type failure struct{ error }

func (r *run) attempt(s suite) (err error) {
	defer func() {
		for _, cleanup := range slices.Backward(r.cleanups) {
			cleanup()
		}
		r.cleanups = nil
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	s.measure(r)
	return nil
}

// check ends the suite on an error. Call it only on the suite's own goroutine.
func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// must is check for a call that also returns a value.
func must[T any](value T, err error) T {
	check(err)
	return value
}

// cleanup runs when the suite ends.
func (r *run) cleanup(f func()) { r.cleanups = append(r.cleanups, f) }

// large scales a large size.
func (r *run) large(n int) int { return max(n/r.scale, 1) }

// atLeast reports a figure that should reach its target. unit follows each number, as in "×" or " ms".
func (r *run) atLeast(work string, value, target float64, unit, detail string) {
	r.report(work, value, unit, detail, fmt.Sprintf("≥ %g%s", target, unit), value >= target)
}

// atMost reports a figure that should stay within its target.
func (r *run) atMost(work string, value, target float64, unit, detail string) {
	r.report(work, value, unit, detail, fmt.Sprintf("≤ %g%s", target, unit), value <= target)
}

func (r *run) report(work string, value float64, unit, detail, target string, holds bool) {
	measured, verdict := fmt.Sprintf("%.2f%s", value, unit), "holds"
	if detail != "" {
		measured += " (" + detail + ")"
	}
	if !holds {
		verdict = "SHORT"
	}
	r.rows = append(r.rows, row{work, measured, target, verdict})
	fmt.Fprintf(os.Stderr, "  %s: %s\n", work, measured)
}
