package evidence_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestCommitsAreLookedUpInTheRepository(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.date = Epoch.Add(-48 * time.Hour)
	old := r.commit("retry.go", "once\nonly\n")
	r.date = Epoch.Add(time.Minute)
	fresh := r.commit("retry.go", "twice\nor\nmore\n")
	r.git("branch", "abcdef12")
	r.git("commit", "--quiet", "--allow-empty", "--message", "Nothing")
	empty := r.git("rev-parse", "HEAD")

	s := newScene(t, protocol.Repository{Path: r.path})
	s.expect(
		expectation{protocol.EvidenceCommit, fresh, protocol.Confirmed, "is dated after the task was first claimed, and changes 1 file (+3 -2)"},
		expectation{protocol.EvidenceCommit, " " + strings.ToUpper(fresh[:8]) + "\r\n", protocol.Confirmed, fresh[:12]},
		expectation{protocol.EvidenceCommit, empty, protocol.Confirmed, "changes 0 files"},
		expectation{protocol.EvidenceCommit, old, protocol.Contradicted, "is dated 2026-06-08 12:00 UTC, before the task was first claimed (2026-06-10 12:00 UTC)"},
		expectation{protocol.EvidenceDeploy, old, protocol.Confirmed, "whether it was deployed was not checked"},
		expectation{protocol.EvidenceCommit, "0123456789abc", protocol.Unreachable, "may not have been pushed yet"},
		expectation{protocol.EvidenceCommit, "abcdef12", protocol.Unreachable, "no such commit"},
		expectation{protocol.EvidenceCommit, "HEAD", protocol.Unchecked, "neither a commit's hash"},
		expectation{protocol.EvidencePR, "7", protocol.Unchecked, "no GitHub repository is set"},
	)
}

func TestAProjectHasItsOwnRepository(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	hash := r.commit("a.txt", "a\n")
	s := newScene(t, protocol.Repository{Path: r.path})
	project := Call(s.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "Web"})
	task := s.Operator.NewTask("Fix the page", func(f *protocol.TaskFields) { f.ProjectID = project.ID })
	got := s.checkedAfter(task, func() { s.handIn(task, cite(protocol.EvidenceCommit, hash)) })
	Equal(t, "with no repository", got[0].Reason, "no repository is set for this task's project")

	Refused(s.Operator, protocol.EvidenceSetRepository, protocol.Repository{ProjectID: "web", Path: t.TempDir()}, protocol.Invalid, "not a git repository")
	Refused(s.Operator, protocol.EvidenceSetRepository, protocol.Repository{GitHub: "acme/../other"}, protocol.Invalid, "owner/name")
	Refused(s.Agent("root", protocol.Admin), protocol.EvidenceSetRepository, protocol.Repository{Path: r.path}, protocol.Forbidden)
	settings := Call(s.Operator, protocol.EvidenceSetRepository, protocol.Repository{ProjectID: "web", Path: r.path})
	Equal(t, "repositories", settings.Repositories, []protocol.Repository{{Path: r.path}, {ProjectID: project.ID, ProjectName: "Web", Path: r.path}})

	got = s.checkedAfter(task, func() { Call(s.Operator, protocol.EvidenceCheck, protocol.ByID{ID: task.ID}) })
	Equal(t, "checked again", got[0].Check, protocol.Confirmed)
	Equal(t, "after removing one", len(Call(s.Operator, protocol.EvidenceSetRepository, protocol.Repository{}).Repositories), 1)
}

func TestACommitThatIsPushedLaterIsFoundAfterARestart(t *testing.T) {
	t.Parallel()
	origin := newRepo(t)
	origin.commit("a.txt", "a\n")
	ours, theirs := origin.clone(), origin.clone()
	hash := theirs.commit("b.txt", "b\n")
	s := newScene(t, protocol.Repository{Path: ours.path})
	task, first := s.checked(protocol.EvidenceCommit, hash)
	Equal(t, "before the push", first.Check, protocol.Unreachable)

	theirs.git("push", "--quiet", "origin", "HEAD:refs/heads/fix")
	s.Restart()
	Equal(t, "after the push", s.checkedAfter(task, func() { s.Advance(time.Minute) })[0].Check, protocol.Confirmed)
}

func TestOnlyTheRecordedRemotesAreFetched(t *testing.T) {
	t.Parallel()
	origin := newRepo(t)
	origin.commit("a.txt", "a\n")
	ours, elsewhere := origin.clone(), origin.clone()
	pushed, stray := origin.commit("b.txt", "b\n"), elsewhere.commit("c.txt", "c\n")
	s := newScene(t, protocol.Repository{Path: ours.path})
	ours.git("remote", "set-url", "origin", elsewhere.path)
	ours.git("config", "url."+elsewhere.path+".insteadOf", origin.path)
	set := func(repository protocol.Repository) []string {
		return Call(s.Operator, protocol.EvidenceSetRepository, repository).Repositories[0].Remotes
	}
	Equal(t, "the remotes after saving again", set(protocol.Repository{Path: ours.path}), []string{origin.path})
	refs := ours.git("for-each-ref") + ours.git("count-objects", "-v")
	s.expect(
		expectation{protocol.EvidenceCommit, pushed, protocol.Confirmed, "changes 1 file"},
		expectation{protocol.EvidenceCommit, stray, protocol.Unreachable, "no such commit"},
	)
	Equal(t, "the project's repository", ours.git("for-each-ref")+ours.git("count-objects", "-v"), refs)

	set(protocol.Repository{Path: ours.path, Remotes: []string{"missing", elsewhere.path}})
	s.expect(
		expectation{protocol.EvidenceCommit, stray, protocol.Confirmed, "changes 1 file"},
		expectation{protocol.EvidenceCommit, pushed, protocol.Unreachable, "git fetch failed"},
	)
	Equal(t, "no remotes", len(set(protocol.Repository{Path: ours.path, Remotes: []string{}})), 0)
}

func TestSecretsStayOutOfModelOutput_ARemoteIsRecordedWithoutItsCredentials(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.git("remote", "add", "a", "https://bot:hunter2@git.invalid/web.git")
	r.git("remote", "add", "b", "git@git.invalid:web.git")
	r.git("remote", "add", "c", "../web")
	settings := Call(Start(t).Operator, protocol.EvidenceSetRepository, protocol.Repository{Path: r.path})
	Equal(t, "remotes", settings.Repositories[0].Remotes, []string{"https://git.invalid/web.git", "git@git.invalid:web.git", filepath.Join(r.path, "../web")})
}

func TestRepositoriesOfEveryLayoutAreRead(t *testing.T) {
	t.Parallel()
	origin := &repo{t: t, path: t.TempDir(), date: Epoch}
	origin.git("init", "--quiet", "--object-format=sha256")
	origin.commit("a.txt", "a\n")
	origin.commit("a.txt", "b\n")
	folder := t.TempDir()
	origin.git("clone", "--quiet", "--depth=1", "file://"+origin.path, filepath.Join(folder, "shallow"))
	origin.git("clone", "--quiet", "--bare", origin.path, filepath.Join(folder, "bare"))
	origin.git("worktree", "add", "--quiet", "--detach", filepath.Join(folder, "a worktree"))
	hash := origin.commit("a.txt", "c\n")
	s := newScene(t, protocol.Repository{})
	for _, layout := range []string{"shallow", "bare", "a worktree"} {
		Call(s.Operator, protocol.EvidenceSetRepository, protocol.Repository{Path: filepath.Join(folder, layout)})
		s.expect(expectation{protocol.EvidenceCommit, hash, protocol.Confirmed, "changes 1 file (+1 -1)"})
	}
}

func TestNothingAnAgentSuppliedIsRun(t *testing.T) {
	t.Parallel()
	origin := newRepo(t)
	origin.commit(".gitattributes", "* diff=marker\n*.txt -diff\n")
	ours := origin.clone()
	hash := origin.commit("b.txt", "b\n")
	s := newScene(t, protocol.Repository{Path: ours.path})

	marker := filepath.Join(t.TempDir(), "ran")
	script := filepath.Join(ours.path, ".git", "hooks", "reference-transaction")
	for _, key := range []string{
		"diff.marker.textconv", "diff.marker.command", "diff.external", "core.fsmonitor", "core.sshCommand", "core.gitProxy", "core.askPass",
		"core.alternateRefsCommand", "credential.helper", "remote.origin.uploadpack",
	} {
		ours.git("config", key, script)
	}
	ours.git("config", "remote.origin.promisor", "true")
	Must(t, os.WriteFile(script, []byte("#!/bin/sh\ntouch "+marker+"\n"), 0o755))

	task, item := s.checked(protocol.EvidenceCommit, hash)
	Equal(t, "the check", item.Check, protocol.Confirmed)
	Contains(t, Call(s.Operator, protocol.EvidenceDiff, protocol.DiffQuery{ID: task.ID}).Patch, "+b\n")
	for _, ref := range []string{"--output=" + marker, "$(touch " + marker + ")", hash + " --output=" + marker} {
		task, item := s.checked(protocol.EvidenceCommit, ref)
		Equal(t, ref, item.Check, protocol.Unchecked)
		Refused(s.Operator, protocol.EvidenceDiff, protocol.DiffQuery{ID: task.ID}, protocol.NotFound, "neither a commit's hash")
	}
	if _, err := os.Stat(marker); err == nil {
		t.Fatal("something was run")
	}
}

func TestTheReviewerSeesTheDiff(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	small := r.commit("retry.go", "twice\n")
	huge := r.commit("big.txt", strings.Repeat("a long line of a generated file\n", 1<<16))
	s := newScene(t, protocol.Repository{Path: r.path})
	task := s.handIn(s.Operator.NewTask("Fix the retry"),
		cite(protocol.EvidenceCommit, small[:7]), cite(protocol.EvidenceCommit, huge), cite(protocol.EvidenceOutput, "ok"))

	diff := Call(s.Operator, protocol.EvidenceDiff, protocol.DiffQuery{ID: task.ID})
	Contains(t, diff.Patch, "commit "+small, "Write retry.go", "1 file changed", "+++ b/retry.go", "+twice")
	cut := Call(s.Operator, protocol.EvidenceDiff, protocol.DiffQuery{ID: task.ID, Index: 1})
	Equal(t, "which is cut", []bool{diff.Truncated, cut.Truncated}, []bool{false, true})
	Equal(t, "its size", len(cut.Patch), protocol.MaxDiffBytes)
	Refused(s.Operator, protocol.EvidenceDiff, protocol.DiffQuery{ID: task.ID, Index: 2}, protocol.Invalid, "command_output")
	Refused(s.Operator, protocol.EvidenceDiff, protocol.DiffQuery{ID: task.ID, Index: 3}, protocol.NotFound, "3 items")
	Refused(s.worker, protocol.EvidenceDiff, protocol.DiffQuery{ID: task.ID}, protocol.Forbidden)
}

func TestAContradictionStaysInTheInboxUntilAPersonHasReviewedIt(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.date = Epoch.Add(-time.Hour)
	s := newScene(t, protocol.Repository{Path: r.path})
	Call(s.Operator, protocol.RulesCreate, protocol.NewRule{Name: "flag it", RuleLogic: protocol.RuleLogic{
		Event: protocol.EvidenceContradicted, Actions: []protocol.Action{{Type: protocol.DoAddLabel, Label: "suspect"}},
	}})
	task, _ := s.checked(protocol.EvidenceCommit, r.commit("a.txt", "a\n"))
	s.Operator.AwaitEvent(protocol.RuleRan, OnTask(task.ID))
	Equal(t, "what the rule added", s.Operator.Get(task.ID).Labels, []string{"suspect"})
	Equal(t, "the inbox", s.contradictions(), []string{"Fix the retry by api-1"})
	Contains(t, string(s.worker.AwaitEvent(protocol.EvidenceContradicted, OnTask(task.ID)).Data), "before the task was first claimed")

	s.checkedAfter(task, func() { Call(s.Operator, protocol.EvidenceCheck, protocol.ByID{ID: task.ID}) })
	Equal(t, "events for one hand-in", s.count(protocol.EvidenceContradicted), 1)

	Call(s.worker, protocol.TasksUncomplete, protocol.Fence{ID: task.ID})
	s.handIn(task)
	Equal(t, "after handing it in again", s.contradictions(), []string{"(an earlier hand-in) Fix the retry by api-1"})
	Call(s.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Accept})
	Equal(t, "after the review", s.contradictions(), nil)
}

func TestAContradictionThatIsFoundAfterAcceptanceReachesTheInbox(t *testing.T) {
	t.Parallel()
	origin := newRepo(t)
	origin.commit("a.txt", "a\n")
	theirs := origin.clone()
	theirs.date = Epoch.Add(-time.Hour)
	old := theirs.commit("b.txt", "b\n")
	theirs.date = Epoch
	fresh := theirs.commit("c.txt", "c\n")
	s := newScene(t, protocol.Repository{Path: origin.path})
	task := s.Operator.NewTask("Fix the retry")
	s.checkedAfter(task, func() { s.handIn(task, cite(protocol.EvidenceCommit, old), cite(protocol.EvidenceCommit, fresh)) })
	accept := protocol.Review{ID: task.ID, Verdict: protocol.Accept}
	Call(s.Operator, protocol.TasksReview, accept)

	theirs.git("push", "--quiet", "origin", old+":refs/heads/fix")
	s.checkedAfter(task, func() { s.Advance(time.Minute) })
	Equal(t, "the inbox", s.contradictions(), []string{"(already accepted) Fix the retry by api-1"})
	Call(s.Operator, protocol.TasksReview, accept)
	Refused(s.Operator, protocol.TasksReview, accept, protocol.Conflict, "already accepted")

	theirs.git("push", "--quiet", "origin", fresh+":refs/heads/fix")
	Equal(t, "the other item", s.checkedAfter(task, func() { s.Advance(5 * time.Minute) })[1].Check, protocol.Confirmed)
	Equal(t, "the inbox after the second review", s.contradictions(), nil)
}

func TestWorkFromAnEarlierClaimCounts(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	hash := r.commit("a.txt", "a\n")
	s := newScene(t, protocol.Repository{Path: r.path})
	task := s.Operator.NewTask("Fix the retry")
	s.worker.Claim(task)
	s.Advance(3 * time.Hour)
	Equal(t, "the check", s.checkedAfter(task, func() { s.handIn(task, cite(protocol.EvidenceCommit, hash)) })[0].Check, protocol.Confirmed)
}

func TestNothingToCheckLeavesNoTrace(t *testing.T) {
	t.Parallel()
	s := newScene(t, protocol.Repository{})
	bare := s.handIn(s.Operator.NewTask("No evidence"))
	s.handIn(s.Operator.NewTask("Only output"), protocol.Evidence{Kind: protocol.EvidenceOutput, Ref: "ok", Check: protocol.Confirmed})
	s.checked(protocol.EvidenceCommit, "abcdef1")
	Equal(t, "checks requested", s.count(protocol.EvidenceRequested), 1)
	Refused(s.Operator, protocol.EvidenceCheck, protocol.ByID{ID: bare.ID}, protocol.Conflict, "no evidence")
}
