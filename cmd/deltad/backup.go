package main

import (
	"context"

	"github.com/spf13/cobra"

	"delta/daemon"
	"delta/protocol/client"
)

type fileResult struct {
	File     string `json:"file"`
	Rows     int64  `json:"rows,omitzero"`
	Replaced string `json:"replaced,omitzero"`
}

func backupCommand(a *app) *cobra.Command {
	var settings settingFlags
	cmd := command("backup FILE", "Copy the SQLite database, also while the daemon runs", func(ctx context.Context, args []string) error {
		config, err := settings.load()
		if err != nil {
			return err
		}
		switch process, absent := daemon.Running(ctx, config.Home); {
		case len(settings.given()) > 0:
		case absent == nil:
			config.DB = process.Database // it may have been given by a flag
		case isRemote():
			// A database that is left in this home folder is not that daemon's.
			return usageError("a backup reads the database's file, and %s names a daemon elsewhere; run it there, or use deltad export", client.EnvURL)
		}
		progress := meter{doing: "Backing up"}
		err = daemon.Backup(ctx, config, args[0], progress.show)
		progress.clear()
		if err != nil {
			return err
		}
		return output(a, fileResult{File: args[0]}, says[fileResult]("Backed up to %s. It holds credentials, so keep it private.", args[0]))
	})
	settings = a.databaseFlag(cmd)
	return cmd
}

func restoreCommand(a *app) *cobra.Command {
	var settings settingFlags
	cmd := command("restore FILE", "Replace the SQLite database with a backup, while the daemon is stopped", func(ctx context.Context, args []string) error {
		config, err := settings.load()
		if err != nil {
			return err
		}
		progress := meter{doing: "Restoring"}
		replaced, err := daemon.Restore(ctx, config, args[0], progress.show)
		progress.clear()
		if err != nil {
			return err
		}
		return output(a, fileResult{File: args[0], Replaced: replaced}, func(fileResult) {
			say("Restored %s. Keys and passphrases are as they were then.", args[0])
			if replaced != "" {
				say("The database that it replaced is now %s.", replaced)
			}
		})
	})
	settings = a.databaseFlag(cmd)
	return cmd
}
