package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"delta/agent/connect"
	"delta/daemon"
	"delta/daemon/service"
	"delta/protocol"
	"delta/protocol/client"
)

const systemHome = "/var/lib/delta"

func serviceCommand(a *app) *cobra.Command {
	var user string
	var onlyPrint bool
	install := command("install", "Install and start the service; its settings come from config.toml", func(ctx context.Context, _ []string) error {
		wanted, plan, err := a.planService(user)
		if err != nil {
			return err
		}
		if onlyPrint {
			return output(a, plan, func(service.Plan) { fmt.Print(plan.Text) })
		}
		if _, err := daemon.LoadConfig(wanted.Home, nil); err != nil {
			return err
		}
		if err := plan.Install(ctx, func() error {
			_, err := daemon.Stop(ctx, wanted.Home) // the service takes over from "deltad start"
			return err
		}); err != nil {
			return err
		}
		return output(a, plan, says[service.Plan]("Installed %s. Check on it with: deltad status --home %s", plan.Path, connect.ShellWord(string(wanted.Home))))
	})
	install.Flags().BoolVar(&onlyPrint, "print", false, "print the definition, and change nothing")
	uninstall := command("uninstall", "Stop and remove the service; the data stays", func(ctx context.Context, _ []string) error {
		_, plan, err := a.planService(user)
		if err != nil {
			return err
		}
		if err := plan.Uninstall(ctx); err != nil {
			return err
		}
		return output(a, protocol.Done, says[protocol.OK]("Removed %s.", plan.Path))
	})
	cmd := group("service", "Have systemd or launchd run the daemon", install, uninstall)
	cmd.PersistentFlags().StringVar(&user, "user", "", "a service of the system, run as the OS user with this `name`, by default in "+systemHome+"; needs root")
	return cmd
}

func (a *app) planService(user string) (service.Service, service.Plan, error) {
	home := string(a.home())
	if user != "" && a.homeFlag == "" {
		home = systemHome
	}
	home, err := filepath.Abs(home)
	if err != nil {
		return service.Service{}, service.Plan{}, err
	}
	program, err := os.Executable()
	if err != nil {
		return service.Service{}, service.Plan{}, err
	}
	wanted := service.Service{Home: client.Home(home), User: user, Program: program}
	plan, err := wanted.Plan(runtime.GOOS)
	return wanted, plan, err
}
