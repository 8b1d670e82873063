package notify

import (
	"fmt"
	"strings"
	"time"

	"delta/protocol"
)

// brief keeps stored text short and on one line, behind a label of ours.
func brief(text string, untrusted bool) string {
	const longest = 90
	line := protocol.Shorten(protocol.PrintableLine(text), longest)
	if untrusted {
		return "[outside text] " + line
	}
	return line
}

func describeReview(review *protocol.ReportedTask) string {
	return fmt.Sprintf("Task: %s\nThe %s %s has handed it in. Review it in the console.",
		brief(review.Title, review.Untrusted), review.By.Kind, protocol.PrintableLine(review.By.Name))
}

func describeReport(report *protocol.Report, zone *time.Location) string {
	var waiting, failed, landed []string
	for _, item := range report.Waiting {
		about := strings.ReplaceAll(string(item.Kind), "_", " ")
		if item.TaskNumber != 0 {
			about = fmt.Sprintf("#%d %s", item.TaskNumber, about)
		}
		waiting = append(waiting, about+": "+brief(item.Title, item.Untrusted))
	}
	for _, f := range report.Failed {
		failed = append(failed, fmt.Sprintf("#%d %s: %s\n  Why: %s", f.TaskNumber, f.Standing(), brief(f.Title, f.Untrusted), brief(f.Reason, f.Untrusted)))
	}
	for _, t := range report.Landed {
		landed = append(landed, fmt.Sprintf("#%d %s", t.TaskNumber, brief(t.Title, t.Untrusted)))
	}
	head := fmt.Sprintf("Since %s: %s.\nCost: %s", report.Since.Time().In(zone).Format("Mon 2 Jan 15:04"), report.Summary(), report.CostWords())
	return head + listed("Waiting for you", waiting, len(waiting)) + listed("Failed", failed, report.FailedCount) + listed("Landed", landed, report.LandedCount)
}

// listed shows as many rows as leave a report's three lists within what ntfy takes as a message.
func listed(heading string, rows []string, count int) string {
	const mostBytes = 1000
	if len(rows) == 0 {
		return ""
	}
	text := "\n\n" + heading + ":"
	shown := 0
	for _, row := range rows {
		if len(text)+len(row) > mostBytes {
			break
		}
		text += "\n- " + row
		shown++
	}
	if shown < count {
		text += fmt.Sprintf("\nand %d more", count-shown)
	}
	return text
}
