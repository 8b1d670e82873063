// Command deltatui is Delta's console.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"delta/protocol"
	"delta/protocol/client"
	"delta/tui"
	"delta/tui/loop"
)

const usage = `Usage: deltatui [flags]

The console of Delta. It starts the local daemon if none runs. Press ? in it for its keys.

`

func main() {
	flags := pflag.NewFlagSet("deltatui", pflag.ContinueOnError)
	operator := flags.String("operator", "", "the name to sign in with")
	home := flags.String("home", string(client.DefaultHome()), "the daemon's folder (or "+client.EnvHome+")")
	url := flags.String("url", os.Getenv(client.EnvURL), "the address of a remote daemon (or "+client.EnvURL+")")
	readOnly := flags.Bool("read-only", false, "offer no action that changes anything")
	version := flags.Bool("version", false, "print the version")
	flags.Usage = func() { fmt.Print(usage, flags.FlagUsages()) }
	switch err := flags.Parse(os.Args[1:]); {
	case errors.Is(err, pflag.ErrHelp):
	case err != nil:
		fail(2, fmt.Errorf("%w; see deltatui --help", err))
	case flags.NArg() > 0:
		fail(2, fmt.Errorf("it takes no arguments, and got %q; see deltatui --help", flags.Arg(0)))
	case *version:
		fmt.Println("deltatui", protocol.Version)
	default:
		if err := run(*url, tui.Options{Operator: *operator, Home: client.Home(*home), ReadOnly: *readOnly}); err != nil {
			fail(1, err)
		}
	}
}

func fail(code int, err error) {
	fmt.Fprintln(os.Stderr, "deltatui:", protocol.Printable(err.Error()))
	os.Exit(code)
}

func run(url string, options tui.Options) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
		return errors.New("the console needs a terminal; scripts can use deltad, such as deltad task list --json")
	}
	// The heap is mostly a few megabytes, so a busy console would collect many times a second, and keys would wait for
	// that. A higher GOGC would multiply a large diff too. These pages are never touched, and so take no memory.
	ballast := make([]byte, 10<<20)
	defer runtime.KeepAlive(ballast)
	// A deltad that the console starts, as for a shell, must reach the same daemon.
	if err := os.Setenv(client.EnvURL, url); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	address := client.Options{Socket: options.Home.Socket(), URL: url}
	options.Client = client.New(address)
	defer options.Client.Close()

	address.Retry = -1
	probe := client.New(address)
	_, err := protocol.HealthCheck.Call(ctx, probe, protocol.None{})
	probe.Close()
	if url == "" && errors.Is(err, client.ErrUnreachable) {
		err = startDaemon(ctx, options.Home)
	}
	if err != nil {
		return err
	}
	return tui.Run(ctx, options)
}

func startDaemon(ctx context.Context, home client.Home) error {
	if output, err := exec.CommandContext(ctx, loop.Deltad(), "start", "--home", string(home)).CombinedOutput(); err != nil {
		return fmt.Errorf("starting the daemon: %w\n%s", err, strings.TrimSpace(string(output)))
	}
	return nil
}
