//go:build unix

package workspace_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"delta/agent/runner/git/gittest"
	"delta/agent/runner/sandbox"
	"delta/agent/runner/workspace"
	. "delta/daemon/daemontest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

const (
	first  = "1-aaaaaaaa"
	second = "2-bbbbbbbb"
	third  = "3-cccccccc"
)

// shop is a person's repository.
type shop struct {
	gittest.Folder
	repository *workspace.Repository
}

func newShop(t *testing.T, script string) *shop {
	t.Helper()
	t.Parallel()
	s := &shop{Folder: gittest.New(t)}
	s.Sh(script)
	return s
}

func (s *shop) open() *workspace.Repository {
	s.T.Helper()
	if s.repository == nil {
		var err error
		s.repository, err = workspace.Open(s.T.Context(), s.Dir, "")
		Must(s.T, err)
		s.T.Cleanup(s.repository.Close)
	}
	return s.repository
}

// holder is an agent in a workspace.
type holder struct {
	*workspace.Workspace
	t testing.TB
}

func (s *shop) enter(name string, requires ...workspace.Work) holder {
	s.T.Helper()
	return s.ask(workspace.Request{Name: name, Requires: requires})
}

func (s *shop) ask(request workspace.Request) holder {
	s.T.Helper()
	w, err := s.open().Enter(s.T.Context(), request)
	Must(s.T, err)
	s.T.Cleanup(w.Leave)
	return holder{Workspace: w, t: s.T}
}

func runIn(t testing.TB, policy sandbox.Policy, script string) string {
	t.Helper()
	var out strings.Builder
	err := policy.Run(t.Context(), sandbox.Command{Args: []string{"sh", "-c", gittest.ShellSetup + script}, Stdout: &out, Stderr: &out})
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, &out)
	}
	return strings.TrimSpace(out.String())
}

func (h holder) sh(script string) string {
	h.t.Helper()
	return runIn(h.t, h.Policy, script)
}

func (h holder) save() workspace.Change {
	h.t.Helper()
	change, err := h.Save(h.t.Context())
	Must(h.t, err)
	return change
}

// finish runs a script, and hands in.
func (h holder) finish(script string) workspace.Change {
	h.t.Helper()
	defer h.Leave()
	h.sh(script)
	change := h.save()
	Equal(h.t, "unfinished", strings.Join(change.Unfinished, " "), "")
	return change
}

func (h holder) notes() string { return strings.Join(h.Notes, "\n") }

func (s *shop) work(task int64, change workspace.Change) workspace.Work {
	return workspace.Work{Task: task, Branch: change.Branch, Commit: change.Head, Fetch: func(ctx context.Context, out io.Writer) error {
		return s.open().Bundle(ctx, change.Base, change.Head, out)
	}}
}

func (s *shop) diff(change workspace.Change) string {
	s.T.Helper()
	var out strings.Builder
	Must(s.T, s.open().Diff(s.T.Context(), change.Base, change.Head, &out))
	return out.String()
}

func (s *shop) changed(change workspace.Change) string {
	s.T.Helper()
	return strings.ReplaceAll(s.Sh("git diff-tree -r --name-only "+change.Base+" "+change.Head), "\n", " ")
}

// kept returns a file from the kept work whose description has some words, after the person has pruned.
func (s *shop) kept(change workspace.Change, words, file string) string {
	s.T.Helper()
	for _, kept := range change.Kept {
		if strings.Contains(kept.What, words) {
			ref, gitDir, inSubmodule := strings.Cut(kept.Where, " in ")
			if !inSubmodule {
				gitDir = ".git"
			}
			return s.Sh("export GIT_DIR='" + gitDir + "'; git gc -q --prune=now; git show " + ref + ":" + file)
		}
	}
	s.T.Fatalf("nothing like %q in %v", words, change.Kept)
	return ""
}
