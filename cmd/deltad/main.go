// Command deltad is Delta's daemon and its command line. It parses and prints; the rules live in the daemon.
//
// [app.sections] lists the commands, and each group has a file. A typical one is:
//
//	command("show TASK", "Show a task", func(ctx context.Context, args []string) error {
//		return call(ctx, a, protocol.TasksGet, protocol.ByID{ID: protocol.ID(args[0])}, a.printTask)
//	})
package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"delta/protocol/client"
)

// app is one run of deltad: its global flags, and who it calls the daemon as.
type app struct {
	json         bool
	homeFlag     string
	operatorName string

	// stdin is shared, so that a command can read its input after the line that held a passphrase.
	stdin *bufio.Reader

	asAgent, asOperator *client.Client
	running             bool // the command line was understood
}

func (a *app) home() client.Home {
	if a.homeFlag != "" {
		return client.Home(a.homeFlag)
	}
	return client.DefaultHome()
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	a := &app{stdin: bufio.NewReader(os.Stdin)}
	os.Exit(a.execute(ctx))
}

func (a *app) execute(ctx context.Context) (code int) {
	root := a.root()
	if chosen, _, err := root.Find(os.Args[1:]); err == nil && chosen.Annotations[harmless] != "" {
		defer func() {
			if cause := recover(); cause != nil {
				fmt.Fprintln(os.Stderr, "deltad:", cause)
			}
			code = exitOK
		}()
	}
	defer a.signOut()
	chosen, err := root.ExecuteContextC(ctx)
	if err != nil && !a.running {
		err = usageError("%v\nSee: %s --help", err, chosen.CommandPath())
	}
	return a.report(a.explainOtherVersion(ctx, err))
}

const harmless = "harmless"

// neverFail makes a command exit 0 whatever happens, a wrong flag or a panic on its own goroutine included.
func neverFail(cmd *cobra.Command) *cobra.Command {
	cmd.Annotations = map[string]string{harmless: "yes"}
	return cmd
}
