package evidence_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"delta/protocol"
)

const refusedToToken = `{"message":"Resource not accessible by personal access token"}`

// result is a run's status and conclusion. The empty conclusion is a run in progress.
func result(conclusion string) string {
	if conclusion == "" {
		return `"status":"in_progress","conclusion":null`
	}
	return fmt.Sprintf(`"status":"completed","conclusion":%q,"updated_at":"2026-06-10T12:05:00Z"`, conclusion)
}

func checkRun(id, suite int, app, name, conclusion string) string {
	return fmt.Sprintf(`{"id":%d,"check_suite":{"id":%d},"app":{"slug":%q},"name":%q,%s}`, id, suite, app, name, result(conclusion))
}

func job(suite int, name, conclusion string) string {
	return checkRun(100*suite+len(name), suite, "github-actions", name, conclusion)
}

func workflowRun(suite, workflow int, event, conclusion string) string {
	return fmt.Sprintf(`{"id":%d,"check_suite_id":%[1]d,"workflow_id":%d,"event":%q,%s}`, suite, workflow, event, result(conclusion))
}

func list(name string, items []string) string {
	return fmt.Sprintf(`{%q:[%s]}`, name, strings.Join(items, ","))
}

func fullHash(digits string) string { return digits + strings.Repeat("e", 40-len(digits)) }

// listsWorkflowRuns answers as GitHub does, with no runs for a hash that is not whole.
func (s *site) listsWorkflowRuns(byCommit map[string][]string) {
	s.HandleFunc("GET /repos/acme/shop/actions/runs", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, list("workflow_runs", byCommit[r.FormValue("head_sha")]))
	})
}

func TestOnlyTheRunsThatStillStandAreJudged(t *testing.T) {
	t.Parallel()
	s, github := withGitHub(t)
	workflows := map[string][]string{}
	var expectations []expectation
	for i, c := range []struct {
		checks, workflows []string
		check             protocol.Check
		saying            string
	}{
		{ // cancelled before its matrix had names, then passed
			[]string{job(1, "test ${{ matrix.os }}", "cancelled"), job(2, "test linux", "success")},
			[]string{workflowRun(2, 7, "pull_request", "success"), workflowRun(1, 7, "push", "cancelled")}, protocol.Confirmed, "passed",
		},
		{ // failed, then passed for the same event
			[]string{job(2, "title", "success"), job(1, "title", "failure")},
			[]string{workflowRun(1, 7, "pull_request", "failure"), workflowRun(2, 7, "pull_request", "success")}, protocol.Confirmed, "passed",
		},
		{ // run again, which cancelled the newer run
			nil, []string{strings.Replace(workflowRun(1, 7, "push", "success"), "{", `{"run_started_at":"2026-06-10T12:04:00Z",`, 1),
				strings.Replace(workflowRun(2, 7, "push", "cancelled"), "{", `{"run_started_at":"2026-06-10T12:02:00Z",`, 1)}, protocol.Confirmed, "passed",
		},
		{ // passed, then failed
			[]string{job(1, "test", "success"), job(2, "test", "failure")},
			[]string{workflowRun(1, 7, "push", "success"), workflowRun(2, 7, "push", "failure")}, protocol.Contradicted, "failed",
		},
		{ // failed, and passed for another event
			[]string{job(1, "test", "failure"), job(2, "test", "success")},
			[]string{workflowRun(1, 7, "push", "failure"), workflowRun(2, 7, "pull_request", "success")}, protocol.Contradicted, "(1 of 2 checks)",
		},
		{ // two workflows with a job of one name
			[]string{job(1, "build", "cancelled"), job(2, "build", "success")},
			[]string{workflowRun(1, 7, "push", "cancelled"), workflowRun(2, 8, "push", "success")}, protocol.Contradicted, "(1 of 2 checks)",
		},
		{ // failed, then skipped
			[]string{job(1, "test", "failure"), job(2, "test", "skipped"), job(3, "lint", "success")},
			[]string{workflowRun(1, 7, "push", "failure"), workflowRun(2, 7, "push", "skipped")}, protocol.Contradicted, "failed",
		},
		{ // cancelled for a run that has not made all its jobs yet
			[]string{job(1, "test", "cancelled"), job(2, "build", "success")},
			[]string{workflowRun(1, 7, "push", "cancelled"), workflowRun(2, 7, "push", "")}, protocol.Unreachable, "has not finished",
		},
		{[]string{job(1, "lint", "success")}, []string{workflowRun(2, 7, "push", "startup_failure")}, protocol.Contradicted, "failed"},
		{[]string{job(1, "lint", "success")}, []string{workflowRun(2, 7, "pull_request", "action_required")}, protocol.Unreachable, "for a person"},
		{[]string{job(1, "lint", "success"), checkRun(5, 2, "cla", "sign", "action_required")}, nil, protocol.Unreachable, "for a person to act (1 of 2"},
		{[]string{job(1, "lint", "success"), checkRun(5, 2, "scan", "scan", "stale")}, nil, protocol.Unreachable, "neither passed nor failed (1 of 2"},
		{[]string{job(1, "test", "cancelled"), job(2, "test", "success")}, nil, protocol.Confirmed, "passed"},
		{[]string{job(1, "test", "failure"), job(2, "test", "success")}, nil, protocol.Contradicted, "failed"},
		{[]string{checkRun(1, 1, "scan", "test", "failure"), checkRun(2, 2, "scan", "test", "success")}, nil, protocol.Confirmed, "passed"},
		{[]string{checkRun(1, 1, "scan", "test", "failure"), checkRun(2, 2, "other", "test", "success")}, nil, protocol.Contradicted, "failed"},
	} {
		digits := fmt.Sprintf("abcde%02d", i)
		github.reply("commits/"+digits+"/check-runs", 200, list("check_runs", c.checks))
		github.reply("commits/"+digits+"/status", 200, `{"state":"pending","statuses":[],"sha":"`+fullHash(digits)+`"}`)
		workflows[fullHash(digits)] = c.workflows
		expectations = append(expectations, expectation{protocol.EvidenceCICheck, digits, c.check, c.saying})
	}
	github.listsWorkflowRuns(workflows)
	s.expect(expectations...)
}

func TestEachWayToNameARun(t *testing.T) {
	t.Parallel()
	s, github := withGitHub(t)
	const repository = "https://github.com/acme/shop"
	github.reply("actions/runs/12345678901", 200, "{"+result("success")+"}")
	github.reply("actions/runs/12345678901/attempts/1", 200, "{"+result("failure")+"}")
	github.reply("actions/runs/123456", 200, "{"+result("failure")+"}")
	github.reply("check-runs/8", 200, "{"+result("failure")+"}")
	github.reply("commits/{hash}/check-runs", 200, list("check_runs", []string{job(1, "test", "success")}))
	github.reply("commits/{hash}/status", 200, `{"statuses":[]}`)
	github.reply("commits/deadbeef/status", 200, `{"statuses":[],"sha":"`+fullHash("1")+`"}`)
	ci := protocol.EvidenceCICheck
	s.expect(
		expectation{ci, "12345678901", protocol.Confirmed, "run 12345678901 passed"},
		expectation{ci, repository + "/actions/runs/12345678901/attempts/1?pr=2", protocol.Contradicted, "attempt 1 of run 12345678901 failed"},
		expectation{ci, repository + "/actions/runs/12345678901/attempts/2", protocol.Unreachable, "no such thing"},
		expectation{ci, repository + "/actions/runs/12345678901/attempts/last", protocol.Unchecked, "not a run"},
		expectation{ci, repository + "/actions/runs/7654321", protocol.Unreachable, "no such thing"},
		expectation{ci, "7654321", protocol.Confirmed, "CI on commit 7654321 passed"},
		expectation{ci, "0123456", protocol.Confirmed, "CI on commit 0123456 passed"},
		expectation{ci, repository + "/commit/12345678901", protocol.Confirmed, "CI on commit 12345678901 passed"},
		expectation{ci, repository + "/commit/abcdef1/checks", protocol.Confirmed, "CI on commit abcdef1 passed"},
		expectation{ci, repository + "/pull/3/commits/abcdef1", protocol.Confirmed, "CI on commit abcdef1 passed"},
		expectation{ci, repository + "/pull/3/checks?check_run_id=8", protocol.Contradicted, "run 8 failed"},
		expectation{ci, "deadbeef", protocol.Unreachable, "branch or tag of that name"},
	)
}

func TestAFineGrainedTokenReadsWorkflowRuns(t *testing.T) {
	t.Parallel()
	s, github := withGitHub(t)
	github.reply("commits/{hash}/check-runs", 403, refusedToToken)
	github.reply("check-runs/{id}", 403, refusedToToken)
	github.reply("commits/{hash}/status", 403, refusedToToken)
	github.reply("commits/ccccccc/status", 200, `{"sha":"`+fullHash("ccccccc")+`","statuses":[{"state":"failure"}]}`)
	github.reply("commits/aaaaaaa", 200, `{"sha":"`+fullHash("aaaaaaa")+`"}`)
	github.reply("actions/jobs/8", 200, "{"+result("success")+"}")
	github.listsWorkflowRuns(map[string][]string{
		fullHash("aaaaaaa"): {workflowRun(2, 7, "push", "success"), workflowRun(1, 7, "push", "cancelled")},
		fullHash("bbbbbbb"): {workflowRun(1, 7, "push", "timed_out")},
		fullHash("ccccccc"): {workflowRun(1, 7, "push", "success")},
	})
	ci := protocol.EvidenceCICheck
	s.expect(
		expectation{ci, "aaaaaaa", protocol.Confirmed, "passed; the daemon's token cannot read its check runs or statuses"},
		expectation{ci, fullHash("bbbbbbb"), protocol.Contradicted, "failed"},
		expectation{ci, "ccccccc", protocol.Contradicted, "(1 of 2 checks)"},
		expectation{ci, "ddddddd", protocol.Unreachable, "token has no access"},
		expectation{ci, "https://github.com/acme/shop/runs/8", protocol.Confirmed, "run 8 passed"},
	)
}
