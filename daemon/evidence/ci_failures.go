package evidence

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"delta/protocol"
	"delta/store"
)

const (
	maxFailuresShown = 5
	logTailBytes     = 4 << 10
	maxLogBytes      = 256 << 20
)

// FailedCI describes the checks that have failed on a commit, with the end of their logs. It is empty if none has: one
// that was cancelled says nothing of the code. The text is whatever CI printed.
func (p PullRequests) FailedCI(ctx context.Context, commit string) (string, error) {
	reader := lookup{github: p.github, repository: store.Repository{Repository: protocol.Repository{GitHub: p.repository}}}
	ci, err := reader.readCommitCI(ctx, commit)
	if err != nil {
		return "", err
	}
	failures := slices.DeleteFunc(ci.current(), func(run ciRun) bool { return run.outcome() != didNotPass || run.abandoned() })
	slices.SortFunc(failures, func(a, b ciRun) int { return strings.Compare(a.Name+a.Context, b.Name+b.Context) })
	var report strings.Builder
	for _, run := range failures[:min(len(failures), maxFailuresShown)] {
		fmt.Fprintf(&report, "== %s: %s\n", run.Name+run.Context, run.State+run.Conclusion)
		details := []string{run.Description, run.Output.Title, protocol.Shorten(run.Output.Summary, logTailBytes)}
		if job := p.jobOf(ctx, ci, run); job != 0 {
			details = append(details, p.logTail(ctx, job))
		}
		for _, detail := range details {
			if detail != "" {
				report.WriteString(detail + "\n")
			}
		}
	}
	return report.String(), nil
}

// jobOf returns the failed job of GitHub Actions that a failure stands for, or 0.
func (p PullRequests) jobOf(ctx context.Context, ci commitCI, run ciRun) int64 {
	if slices.ContainsFunc(ci.checks, func(check ciCheck) bool { return check.ciRun == run && check.App.Slug == "github-actions" }) {
		return run.ID
	}
	// A fine-grained token sees the workflow's run, and none of its check runs.
	if !slices.ContainsFunc(ci.workflows, func(workflow ciWorkflow) bool { return workflow.ciRun == run }) {
		return 0
	}
	var listed struct {
		Jobs []ciRun `json:"jobs"`
	}
	_, _ = p.github.get(ctx, p.repository, fmt.Sprintf("actions/runs/%d/jobs?per_page=%d", run.ID, pageSize), &listed)
	for _, job := range listed.Jobs {
		if job.outcome() == didNotPass && !job.abandoned() {
			return job.ID
		}
	}
	return 0
}

// logTail returns the lines that lead up to a job's last error, or nothing if its log cannot be read.
func (p PullRequests) logTail(ctx context.Context, job int64) string {
	request, err := p.github.newRequest(ctx, http.MethodGet, p.repository, fmt.Sprintf("actions/jobs/%d/logs", job), nil)
	if err != nil {
		return ""
	}
	// GitHub redirects to its storage, by an address that is its own credential. The token must not follow.
	client := webClient(nil)
	client.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		next.Header.Del("Authorization")
		if len(earlier) > 1 || next.URL.Scheme != p.github.api.Scheme {
			return http.ErrUseLastResponse
		}
		return nil
	}
	response, err := client.Do(request)
	if err != nil {
		return ""
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return ""
	}
	return upToLastError(response.Body)
}

// upToLastError leaves out what follows it in a log, which is the job's cleaning up.
func upToLastError(log io.Reader) string {
	var recent, beforeError []byte
	lines := bufio.NewScanner(io.LimitReader(log, maxLogBytes))
	lines.Buffer(nil, maxReplyBytes)
	for lines.Scan() {
		line := logTime.ReplaceAll(lines.Bytes(), nil)
		recent = append(append(recent, line...), '\n')
		recent = recent[max(0, len(recent)-logTailBytes):]
		if bytes.HasPrefix(line, []byte("##[error]")) {
			beforeError = bytes.Clone(recent)
		}
	}
	if beforeError != nil {
		recent = beforeError
	}
	return strings.ToValidUTF8(strings.TrimSpace(string(recent)), "")
}

var logTime = regexp.MustCompile(`^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z `)
