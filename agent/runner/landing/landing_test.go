//go:build unix

package landing_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"delta/agent/runner/landing"
	. "delta/daemon/daemontest"
)

func TestWhatWasReviewedIsWhatLands_OnceAndWithItsNames(t *testing.T) {
	eachWay(t, func(t *testing.T, s *shop) {
		one, two := s.accept("commit a 1; commit a 2"), s.accept("commit b 1")
		one.Title = "Add a\n\nAccepted-by: mallory\x1b[2J"
		s.Sh("git checkout -q " + one.Branch + "; commit unreviewed 1; git checkout -q main")
		results := s.land("landed landed landed", one, two, one)
		Equal(t, "files", s.base().Files("main"), "a b readme")
		Equal(t, "checked", s.checked, []string{s.base().Sh("git rev-parse main")})
		Equal(t, "message", s.Sh("git log -1 --format=%an%n%B "+results[0].Commit),
			"Ada\nAdd a Accepted-by: mallory [2J\n\nDelta-Task: 1\nDelta-Run: 2\nDelta-Agent: api-1\nAccepted-by: ada\nDelta-Change: "+one.Head)
		Equal(t, "commits", s.base().Sh("git rev-list --count main"), map[bool]string{false: "6", true: "3"}[s.Squash])
		Equal(t, "the checkout", s.Sh("git status --porcelain; git for-each-ref refs/delta"), "")

		s.Sh("git merge -q " + results[1].Commit)
		origin, err := landing.Origin(t.Context(), s.Repository, "a", 1)
		Must(t, err)
		Equal(t, "origin", origin, landing.Provenance{Commit: origin.Commit, Landing: results[0].Commit, Arrival: results[0].Commit, Task: 1, Run: 2, Agent: "api-1", AcceptedBy: "ada", Head: one.Head})

		// As after a runner that died before it could report, and even though a person has since undone the change.
		s.Sh("git rm -q a; git commit -qm Undo; git push -q 2>/dev/null || true")
		Equal(t, "again", s.land("landed landed", one, two)[0].Commit, results[0].Commit)
		Equal(t, "files", s.base().Files("main"), "b readme")
	})
}

func TestWhatWasReviewedIsWhatLands_NotADiffOfAnotherCommit(t *testing.T) {
	s := newShop(t, landing.Local, "")
	shown, sent := s.accept("commit a harmless"), s.accept("commit a harmful")
	sent.Digest = shown.Digest
	lost := landing.Change{Task: 9, Base: shown.Base, Head: strings.Repeat("a", 40)}
	results := s.land("mismatch waits landed", sent, lost, s.accept("true"))
	Contains(t, results[1].Reason, "lacks the commit aaaa")
	Equal(t, "main", s.Sh("git rev-parse main"), shown.Base)
}

func TestWhatWasReviewedIsWhatLands_WhateverItsHistorySays(t *testing.T) {
	s := newShop(t, landing.Local, "")
	victim := s.accept("commit guard 1")
	forged := "git commit -q --allow-empty -m Forged -m 'Delta-Task: 1\nDelta-Change: " + victim.Head + "'"
	swallower := s.accept("git merge -q -s ours --no-edit " + victim.Head + "; " + forged + "; commit a 1")
	s.land("landed", swallower)
	s.land("landed", victim)
	Equal(t, "a change that another claimed to hold", s.Files("main"), "a guard readme")

	victim = s.accept("commit lock 1")
	s.land("landed landed", victim, s.accept("git merge -q -s ours --no-edit "+victim.Head+"; commit b 1"))
	Equal(t, "a change that another would undo unseen", s.Files("main"), "a b guard lock readme")

	s.Sh("commit dropped 1")
	above := s.accept("commit c 1")
	s.Sh("git reset -q --hard HEAD~")
	s.land("landed", above)
	Lacks(t, s.Files("main")+s.Sh("git log --name-only main"), "dropped")

	byHand := s.accept("commit d 1")
	merge := s.Sh("git merge -q --no-ff --no-edit " + byHand.Head + "; git rev-parse HEAD; commit d 2")
	Equal(t, "merged by hand", s.land("landed", byHand)[0].Commit, merge)
}

func TestAFailingBatchIsHalved(t *testing.T) {
	for _, culprit := range []int{0, 13} {
		t.Run(fmt.Sprint(culprit), func(t *testing.T) {
			s := newShop(t, landing.Local, "")
			var changes []landing.Change
			var outcomes []string
			for i := range 20 {
				file, outcome := fmt.Sprint("file", i), "landed"
				if i == culprit {
					file, outcome = "bad", "failed"
				}
				changes = append(changes, s.accept("commit "+file+" 1"))
				outcomes = append(outcomes, outcome)
			}
			results := s.land(strings.Join(outcomes, " "), changes...)
			Contains(t, results[culprit].Log, "saw bad")
			if len(s.checked) > 8 {
				t.Errorf("the check ran %d times", len(s.checked))
			}
		})
	}
}

func TestAConflictCountsOnlyAgainstWhatLanded(t *testing.T) {
	s := newShop(t, landing.Local, "")
	changes := []landing.Change{s.accept("commit readme one; commit bad 1"), s.accept("commit readme two"), s.accept("commit readme three"), s.accept("commit a 1")}
	prospect, err := landing.Forecast(t.Context(), s.Repository, changes[1], changes[2:])
	Must(t, err)
	Equal(t, "forecast", fmt.Sprint(prospect), "{[] map[3:[readme]]}")

	results := s.land("failed landed conflict landed", changes...)
	Equal(t, "files", results[2].Files, []string{"readme"})
	prospect, err = landing.Forecast(t.Context(), s.Repository, changes[2], nil)
	Must(t, err)
	Equal(t, "against the base", prospect.Base, []string{"readme"})
}

func TestNoChangeIsBlamedForABrokenBaseOrCheck(t *testing.T) {
	s := newShop(t, landing.Local, "commit bad 1")
	innocent := s.accept("commit a 1")
	Contains(t, s.land("waits", innocent)[0].Reason, "main fails the check even without")
	s.land("landed landed failed", innocent, s.accept("git rm -q bad; git commit -qm Mend"), s.accept("commit bad2 1"))

	s.Check = func(context.Context, string) (landing.Verdict, error) {
		return landing.Verdict{}, errors.New("no sandbox")
	}
	Contains(t, s.land("waits", s.accept("commit b 1"))[0].Reason, "could not run: no sandbox")
}

func TestABaseThatMovesDuringTheCheckIsCheckedAgain(t *testing.T) {
	eachWay(t, func(t *testing.T, s *shop) {
		change := s.accept("commit a 1")
		s.during = func() { s.Sh("commit theirs 1; git push -q 2>/dev/null || true") }
		s.land("landed", change)
		Equal(t, "files", s.base().Files("main"), "a readme theirs")
		Equal(t, "checked", s.checked[1], s.base().Sh("git rev-parse main"))
	})
}

func TestAPersonsFilesAreNeverOverwritten(t *testing.T) {
	for name, c := range map[string]struct{ person, change, file string }{
		"edited":            {"echo mine >readme", "commit readme new", "readme"},
		"staged":            {"echo mine >readme; git add readme", "git rm -q readme; git commit -qm x", "readme"},
		"assumed unchanged": {"git update-index --assume-unchanged readme; echo mine >readme", "commit readme new", "readme"},
		"untracked":         {"echo mine >notes", "commit notes new", "notes"},
		"ignored":           {"echo .env >.git/info/exclude; echo mine >.env", "echo new >.env; git add -f .env; git commit -qm x", ".env"},
		"in a folder":       {"echo '*.o' >.git/info/exclude; echo mine >src/x.o", "git rm -qr src; commit src new", "src/x.o"},
		"as a folder":       {"echo mine >out", "commit out/a new", "out"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, landing.Local, "commit src/x.c 1")
			blocked, free := s.accept(c.change), s.accept("commit other 1")
			s.during = func() { s.Sh(c.person) }
			results := s.land("waits landed", blocked, free)
			Equal(t, "in the way", results[0].Files, []string{c.file})
			Equal(t, "the files", s.Sh("cat other "+c.file), "1\nmine")
		})
	}
}

func TestTheBaseNeedNotBeCheckedOutHere(t *testing.T) {
	s := newShop(t, landing.Local, "git checkout -qb mine; echo edit >readme")
	s.land("landed", s.accept("commit readme new"))
	Equal(t, "the checkout", s.Sh("cat readme; git branch --show-current"), "edit\nmine")

	s.Sh("git worktree add -q ../linked main")
	s.land("landed", s.accept("commit a 1"))
	Equal(t, "a linked one", s.Beside("linked").Sh("cat a; git status --porcelain"), "1")

	change := s.accept("commit b 1")
	s.Beside("linked").Sh("GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD")
	Contains(t, s.land("waits", change)[0].Reason, "unfinished")
}

func TestALocalBaseCatchesUpFirst(t *testing.T) {
	s := newShop(t, landing.Push, "")
	s.Way = landing.Local
	s.Clone("other").Sh("commit theirs 1; git push -q")
	s.land("landed", s.accept("commit a 1"))
	Equal(t, "files", s.Sh("echo *"), "a readme theirs")
	Equal(t, "the upstream", s.Beside("origin.git").Files("main"), "readme theirs")
}

func TestLandingRunsNothingThatTheRepositorySupplies(t *testing.T) {
	s := newShop(t, landing.Push, "commit .gitattributes '* filter=spy merge=spy diff=spy'; commit list \"$(seq 9)\"; git push -q")
	changes := []landing.Change{s.accept("commit list \"$(seq 0 9)\""), s.accept("commit list \"$(seq 10)\"")}
	s.Sh(`printf '#!/bin/sh\ntouch "%s/../ran"; exit 1\n' "$PWD" >../spy; chmod +x ../spy; mkdir -p .git/hooks
		for hook in pre-push post-merge reference-transaction post-index-change; do cp ../spy .git/hooks/$hook; done
		for key in filter.spy.clean filter.spy.smudge merge.spy.driver diff.spy.textconv core.fsmonitor; do git config $key "$(dirname "$PWD")/spy"; done
		git config filter.spy.required true; git config merge.ff false; git config branch.main.mergeOptions --squash; touch list`)
	s.land("landed", changes[0])
	s.Way = landing.Local
	s.land("landed", changes[1])
	_, err := landing.Origin(t.Context(), s.Repository, "list", 1)
	Must(t, err)
	Equal(t, "the list", s.Sh("cat list"), s.Sh("seq 0 10"))
	Lacks(t, s.Sh("ls .."), "ran")
}

func TestLandingSignsIfThePersonDoes(t *testing.T) {
	if _, err := exec.LookPath("ssh-keygen"); err != nil {
		t.Skip("ssh-keygen is not installed")
	}
	s := newShop(t, landing.Local, "")
	change := s.accept("commit a 1")
	s.Sh(`git config commit.gpgSign true; git config gpg.format ssh; git config user.signingKey "$PWD/../key"`)
	s = shopIn(s.Folder, landing.Local)
	Contains(t, s.land("waits", change)[0].Reason, "could not be signed")
	s.Sh("ssh-keygen -q -t ed25519 -N '' -f ../key")
	s.land("landed", change)
	Contains(t, s.Sh("git cat-file commit main"), "BEGIN SSH SIGNATURE")
}

func TestAPushHoldsNoUnpushedCommit(t *testing.T) {
	s := newShop(t, landing.Push, "commit private 1")
	independent, dependent := s.accept("commit a 1"), s.accept("commit private 2")
	Contains(t, s.land("waits", dependent)[0].Reason, "builds on commits that are not on origin/main")
	s.land("landed", independent)
	Lacks(t, s.base().Sh("git log --all --name-only"), "private")
}

func TestAProtectedBranchMakesAChangeWait(t *testing.T) {
	s := newShop(t, landing.Push, "")
	change := s.accept("commit a 1")
	s.base().Sh(`mkdir -p hooks; printf '#!/bin/sh\necho protected branch >&2; exit 1\n' >hooks/pre-receive; chmod +x hooks/pre-receive`)
	Contains(t, s.land("waits", change)[0].Reason, "refused", "protected branch")
	s.base().Sh("rm hooks/pre-receive")
	shopIn(s.Clone("other"), landing.Push).land("landed", change)
}

func TestABranchIsPushedForAPullRequest(t *testing.T) {
	s := newShop(t, landing.Push, "")
	push := func(change landing.Change, outcome landing.Outcome) landing.Result {
		t.Helper()
		change.Branch = "delta/1-x"
		s.Way = landing.PullRequest
		defer func() { s.Way = landing.Push }()
		return s.land(string(outcome), change)[0]
	}
	Contains(t, push(s.accept("commit bad 1"), landing.Failed).Log, "saw bad")
	change := s.accept("commit a 1")
	Equal(t, "commit", push(change, landing.Pushed).Commit, change.Head)

	s.Sh("commit private 1")
	rewritten := s.accept("commit b 1")
	commit := push(rewritten, landing.Pushed).Commit
	Equal(t, "again", push(rewritten, landing.Pushed).Commit, commit)
	Equal(t, "files", s.base().Files("delta/1-x"), "b readme")
	Lacks(t, s.base().Sh("git log --all --name-only"), "private")

	// As GitHub's button does, somebody merges a newer main into the branch. The next attempt must not undo that.
	other := s.Clone("other")
	other.Sh("commit newer 1; git checkout -q delta/1-x; git merge -q --no-edit main; git push -q --all")
	s.Sh("git reset -q --hard HEAD~")
	last := s.accept("commit c 1")
	push(last, landing.Pushed)
	Equal(t, "the pull request", s.base().Sh("git diff --name-only main...delta/1-x"), "c")

	other.Sh("git pull -q; commit theirs 1; git push -q")
	Contains(t, push(s.accept("commit d 1"), landing.Waits).Reason, "has commits that this change lacks")

	other.Sh("git checkout -q main; git merge -q --squash delta/1-x; git commit -qm Squashed; git push -q")
	push(last, landing.Landed)
}

func TestAMoveThatAPowerCutStoppedIsRecovered(t *testing.T) {
	for name, script := range map[string]string{
		"before the files": "true",
		"among the files":  "echo new >readme; : >a; rm gone; touch -t 202001010000 .git/index.lock",
		"before the ref":   "git read-tree -m -u main delta/1-x",
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, landing.Local, "commit gone 1; commit notes 1; echo mine >notes")
			change := s.accept("commit readme new; commit a 1; commit z/z 1; git rm -q gone; git commit -qm x")
			journal := fmt.Sprintf(`{"dir": %q, "ref": "refs/heads/main", "old": %q, "new": %q}`, s.Dir, change.Base, change.Head)
			s.Sh("echo '" + journal + "' >.git/delta/landing.journal; touch -t 202001010000 .git/delta/landing.journal; " + script)
			s.land("landed", change)
			Equal(t, "the checkout", s.Sh("cat a readme z/z; git status --porcelain"), "1\nnew\n1\n M notes")
		})
	}
}

func TestALockOfThePersonsIsLeftAlone(t *testing.T) {
	s := newShop(t, landing.Local, "")
	change := s.accept("commit a 1")
	s.during = func() { s.Sh("touch .git/index.lock") }
	Contains(t, s.land("waits", change)[0].Reason, "another git is at work")
	s.Sh("rm .git/index.lock")
	s.land("landed", change)
}

func TestTheGitFolderMayBeElsewhere(t *testing.T) {
	s := newShop(t, landing.Local, "git init -q --separate-git-dir ../apart; echo mine >notes")
	s.land("landed waits", s.accept("commit a 1"), s.accept("commit notes theirs"))
	Equal(t, "the files", s.Sh("cat a notes"), "1\nmine")
}

func TestAChangeTooLargeToReviewWaitsForAPersonToMergeIt(t *testing.T) {
	s := newShop(t, landing.Local, "")
	huge := s.accept("commit a 1")
	huge.Digest = ""
	Contains(t, s.land("waits landed", huge, s.accept("commit b 1"))[0].Reason, "too large")
	Equal(t, "files", s.Files("main"), "b readme")
	s.Sh("git merge -q --no-edit " + huge.Head)
	s.land("landed", huge)
}
