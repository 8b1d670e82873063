package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"delta/daemon"
)

func importCommand(a *app) *cobra.Command {
	var settings settingFlags
	var from, project string
	var dryRun bool
	cmd := command("import FILE", "Fill an empty database from an export, or add a beads backlog", func(ctx context.Context, args []string) error {
		beads := strings.EqualFold(from, "beads")
		switch {
		case from != "" && !beads:
			return usageError("--from takes beads, not %.40q; leave it out for a Delta export", from)
		case !beads && (dryRun || project != ""):
			return usageError("--dry-run and --project go with --from beads")
		case beads && len(settings.given()) > 0:
			return usageError("a beads import goes through the running daemon, so --db does not apply")
		}
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		info, err := file.Stat()
		switch {
		case err != nil:
			return err
		case info.IsDir():
			return usageError("%s is a folder; name the file, such as .beads/issues.jsonl", args[0])
		case beads:
			return a.importBeads(ctx, &upload{from: file, size: info.Size()}, url.Values{"dry_run": {strconv.FormatBool(dryRun)}, "project": {project}})
		case !info.Mode().IsRegular():
			return usageError("a full import needs a file, not a pipe")
		}
		return a.importAll(ctx, settings, file)
	})
	cmd.Long = cmd.Short + ".\n\nAn export is imported with the daemon stopped. A beads file goes through the running daemon, as an\n" +
		"operator or an admin. Either way, all of the file is imported or none."
	cmd.Flags().StringVar(&from, "from", "", "the `tracker` that wrote the file: beads")
	cmd.Flags().StringVar(&project, "project", "", "put the backlog's tasks in this `project`")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "report what a backlog would add, and change nothing")
	choices(cmd, "from", "beads")
	settings = a.databaseFlag(cmd)
	return cmd
}

func (a *app) importAll(ctx context.Context, settings settingFlags, file *os.File) error {
	config, err := settings.load()
	if err != nil {
		return err
	}
	progress := meter{doing: "Importing"}
	header, err := daemon.Import(ctx, config, file, progress.show)
	progress.clear()
	if errors.Is(err, daemon.ErrRunning) {
		return fmt.Errorf("%w (a full import needs an empty database that no daemon serves; a beads file needs --from beads)", err)
	}
	if err != nil {
		return nothingImported(err)
	}
	noteWithoutSecrets(header)
	return output(a, fileResult{File: file.Name(), Rows: header.Rows}, says[fileResult]("Imported %d rows into %s.", header.Rows, config.DatabaseName()))
}

func nothingImported(err error) error { return fmt.Errorf("%w; nothing was imported", err) }
