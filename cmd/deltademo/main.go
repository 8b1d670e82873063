// Command deltademo shows Delta at work: a throwaway daemon, and a dozen agents on the real engine with a scripted
// model. On a terminal it opens the console. Otherwise it narrates a short run, and ends by itself.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"delta/tui"
)

func main() {
	narrated := flag.Bool("narrate", false, "print a short run instead of opening the console")
	flag.Parse()
	// With SIGPIPE caught, a reader such as head that leaves early does not prevent the cleaning up.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx, *narrated || !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())))
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && !interrupted {
		fmt.Fprintln(os.Stderr, "deltademo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, narrated bool) (err error) {
	pace := watchable
	if narrated {
		pace = brisk
	}
	s, err := newStage(ctx, pace)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	if err := s.playHistory(ctx); err != nil {
		return err
	}
	return s.play(ctx, func(ctx context.Context) error {
		if narrated {
			return s.narrate(ctx, os.Stdout)
		}
		return tui.Run(ctx, tui.Options{Client: s.connect(s.token), SignedIn: true, Home: s.home})
	})
}
