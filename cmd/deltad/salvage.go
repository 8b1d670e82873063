package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"delta/agent/connect"
	"delta/daemon"
	"delta/daemon/data"
)

func salvageCommand(a *app) *cobra.Command {
	var settings settingFlags
	cmd := command("salvage FILE", "Save what survives of a damaged SQLite database as a backup", func(ctx context.Context, args []string) error {
		config, err := settings.load()
		if err != nil {
			return err
		}
		progress := meter{doing: "Saving"}
		saved, err := daemon.Salvage(ctx, config, args[0], progress.show)
		progress.clear()
		if err != nil {
			return err
		}
		return output(a, saved, printSalvaged)
	})
	cmd.Long = cmd.Short + ".\n\nStop the daemon first. The database is left as it is."
	settings = a.databaseFlag(cmd)
	return cmd
}

func printSalvaged(saved data.Salvaged) {
	say("Saved %d rows to %s. It holds credentials, so keep it private.", saved.Rows, saved.File)
	if len(saved.Damaged) == 0 {
		say("No row was lost.")
	} else {
		say("Rows were lost from: %s.", strings.Join(saved.Damaged, ", "))
	}
	say("To go on with it, run: deltad restore %s", connect.ShellWord(saved.File))
}
