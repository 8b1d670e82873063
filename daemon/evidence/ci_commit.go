package evidence

import (
	"context"
	"slices"
	"strings"
)

// commitCI is all that has run on one commit. GitHub lists earlier runs beside those that replaced them: its filter
// "latest" works only within a check suite, and each run of a workflow has a suite of its own.
type commitCI struct {
	checks    []ciCheck
	workflows []ciWorkflow
	statuses  []ciRun
	unread    []string // what the token may not see
}

// ciCheck is a check run.
type ciCheck struct {
	ciRun
	Suite struct {
		ID int64 `json:"id"`
	} `json:"check_suite"`
	App struct {
		ID   int64  `json:"id"`
		Slug string `json:"slug"`
	} `json:"app"`
}

// ciWorkflow is the latest attempt of a workflow run.
type ciWorkflow struct {
	ciRun
	Workflow int64  `json:"workflow_id"`
	Event    string `json:"event"`
	Suite    int64  `json:"check_suite_id"`
}

// ciPage is a page of any of the three lists.
type ciPage struct {
	SHA       string       `json:"sha"`
	Checks    []ciCheck    `json:"check_runs"`
	Workflows []ciWorkflow `json:"workflow_runs"`
	Statuses  []ciRun      `json:"statuses"`
}

const fullHashLength = 40

// readCommitCI reads each list that the token may: a fine-grained one has a permission for each, and none for checks.
func (l lookup) readCommitCI(ctx context.Context, digits string) (commitCI, error) {
	var ci commitCI
	hash := digits
	read := func(path string) error {
		return eachPage(ctx, l.github, l.repository.GitHub, path, func(page ciPage) {
			ci.checks = append(ci.checks, page.Checks...)
			ci.workflows = append(ci.workflows, page.Workflows...)
			ci.statuses = append(ci.statuses, page.Statuses...)
			if head, ok := parseHash(page.SHA); ok {
				hash = head.hash
			}
		})
	}

	checksErr := read("commits/" + digits + "/check-runs")
	if isHidden(checksErr) {
		ci.unread = append(ci.unread, "check runs")
	} else if checksErr != nil {
		return commitCI{}, checksErr
	}

	err := read("commits/" + digits + "/status")
	if isHidden(err) {
		ci.unread = append(ci.unread, "statuses")
	} else if err != nil {
		return commitCI{}, err
	}
	if !strings.HasPrefix(hash, digits) {
		return commitCI{}, onlyABranch
	}

	// Workflow runs are found only by the whole hash.
	hash, err = l.fullHash(ctx, hash)
	if err == nil {
		err = read("actions/runs?head_sha=" + hash)
	}
	switch {
	case isHidden(err) && checksErr != nil:
		return commitCI{}, err
	case isHidden(err):
		return ci, nil // the check runs show the workflows' jobs
	default:
		return ci, err
	}
}

func (l lookup) fullHash(ctx context.Context, digits string) (string, error) {
	if len(digits) >= fullHashLength {
		return digits, nil
	}
	c, err := l.findCommit(ctx, digits)
	if err != nil {
		return "", err
	}
	full, ok := parseHash(c.hash)
	if !ok {
		return "", onlyABranch
	}
	return full.hash, nil
}

// current returns the results that no later run has replaced.
func (ci commitCI) current() []ciRun {
	runs := slices.Clone(ci.statuses) // GitHub gives only the latest of each
	bySuite := map[int64][]ciCheck{}
	for _, check := range ci.checks {
		bySuite[check.Suite.ID] = append(bySuite[check.Suite.ID], check)
	}
	for _, workflow := range ci.workflows {
		jobs := bySuite[workflow.Suite]
		delete(bySuite, workflow.Suite)
		if !slices.ContainsFunc(ci.workflows, workflow.replacedBy) {
			runs = append(runs, workflow.results(jobs)...)
		}
	}
	for _, suite := range bySuite {
		for _, check := range suite {
			if !slices.ContainsFunc(ci.checks, check.replacedBy) {
				runs = append(runs, check.ciRun)
			}
		}
	}
	return runs
}

// results returns a run's jobs, and the run itself if it says more than they do: one that failed to start or awaits
// approval has no jobs, and one in progress may not have made them all.
func (w ciWorkflow) results(jobs []ciCheck) []ciRun {
	var runs []ciRun
	for _, job := range jobs {
		runs = append(runs, job.ciRun)
	}
	if !slices.ContainsFunc(runs, func(job ciRun) bool { return job.outcome() == w.outcome() }) {
		runs = append(runs, w.ciRun)
	}
	return runs
}

// replacedBy keeps a failure for one event beside a pass for another, since a workflow may do different work for each.
func (w ciWorkflow) replacedBy(other ciWorkflow) bool {
	return other.Workflow == w.Workflow && w.precedes(other.ciRun) && (other.Event == w.Event || w.abandoned())
}

// replacedBy is for a check whose workflow run is not known. Two workflows may give their jobs the same name, so among
// those of GitHub Actions a name is not enough to clear a failure.
func (c ciCheck) replacedBy(other ciCheck) bool {
	sameCheck := other.App == c.App && other.Name == c.Name
	return sameCheck && c.precedes(other.ciRun) && (c.App.Slug != "github-actions" || c.abandoned())
}

// precedes reports whether the other run is later, and was not skipped.
func (r ciRun) precedes(other ciRun) bool {
	if other.Conclusion == "skipped" {
		return false
	}
	// A run that is run again keeps its id.
	if !r.AttemptedAt.Equal(other.AttemptedAt) {
		return r.AttemptedAt.Before(other.AttemptedAt)
	}
	return r.ID < other.ID
}

// abandoned reports whether the run ended without a verdict on the code.
func (r ciRun) abandoned() bool { return r.Conclusion == "cancelled" || r.Conclusion == "stale" }
