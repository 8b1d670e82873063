// With runs a command beside a throwaway PostgreSQL server, on which test daemons then keep their data:
//
//	go run ./store/pgcluster/with go test ./daemon/...
//
// Where PostgreSQL is not installed, it says so and runs nothing.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"delta/store/pgcluster"
)

func main() {
	switch err := run(os.Args[1:]); {
	case errors.Is(err, pgcluster.ErrNotInstalled):
		fmt.Printf("Skipped on PostgreSQL: %s\n%v\n", strings.Join(os.Args[1:], " "), err)
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(line []string) error {
	if len(line) == 0 {
		return errors.New("usage: with COMMAND [ARGUMENT...]")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cluster, err := pgcluster.Start("fsync=off", "full_page_writes=off", "max_connections=400", "max_locks_per_transaction=256")
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	command.Env = append(os.Environ(), pgcluster.Variable+"="+cluster.URL)
	command.Stdin = os.Stdin
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	return errors.Join(command.Run(), cluster.Stop())
}
