package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"delta/agent/hook"
	"delta/agent/mcp"
	"delta/protocol/client"
)

// Each lets one kind of secret into a tool's result.
const (
	envRevealAgentKeys      = "DELTA_REVEAL_AGENT_KEYS"
	envRevealWebhookSecrets = "DELTA_REVEAL_WEBHOOK_SECRETS"
)

// callerFlags adds the flags that connect writes into a harness's settings, and returns a function that applies them.
func (a *app) callerFlags(cmd *cobra.Command) (apply func() error) {
	agent := cmd.Flags().String("agent", "", "act as the agent with this `name` (default: DELTA_KEY or DELTA_AGENT)")
	url := cmd.Flags().String("url", "", "with --agent, a remote daemon's `address`")
	return func() error {
		switch underRunner := os.Getenv(client.EnvGeneration) != "" && os.Getenv(client.EnvAgent)+os.Getenv(client.EnvKey) != ""; {
		case client.InRun(): // the runner's socket is the only way to the daemon
			a.homeFlag = ""
			return nil
		case *agent == "":
			return nil
		case underRunner: // only the runner's agent can act on the runner's claim
			a.homeFlag = ""
			return nil
		}
		return errors.Join(os.Setenv(client.EnvAgent, *agent), os.Setenv(client.EnvURL, *url), os.Unsetenv(client.EnvKey))
	}
}

func (a *app) harnessCaller() (hook.Caller, error) {
	options, err := a.agentOptions()
	if err != nil {
		return hook.Caller{Options: options}, err
	}
	inherited, err := inheritedClaim()
	return hook.Caller{Options: options, Inherited: inherited}, err
}

func mcpCommand(a *app) *cobra.Command {
	var applyFlags func() error
	var callTimeout time.Duration
	cmd := command("mcp", "Serve Delta's tools to an MCP client on standard input and output", func(ctx context.Context, _ []string) error {
		if err := applyFlags(); err != nil {
			return err
		}
		caller, err := a.harnessCaller()
		if err != nil {
			return err
		}
		// A closed terminal or a client that stops reading must not end the process before it has released its tasks.
		signal.Ignore(syscall.SIGPIPE)
		ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
		defer stop()
		daemon := client.New(caller.Options)
		defer daemon.Close()
		folder, _ := os.Getwd() // only for a title
		return mcp.Serve(ctx, &sdk.StdioTransport{}, mcp.Options{
			Daemon: daemon, Home: a.home(), Inherited: caller.Inherited, Title: hook.Title("MCP session", folder),
			InRun: client.InRun(), CallTimeout: callTimeout,
			RevealAgentKeys: os.Getenv(envRevealAgentKeys) == "1", RevealWebhookSecrets: os.Getenv(envRevealWebhookSecrets) == "1",
		})
	})
	cmd.Flags().DurationVar(&callTimeout, "call-timeout", 0, "how long the client lets a call take, and so how long ask_human may wait")
	applyFlags = a.callerFlags(cmd)
	return cmd
}

func hookCommand(a *app) *cobra.Command {
	var applyFlags func() error
	var scope string
	var wake bool
	cmd := command("hook HARNESS", "Answer a harness's event with a briefing or people's words; never fails", func(ctx context.Context, args []string) error {
		harness, err := hook.Named(args[0])
		if err := errors.Join(err, applyFlags()); err != nil {
			return err
		}
		signal.Ignore(syscall.SIGPIPE)
		options := hook.Options{Harness: harness, Scope: hook.Scope(scope), Home: a.home(), InRun: client.InRun(), Caller: a.harnessCaller}
		if !wake {
			hook.Run(ctx, options, a.stdin, os.Stdout)
			return nil
		}
		if hook.CanWake() && hook.Wake(ctx, options, a.stdin, os.Stderr) {
			os.Exit(hook.WakeCode) // any other way out of a hook gives 0
		}
		return nil
	})
	cmd.Flags().StringVar(&scope, "scope", "", "user, project or run: the settings that hold this hook; each gives way to the next")
	cmd.Flags().BoolVar(&wake, "wake", false, "wait for a person's words, and exit 2 with them to wake an idle Claude Code")
	applyFlags = a.callerFlags(cmd)
	return neverFail(cmd)
}
