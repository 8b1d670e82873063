//go:build unix

package workspace_test

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"delta/agent/runner/workspace"
	. "delta/daemon/daemontest"
)

func TestAChangeHoldsTheTasksOwnWorkAndNothingElse(t *testing.T) {
	s := newShop(t, "commit old_test assert")
	h := s.enter(first)
	h.finish("git rm -q old_test; git commit -qm 'Drop a test'; for n in 1 2 3 4; do commit own$n $n; done; commit readme mine")
	s.Sh("for n in 1 2 3; do commit other$n $n; done; commit readme theirs")

	change := s.enter(first).finish("git merge -q main || commit readme resolved")
	Equal(t, "files", s.changed(change), "old_test own1 own2 own3 own4 readme")
	Contains(t, s.diff(change), "-theirs\n+resolved\n", "deleted file mode")
	Equal(t, "counts", [4]int{len(change.Commits), change.Files, change.Added, change.Removed}, [4]int{7, 6, 5, 2})
	Equal(t, "oldest", change.Commits[6].Subject, "Drop a test")

	Equal(t, "a run that changes nothing", s.enter(second).finish("").Files, 0)
}

func TestAttributesCannotHideAChange(t *testing.T) {
	s := newShop(t, "echo '* -diff' >.git/info/attributes")
	change := s.enter(first).finish("commit .gitattributes '* binary'; commit code visible")
	s.Sh("git merge -q " + change.Head)
	Contains(t, s.diff(change), "+visible")
}

func TestNoWorkIsLost_AConflictBetweenDependenciesIsTheAgentsToResolve(t *testing.T) {
	s := newShop(t, "")
	requires := []workspace.Work{
		s.work(1, s.enter(first).finish("commit readme one; commit a 1")),
		s.work(2, s.enter(second).finish("commit readme two; commit b 2")),
		s.work(3, s.enter(third).finish("commit c 3")),
	}
	h := s.enter("4-dddddddd", requires...)
	Equal(t, "conflicts", strings.Join(h.Conflicts, " "), "readme")
	Contains(t, h.notes(), "task #2", "git merge "+requires[2].Commit)
	Contains(t, strings.Join(h.save().Unfinished, "\n"), "merge is unfinished", "Conflicts remain in readme", "lacks the work of task #2", "task #3")
	h.Leave()

	h = s.enter("4-dddddddd", requires...)
	Equal(t, "for the next holder", strings.Join(h.Conflicts, " "), "readme")
	h.sh("git commit -qam 'With markers'; git merge -q --no-edit " + requires[2].Commit)
	Equal(t, "markers", strings.Join(h.save().Unfinished, "\n"), "Conflicts remain in readme. Resolve them, `git add` the files and commit.")

	change := h.finish("echo both >readme")
	Equal(t, "files", s.changed(change), "readme")
	Contains(t, s.diff(change), "-one\n", "-two\n", "+both\n")
}

func TestAResolvedConflictNeedsNoCommit(t *testing.T) {
	s := newShop(t, "")
	s.enter(first).finish("commit readme mine")
	s.Sh("commit readme theirs; commit other 1")
	h := s.ask(workspace.Request{Name: first, MergeBase: true})
	change := h.finish("echo both >readme")
	Equal(t, "base", change.Base, s.Sh("git rev-parse main"))
	Equal(t, "a file that is meant to have markers", s.changed(s.enter(first).finish("commit fixture '<<<<<<< ours'")), "fixture readme")
}

func TestNoWorkIsLost_WorkTravelsToAnotherClone(t *testing.T) {
	here := newShop(t, "")
	here.Publish()
	there := &shop{Folder: here.Clone("there")}
	here.Sh("commit unpushed 0")
	one := here.enter(first).finish("commit a 1")
	two := here.enter(second).finish("commit b 2")
	requires := []workspace.Work{here.work(1, one), here.work(2, two)}
	change := here.enter(third, requires...).finish("commit c 3")

	earlier := here.work(3, change)
	h := there.ask(workspace.Request{Name: third, Requires: requires, Earlier: &earlier})
	Equal(t, "the diff", there.diff(change), here.diff(change))
	Equal(t, "files", there.changed(h.finish("commit d 4")), "c d")

	file, err := os.Create(here.Beside("change.bundle").Dir)
	Must(t, err)
	Must(t, errors.Join(earlier.Fetch(t.Context(), file), file.Close()))
	Equal(t, "with plain git", here.Clone("plain").Sh("git fetch -q ../change.bundle head; git show FETCH_HEAD:c"), "3")
}

func TestNoWorkIsLost_MissingWorkStopsTheTask(t *testing.T) {
	s := newShop(t, "")
	absent := strings.Repeat("a", 40)
	sends := func(text string) func(context.Context, io.Writer) error {
		return func(_ context.Context, out io.Writer) error {
			_, err := io.WriteString(out, text)
			return err
		}
	}
	for saying, work := range map[string]workspace.Work{
		"the branch delta/7-x":      {Task: 7, Branch: "delta/7-x"},
		"the commit aaaa":           {Task: 7, Commit: absent},
		"not a git bundle":          {Task: 7, Commit: absent, Fetch: sends("hello")},
		"commits that are not here": {Task: 7, Commit: absent, Fetch: sends("# v2 git bundle\n-" + absent + "\n\n")},
		"index-pack":                {Task: 7, Commit: absent, Fetch: sends("# v2 git bundle\n\nPACK")},
	} {
		_, err := s.open().Enter(t.Context(), workspace.Request{Name: first, Requires: []workspace.Work{work}})
		if !errors.Is(err, workspace.ErrMissingWork) {
			t.Fatalf("%s: got %v", saying, err)
		}
		Contains(t, err.Error(), saying, "#7")
	}
}

func TestARevertIsMadeOnce(t *testing.T) {
	s := newShop(t, "git checkout -qb side; commit a 1; git checkout -q main; git merge -q --no-ff --no-edit side; commit b 2; commit b 3")
	for name, revision := range map[string]string{first: "main~2", second: "main"} {
		request := workspace.Request{Name: name, Revert: s.Sh("git rev-parse " + revision)}
		change := s.ask(request).finish("")
		Equal(t, "files", change.Files, 1)
		Equal(t, "again", s.ask(request).finish("").Head, change.Head)
	}
	h := s.ask(workspace.Request{Name: third, Revert: s.Sh("git rev-parse main~1")})
	Equal(t, "conflicts", strings.Join(h.Conflicts, " "), "b")
	Equal(t, "resolved", s.changed(h.finish("git rm -q b")), "b")
}

func TestWhatTheSetupMadeIsNoPartOfAChange(t *testing.T) {
	s := newShop(t, "")
	h := s.enter(first)
	h.sh("echo generated | tee lock stub other")
	Must(t, h.SetupDone(t.Context()))
	Equal(t, "files", h.save().Files, 0)
	Equal(t, "one that the run edits", s.changed(h.finish("touch other; echo 'filled in' >stub")), "stub")

	s.Sh("commit lock theirs")
	h = s.ask(workspace.Request{Name: first, MergeBase: true})
	Equal(t, "once the base has one", h.sh("cat lock other"), "theirs\ngenerated")
}

func TestWorkMayBeCitedByTheStartOfItsHash(t *testing.T) {
	s := newShop(t, "git checkout -qb cited; commit a 1; git checkout -q main")
	Equal(t, "found", s.enter(first, workspace.Work{Task: 7, Commit: s.Sh("git rev-parse --short cited")}).sh("cat a"), "1")
	_, err := s.open().Obtain(t.Context(), workspace.Work{Task: 7, Commit: "cited"})
	Equal(t, "a name is no hash", errors.Is(err, workspace.ErrMissingWork), true)
}

func TestWhatTheSetupChangedInTrackedFilesIsNoPartOfAChange(t *testing.T) {
	s := newShop(t, "commit lock 1; commit stub 1; commit other 1")
	h := s.enter(first)
	h.sh("echo rewritten | tee lock stub other")
	Must(t, h.SetupDone(t.Context()))
	Equal(t, "files", h.save().Files, 0)
	Equal(t, "one that the run edits", s.changed(h.finish("echo 'filled in' >stub")), "stub")

	s.Sh("commit lock theirs")
	h = s.ask(workspace.Request{Name: first, MergeBase: true})
	Equal(t, "once the base has changed one", h.sh("cat lock other stub"), "theirs\nrewritten\nfilled in")
	Equal(t, "after that", s.changed(h.finish("true")), "stub")
}
