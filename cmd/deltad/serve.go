package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"delta/daemon"
	"delta/protocol"
)

func serveCommand(a *app) *cobra.Command {
	var settings settingFlags
	var background bool
	cmd := command("serve", "Run the daemon in the foreground", func(ctx context.Context, _ []string) error {
		config, err := settings.load()
		if err != nil {
			return err
		}
		if background {
			return serveInBackground(ctx, config)
		}
		config.Log = config.NewLog(os.Stderr)
		return daemon.Serve(ctx, config, func() {})
	})
	settings = a.daemonFlags(cmd)
	cmd.Flags().BoolVar(&background, backgroundFlag, false, "log to the home folder, and report the start on standard output")
	_ = cmd.Flags().MarkHidden(backgroundFlag) // it was declared above
	return cmd
}

// serveInBackground tells "deltad start", which reads standard output, that the daemon is ready or why it is not.
func serveInBackground(ctx context.Context, config daemon.Config) error {
	file := daemon.LogFile(config.Home)
	defer func() { _ = file.Close() }()
	config.Log = config.NewLog(file)
	ready := false
	err := daemon.Serve(ctx, config, func() {
		ready = true
		fmt.Print(startedReport)
	})
	if err == nil {
		return nil
	}
	if ready {
		config.Log.Error("stopping failed", "error", err)
	} else {
		fmt.Print(err) // the log may be that of a daemon that is already running
	}
	return exitError{code: exitCode(err)}
}

func versionCommand(a *app) *cobra.Command {
	return command("version", "Print the version", func(context.Context, []string) error {
		type build struct {
			Version string `json:"version"`
		}
		return output(a, build{protocol.Version}, says[build]("deltad %s", protocol.Version))
	})
}
