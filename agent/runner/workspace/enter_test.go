//go:build unix

package workspace_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"delta/agent/runner/sandbox"
	"delta/agent/runner/workspace"
	. "delta/daemon/daemontest"
)

const withSubmodule = `git init -q -b main ../library; (cd ../library; git config user.name x; git config user.email x@x; commit code 1)
	git -c protocol.file.allow=always submodule -q add ../library lib; git commit -qm 'Add a library'
	commit .gitignore .env; commit .worktreeinclude .env; echo secret >.env`

func TestAWorkspaceCanRun(t *testing.T) {
	s := newShop(t, withSubmodule+"; git tag -am one v1; rm -rf ../library")
	s.Publish()
	s.Clone("other").Sh("commit newer 1; git push -q")
	h := s.enter(first)
	Equal(t, "found", h.sh("cat .env lib/code newer; git describe --abbrev=0; git config user.name; git diff main; git status -s; git submodule status | cut -c1"),
		"secret\n1\n1\nv1\nAda")

	change := h.finish("echo >.gitignore; git add .env")
	Equal(t, "files", s.changed(change), ".gitignore")
	h = s.enter(first)
	h.sh("git add .env; git commit -qm oops; git rm -q --cached .env; git commit -qm undo")
	Contains(t, strings.Join(h.save().Unfinished, ""), "adds .env")
}

func TestNoWorkIsLost_InASubmodule(t *testing.T) {
	s := newShop(t, withSubmodule)
	change := s.enter(first).finish("cd lib; commit code 2; echo loose >more")
	Equal(t, "files", s.changed(change), "lib")
	Equal(t, "kept", s.kept(change, "in lib", "more"), "loose")
	Equal(t, "for a dependent", s.enter(second, s.work(1, change)).sh("cat lib/code"), "2")

	checkout, err := s.open().Checkout(t.Context(), change.Head, sandbox.Policy{})
	Must(t, err)
	Equal(t, "for the check", runIn(t, checkout.Policy, "cat lib/code .env; ls lib; git rev-parse HEAD"), "2\nsecret\ncode\n"+change.Head)
	Must(t, checkout.Remove())
	Lacks(t, s.Sh(`ls -a "$PWD.worktrees" .git/delta; git for-each-ref`), "check-")
}

func TestASubmoduleFollowsTheBase(t *testing.T) {
	s := newShop(t, withSubmodule)
	s.enter(first).finish("commit a 1")
	// The person's copy of the submodule lacks the commit that main now names.
	s.Sh("git update-index --cacheinfo 160000,$(cd ../library; commit code 2; git rev-parse HEAD),lib; git commit -qm Update")
	Equal(t, "left behind by a merge", s.changed(s.enter(first).finish("git merge -q --no-edit main")), "a")
	Equal(t, "for the next holder", s.enter(first).sh("cat lib/code"), "2")
}

func TestOpen(t *testing.T) {
	s := newShop(t, "commit sub/file 1; commit .gitattributes '*.psd filter=lfs'; git worktree add -q ../linked; git config uploadpack.allowFilter true")
	open := func(dir, base string) (*workspace.Repository, error) { return workspace.Open(t.Context(), dir, base) }
	s.Publish().Sh("git config uploadpack.allowFilter true")
	s.Sh("git remote add fork https://ada:token@example.com/shop.git")

	r, err := open(s.Beside("linked").Dir+"/sub", "")
	Must(t, err)
	Equal(t, "repository", [3]string{r.Top, r.GitDir, r.Base}, [3]string{s.Beside("linked").Dir, s.Dir + "/.git", "linked"})
	Equal(t, "remote", r.Remotes[1], "https://example.com/shop.git")

	_, err = open(t.TempDir(), "")
	Equal(t, "outside git", errors.Is(err, workspace.ErrNoRepository), true)
	_, err = open(s.Dir, "nope")
	Contains(t, err.Error(), `"nope" does not exist`)
	_, err = open(s.Clone("partial", "--filter=blob:none").Dir, "")
	Contains(t, err.Error(), "partial clone")

	shallow := &shop{Folder: s.Clone("shallow", "--depth=1")}
	Equal(t, "in a shallow clone", shallow.changed(shallow.enter(first).finish("git log >/dev/null; commit a 1")), "a")

	s.Sh("commit art.psd pointer")
	_, err = open(s.Dir, "")
	Contains(t, err.Error(), "art.psd", "Git LFS")
}

func TestAnUpstreamThatHangsDoesNotStallClaims(t *testing.T) {
	s := newShop(t, "")
	s.Publish()
	s.Sh("git config remote.origin.uploadpack 'sleep 600; :'")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, name := range []string{first, second} {
		w, err := s.open().Enter(ctx, workspace.Request{Name: name})
		Must(t, err)
		w.Leave()
	}
}

func TestAWorkspaceHasOneHolder(t *testing.T) {
	s := newShop(t, "")
	s.enter(first)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := s.open().Enter(ctx, workspace.Request{Name: first})
	Equal(t, "the second waits", errors.Is(err, context.DeadlineExceeded), true)
}

func TestHalfACloneIsMadeAgain(t *testing.T) {
	s := newShop(t, "commit .gitignore .env; commit .worktreeinclude .env; echo secret >.env")
	for wait := time.Millisecond; ; wait += wait / 2 {
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		w, err := s.open().Enter(ctx, workspace.Request{Name: first})
		cancel()
		if err == nil {
			w.Leave()
			break
		}
		if wait > time.Minute {
			t.Fatal(err)
		}
	}
	Equal(t, "changes", s.enter(first).finish("test -f .env").Files, 0)
}

func TestNoWorkIsLost_AFinishedWorkspaceIsSavedAndSweptAfterAWeek(t *testing.T) {
	s := newShop(t, "")
	for _, name := range []string{first, second, third} {
		h := s.enter(name)
		h.sh("echo unsaved >work; mkdir -p locked/in; chmod a-w locked")
		h.Leave()
	}
	s.enter("4-in-use")
	finished := map[string]time.Duration{first: workspace.Retention + time.Hour, second: time.Hour, "4-in-use": 2 * workspace.Retention}
	Must(t, s.open().Sweep(t.Context(), sandbox.Policy{}, func(name string) (time.Time, bool) {
		ago, isFinished := finished[name]
		return time.Now().Add(-ago), isFinished
	}))
	Equal(t, "left", s.Sh(`cd "$PWD.worktrees"; echo *`), second+" "+third+" 4-in-use")
	Equal(t, "kept", s.Sh("git show $(git for-each-ref --format='%(refname)' refs/delta/kept/"+first+"):work"), "unsaved")
	Lacks(t, s.Sh("git for-each-ref refs/delta/pins"), first)
	s.Sh(`chmod -R u+w "$PWD.worktrees"`)
	_, err := os.Stat(s.Dir + ".worktrees/.state/" + first)
	Equal(t, "its state is gone", errors.Is(err, os.ErrNotExist), true)
}
