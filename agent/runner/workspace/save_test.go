//go:build unix

package workspace_test

import (
	"os"
	"strings"
	"testing"

	"delta/agent/runner/git/gittest"
	"delta/agent/runner/workspace"
	. "delta/daemon/daemontest"
)

func TestNoWorkIsLost_WhereverTheAgentLeftIt(t *testing.T) {
	for name, script := range map[string]string{
		"committed":            "commit work done",
		"detached":             "git checkout -q --detach; commit work done",
		"on its own branch":    "git checkout -qb mine; commit work done",
		"on the base":          "git checkout -q main; commit work done",
		"back on the base":     "commit work done; git checkout -q main",
		"untracked and unseen": "git config status.showUntrackedFiles no; echo done >work",
		"staged":               "echo done >work; git add work",
		"assumed unchanged":    "commit work draft; git update-index --assume-unchanged work; echo done >work",
		"skipped":              "commit work draft; git update-index --skip-worktree work; echo done >work",
		"sparse":               "git sparse-checkout set --no-cone /nothing; echo done >work",
		"once a folder":        "commit work/a draft; rm -r work; echo done >work",
		"on an orphan branch":  "git checkout -q --orphan new; commit work done",
		"behind locks":         "echo done >work; touch .git/index.lock .git/HEAD.lock .git/refs/heads/delta/" + first + ".lock",
		"without .git":         "commit work done; rm -rf .git",
		"in a new repository":  "rm -rf .git; git init -q; git config user.name x; git config user.email x@x; commit work done",
		"with a broken .git":   "commit work done; echo '[' >.git/config; echo junk >.git/index; echo junk >.git/HEAD; rm .git/objects/info/alternates",
		"unreadable":           "echo done >work; chmod 0 work",
		"with odd settings":    "git config core.worktree /tmp; git config commit.gpgSign true; git config log.showSignature true; echo done >work",
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "")
			change := s.enter(first).finish(script)
			Equal(t, "files", s.changed(change), "work")
			Equal(t, "branch", s.Sh("git rev-parse delta/"+first), change.Head)
			Equal(t, "for a dependent", s.enter(second, s.work(1, change)).sh("cat work readme"), "done\nstart")

			again := s.enter(first)
			Equal(t, "for the next holder", again.sh("cat work; git symbolic-ref --short HEAD"), "done\ndelta/"+first)
			Equal(t, "saved again", again.save().Head, change.Head)
		})
	}
}

func TestNoWorkIsLost_WhatIsNotInTheChangeIsKeptAndNamed(t *testing.T) {
	s := newShop(t, "commit .gitignore 'out/'")
	h := s.enter(first)
	h.sh("mkdir out; touch out/from-setup")
	Must(t, h.SetupDone(t.Context()))
	change := h.finish(`git checkout -qb idea; commit idea good; git checkout -q -
		echo one >readme; git stash -q; echo two >readme; git stash -qm second
		git init -q tool; (cd tool; git config user.name x; git config user.email x@x; commit a made; echo loose >b)
		git init -q empty; echo new >empty/c
		echo 42 >out/result; commit work done`)
	Equal(t, "files", s.changed(change), "work")
	Equal(t, "branch", s.kept(change, "branch idea", "idea"), "good")
	Equal(t, "older stash", s.kept(change, "WIP", "readme"), "one")
	Equal(t, "stash", s.kept(change, "second", "readme"), "two")
	Equal(t, "nested", s.kept(change, "in tool", "a")+s.kept(change, "in tool", "b"), "madeloose")
	Equal(t, "nested, with no commit", s.kept(change, "in empty", "c"), "new")
	Equal(t, "ignored", strings.Join(change.Ignored, " "), "out/result")

	again := s.enter(first)
	Equal(t, "fresh", again.Fresh, false)
	Contains(t, again.notes(), "branch idea")
	Equal(t, "kept, each once", len(again.save().Kept), 5)
}

func TestNoWorkIsLost_TheBranchLosesNoCommit(t *testing.T) {
	branch := "delta/" + first
	byHand := func(s *shop, script string) {
		s.Sh("git checkout -q " + branch + "; " + script + "; git checkout -q main")
	}

	t.Run("the agent rewrites it", func(t *testing.T) {
		s := newShop(t, "")
		old := s.enter(first).finish("commit old first")
		earlier := s.work(1, old)
		change := s.ask(workspace.Request{Name: first, Earlier: &earlier}).finish("git reset -q --hard main; commit new second")
		Equal(t, "files", s.changed(change), "new")
		Equal(t, "the old commit", s.kept(change, "rewritten", "old"), "first")
		Equal(t, "what was dropped stays so", s.changed(s.ask(workspace.Request{Name: first, Earlier: &earlier}).finish("")), "new")
	})
	t.Run("a person commits between runs, and in one", func(t *testing.T) {
		s := newShop(t, "")
		s.enter(first).finish("commit a 1")
		byHand(s, "commit between 2")
		h := s.enter(first)
		h.sh("test -f between; commit b 3")
		byHand(s, "commit during 4")
		Equal(t, "files", s.changed(h.save()), "a b between during")
		Equal(t, "saved again", s.changed(h.finish("commit c 5")), "a b between c during")
		Equal(t, "on the branch", s.Files(branch), "a b between c during readme")
	})
	t.Run("their commit conflicts", func(t *testing.T) {
		s := newShop(t, "")
		s.enter(first).finish("commit a 1")
		h := s.enter(first)
		byHand(s, "commit a theirs")
		h.sh("commit a mine")
		change := h.save()
		Contains(t, strings.Join(change.Unfinished, ""), "lacks the commits on the branch")
		Equal(t, "both", s.Sh("git show "+branch+":a "+change.Branch+":a"), "theirs\nmine")
		change = h.finish("git merge -q " + s.Sh("git rev-parse "+branch) + " || commit a both")
		Equal(t, "branch", change.Branch, branch)
		Equal(t, "kept", len(change.Kept), 0)
	})
	t.Run("a person has it checked out", func(t *testing.T) {
		s := newShop(t, "")
		s.enter(first).finish("commit a 1")
		s.Sh("git worktree add -q ../look " + branch)
		change := s.enter(first).finish("commit b 2")
		Equal(t, "their checkout", s.Beside("look").Sh("git status --porcelain"), "")
		Equal(t, "the work", s.Files(change.Branch), "a b readme")
		s.Sh("git worktree remove ../look")
		Equal(t, "later", s.enter(first).finish("").Branch, branch)
	})
	t.Run("the task starts again", func(t *testing.T) {
		s := newShop(t, "")
		earlier := s.work(1, s.enter(first).finish("commit old 1"))
		h := s.enter(first)
		h.sh("echo unsaved >more")
		h.Leave()
		h = s.ask(workspace.Request{Name: first, Earlier: &earlier, Restart: true})
		Equal(t, "files", h.sh("ls"), "readme")
		h.Leave()
		change := s.ask(workspace.Request{Name: first, Earlier: &earlier}).finish("commit new 2")
		Equal(t, "changed", s.changed(change), "new")
		Equal(t, "the old work", s.kept(change, "started again", "more"), "unsaved")
	})
}

func TestNoWorkIsLost_AKilledRunCostsTheNextNothing(t *testing.T) {
	diverged := "git checkout -qb other; commit a other; git checkout -q -; commit a mine; commit b later; "
	for name, script := range map[string]string{
		"half a rebase":      diverged + "git rebase other || touch .git/index.lock",
		"half a merge":       diverged + "git merge other || true",
		"half a cherry-pick": diverged + "git cherry-pick other || true",
		"a damaged rebase":   diverged + "mkdir .git/rebase-merge",
		"half a bisection":   diverged + "git bisect start HEAD main",
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "")
			killed := s.enter(first)
			killed.sh(script + "; echo loose >c")
			killed.Leave()
			change := s.enter(first).finish("commit d next")
			Equal(t, "files", s.changed(change), "a b c d")
			Equal(t, "a", s.Sh("git show "+change.Head+":a"), "mine")
		})
	}
}

func TestNoWorkIsLost_ADeletedWorkspaceComesBackFromItsBranch(t *testing.T) {
	s := newShop(t, "")
	h := s.enter(first)
	Must(t, h.SetupDone(t.Context()))
	h.finish("commit a 1")
	Must(t, os.RemoveAll(s.Dir+".worktrees"))
	h = s.enter(first)
	Equal(t, "fresh", h.Fresh, true)
	Equal(t, "files", s.changed(h.finish("commit b 2")), "a b")
}

func TestNoWorkIsLost_PruningBreaksNoWorkspace(t *testing.T) {
	s := newShop(t, "commit a dropped")
	h := s.enter(first)
	s.Sh("git reset -q --hard HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now")
	Equal(t, "files", s.changed(h.finish("git fsck; commit b 1")), "b")
}

func TestNoWorkIsLost_AWorktreeOfTheFirstReleaseIsTakenOver(t *testing.T) {
	s := newShop(t, `for name in `+first+` `+second+`; do git worktree add -q -b delta/$name "$PWD.worktrees/$name"; done
		(cd "$PWD.worktrees/`+first+`"; commit a 1; echo loose >b; echo edited >readme)
		(cd "$PWD.worktrees/`+second+`"; commit c 1); rm -r "$PWD.worktrees/`+second+`"`)
	change := s.enter(first).finish("commit d 2")
	Equal(t, "files", s.changed(change), "a b d readme")
	Equal(t, "branch", change.Branch, "delta/"+first)
	Equal(t, "one deleted by hand", s.changed(s.enter(second).finish("commit e 2")), "c e")
	Equal(t, "worktrees", s.Sh("git worktree list | wc -l"), "1")
	Equal(t, "a dependency", s.enter(third, workspace.Work{Task: 2, Branch: "delta/" + second}).sh("cat c"), "1")
}

func TestNoWorkIsLost_ThePersonsSettingsAndHooksHaveNoPart(t *testing.T) {
	home := gittest.Folder{T: t, Dir: t.TempDir()}
	s := &shop{Folder: gittest.New(t, "--object-format=sha256")}
	s.Sh("commit .gitattributes '* filter=spy diff=spy merge=spy'; git config --remove-section user; echo '*.mine' >.git/info/exclude")
	home.Sh(`printf '#!/bin/sh\ntouch "%s/ran"; exit 1\n' "$PWD" >spy; chmod +x spy; mkdir hooks; echo '*.swp' >ignore
		for hook in pre-commit post-checkout reference-transaction post-index-change pre-merge-commit; do cp spy hooks/$hook; done
		global() { git config --file .gitconfig "$@"; }
		global core.hooksPath "$PWD/hooks"; global core.fsmonitor "$PWD/spy"; global gpg.program "$PWD/spy"; global commit.gpgSign true
		global diff.external "$PWD/spy"; global diff.noprefix true; global diff.context 0; global merge.ff only; global color.ui always
		global core.autocrlf true; global core.excludesFile '~/ignore'; global user.useConfigOnly true; global safe.bareRepository explicit`)
	s.Sh(`for key in filter.spy.clean filter.spy.smudge diff.spy.textconv merge.spy.driver; do git config $key '` + home.Dir + `/spy'; done`)
	t.Setenv("HOME", home.Dir)
	t.Setenv("GIT_DIR", "/nowhere")
	t.Setenv("GIT_INDEX_FILE", "/nowhere/index")

	one := s.enter(first).finish("commit a 1; touch x.swp x.mine; git status --porcelain | wc -l | grep -qx ' *0'")
	two := s.enter(second).finish("commit b 2")
	change := s.enter(third, s.work(1, one), s.work(2, two)).finish(`printf 'start\r\nmore\r\n' >readme`)
	Contains(t, s.diff(change), "--- a/readme\n+++ b/readme\n@@ -1 +1,2 @@\n start\n+more\n")
	Equal(t, "files", change.Files, 1)
	Lacks(t, home.Sh("ls"), "ran")
}

func TestARunIsConfined_WhatItPlantsInItsWorkspaceReachesNothing(t *testing.T) {
	for name, script := range map[string]string{
		"a gitdir file": `rm -rf .git; echo "gitdir: $REPOSITORY/.git" >.git`,
		"a link":        `rm -rf .git; ln -s "$REPOSITORY/.git" .git`,
		"a common dir":  `echo "$REPOSITORY/.git" >.git/commondir`,
		"a work tree":   `git config core.worktree "$REPOSITORY"`,
		"a filter":      `echo '* filter=x' >.git/info/attributes; git config filter.x.clean "touch '$REPOSITORY/ran'; cat"`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "echo private >notes")
			s.enter(second).finish("commit other 1")
			change := s.enter(first).finish("REPOSITORY='" + s.Dir + "'; test ! -e \"$REPOSITORY/notes\"; test ! -e ../" + second + "; echo done >work; " + script)
			Equal(t, "files", s.changed(change), "work")
			Equal(t, "the person's checkout", s.Sh("git status --porcelain; git log --format=%s"), "?? notes\nstart")
		})
	}
}

func TestARunIsConfined_AMalformedCommitIsRefused(t *testing.T) {
	s := newShop(t, "")
	h := s.enter(first)
	h.sh(`tree=$(printf '100644 blob %s\t.git\n' $(git rev-parse HEAD:readme) | git mktree)
		git update-ref HEAD $(git commit-tree -p HEAD -m bad $tree)`)
	_, err := h.Save(t.Context())
	if err == nil {
		t.Fatal("a tree with .git in it was taken")
	}
	Contains(t, err.Error(), "refused", h.Dir)
	h.Leave()
	Contains(t, s.ask(workspace.Request{Name: first, Restart: true}).notes(), "could not be saved")
}
