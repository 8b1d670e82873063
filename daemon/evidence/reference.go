package evidence

import (
	"net/url"
	"strconv"
	"strings"
)

// reference is what an agent's text points at, reduced to values that are safe in a path or on a command line.
// Exactly one of hash and number is set.
type reference struct {
	hash    string
	number  uint64
	run     runKind // for a CI run's number
	attempt uint64  // of a workflow run; the latest if zero
}

// runKind is the part of GitHub's API path that holds a kind of CI run.
type runKind string

const (
	workflowRun runKind = "actions/runs"
	workflowJob runKind = "actions/jobs"
	checkRun    runKind = "check-runs"
)

func parseHash(text string) (reference, bool) {
	const shortest, longest = 7, 64
	hash := strings.ToLower(text)
	return reference{hash: hash}, len(hash) >= shortest && len(hash) <= longest && strings.Trim(hash, "0123456789abcdef") == ""
}

func parseNumber(text string, run runKind) (reference, bool) {
	number, err := strconv.ParseUint(text, 10, 63)
	return reference{number: number, run: run}, err == nil && number > 0
}

// page returns the path of a GitHub page below the repository, such as ["pull", "7"], padded with empty segments.
// It is all empty for an address anywhere else.
func (l lookup) page(address string) [5]string {
	var segments [5]string
	parsed, err := url.Parse(address)
	if err != nil || parsed.User != nil || !isWeb(parsed) || !l.github.servesPagesAt(parsed.Host) {
		return segments
	}
	path := strings.Split(strings.TrimPrefix(parsed.Path, "/"), "/")
	// A browser would resolve ".." and show a page other than the one that was checked.
	if len(path) > 2 && strings.EqualFold(path[0]+"/"+path[1], l.repository.GitHub) && !strings.Contains(parsed.Path, "..") {
		copy(segments[:], path[2:])
	}
	return segments
}

func (l lookup) parseCommit(text string) (reference, bool) {
	switch page := l.page(text); {
	case page[0] == "commit":
		return parseHash(page[1])
	case page[0] == "pull" && page[2] == "commits":
		return parseHash(page[3])
	default:
		return parseHash(text)
	}
}

func (l lookup) parsePull(text string) (reference, bool) {
	if page := l.page(text); page[0] == "pull" {
		text = page[1]
	} else if name, number, ok := strings.Cut(text, "#"); ok && (name == "" || strings.EqualFold(name, l.repository.GitHub)) {
		text = number
	}
	return parseNumber(text, "")
}

// parseRun reads a text that names one run, job or check run. Bare digits may be a commit's hash as well.
func (l lookup) parseRun(text string) (reference, bool) {
	switch page := l.page(text); {
	case page[0] == "actions" && page[1] == "runs" && page[3] == "job":
		return parseNumber(page[4], workflowJob)
	case page[0] == "actions" && page[1] == "runs" && page[3] == "attempts":
		return parseAttempt(page[2], page[4])
	case page[0] == "actions" && page[1] == "runs":
		return parseNumber(page[2], workflowRun)
	case page[0] == "runs":
		return parseNumber(page[1], checkRun)
	case page[2] == "checks":
		address, _ := url.Parse(text) // page has parsed it
		return parseNumber(address.Query().Get("check_run_id"), checkRun)
	case strings.HasPrefix(text, "0"):
		return reference{}, false
	default:
		return parseNumber(text, workflowRun)
	}
}

func parseAttempt(run, attempt string) (reference, bool) {
	ref, runOK := parseNumber(run, workflowRun)
	nth, attemptOK := parseNumber(attempt, "")
	ref.attempt = nth.number
	return ref, runOK && attemptOK
}

func isWeb(address *url.URL) bool { return address.Scheme == "https" || address.Scheme == "http" }
