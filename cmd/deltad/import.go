package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"delta/daemon"
	"delta/daemon/data"
	"delta/protocol"
	"delta/store"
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
	var header protocol.ExportHeader
	progress := meter{doing: "Importing"}
	err = daemon.Offline(ctx, config, func(db *store.DB) (err error) {
		header, err = data.Import(ctx, db, file, progress.show)
		return err
	})
	if progress.clear(); errors.Is(err, daemon.ErrRunning) {
		return fmt.Errorf("%w (a full import needs an empty database that no daemon serves; a beads file needs --from beads)", err)
	} else if err != nil {
		return nothingImported(err)
	}
	noteWithoutSecrets(header)
	return output(a, fileResult{File: file.Name(), Rows: header.Rows}, says[fileResult]("Imported %d rows into %s.", header.Rows, config.DatabaseName()))
}

func nothingImported(err error) error { return fmt.Errorf("%w; nothing was imported", err) }

// upload shows how much of a file has been sent.
type upload struct {
	from       io.Reader
	size, sent int64
	progress   meter
}

func (u *upload) Read(into []byte) (int, error) {
	n, err := u.from.Read(into)
	u.sent, u.progress.doing = u.sent+int64(n), "Checking"
	if u.progress.show(u.sent, u.size); err != nil {
		u.progress.clear()
	}
	return n, err
}

type importReport struct {
	protocol.ImportTotals
	Skipped []protocol.Skipped `json:"skipped"`
}

func (a *app) importBeads(ctx context.Context, file *upload, query url.Values) error {
	answer, err := a.stream(ctx, protocol.Admin, http.MethodPost, protocol.ImportBeadsPath+"?"+query.Encode(), file)
	if protocol.CodeOf(err) != "" {
		return nothingImported(err)
	} else if err != nil {
		return err
	}
	defer func() { _ = answer.Close() }()
	report, err := readImportNews(answer)
	if err != nil {
		return err
	}
	return output(a, report, printImport)
}

func readImportNews(from io.Reader) (report importReport, err error) {
	progress := meter{doing: "Importing"}
	defer progress.clear()
	for lines := jsontext.NewDecoder(from); ; {
		var news protocol.ImportNews
		switch err := json.UnmarshalDecode(lines, &news); {
		case err != nil:
			return report, fmt.Errorf("the daemon's answer broke off (%w); run the import again, which adds nothing twice", err)
		case news.Error != nil:
			return report, news.Error
		case news.Progress != nil:
			progress.show(news.Progress.Done, news.Progress.Total)
		case news.Skipped != nil:
			report.Skipped = append(report.Skipped, *news.Skipped)
		case news.Totals != nil:
			report.ImportTotals = *news.Totals
			return report, nil
		}
	}
}

// printImport groups what was skipped by its reason, and ends with the totals.
func printImport(report importReport) {
	var headings []string
	groups := map[string][]string{}
	for _, s := range report.Skipped {
		heading, name := "Records skipped because "+s.Reason, s.ID
		if name == "" {
			name = "line " + strconv.Itoa(s.Line)
		}
		if s.Part != "" {
			heading, name = "Parts left out because "+s.Reason, name+" ("+s.Part+")"
		}
		if groups[heading] == nil {
			headings = append(headings, heading)
		}
		groups[heading] = append(groups[heading], name)
	}
	for _, heading := range headings {
		say("%s: %d", protocol.PrintableLine(heading), len(groups[heading]))
		printWrapped(groups[heading])
	}
	verb := "Imported"
	if report.DryRun {
		verb = "Nothing was changed. An import would add"
	}
	say("%s %d tasks (%d completed, %d parked, %d with a parent), %d comments and %d dependencies.",
		verb, report.Tasks, report.Completed, report.Parked, report.Children, report.Comments, report.Dependencies)
}

func printWrapped(names []string) {
	const width = 100
	line := " "
	for _, name := range names {
		if len(line) > 1 && len(line)+len(name) >= width {
			say("%s", line)
			line = " "
		}
		line += " " + protocol.PrintableLine(name)
	}
	say("%s\n", line)
}
