package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
)

// upload shows how much of a file has been sent.
type upload struct {
	from       io.Reader
	size, sent int64
	progress   meter
}

func (u *upload) Read(into []byte) (int, error) {
	n, err := u.from.Read(into)
	u.sent = u.sent + int64(n)
	u.progress.doing = "Checking"
	u.progress.show(u.sent, u.size)
	if err != nil {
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
