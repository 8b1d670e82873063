//go:build unix

package runner_test

import (
	"os"
	"path/filepath"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestAfterInitTheRepositoryNeedsNoAgentOrProject(t *testing.T) {
	s := newShop(t)
	s.commit(".gitignore", ".env\ninstalled\n")
	s.commit(".worktreeinclude", ".env\n")
	Must(t, os.WriteFile(filepath.Join(s.repository, ".env"), []byte("MODE=test\n"), 0o600))
	Contains(t, s.init("--setup", "touch installed", "--check", "test -f installed"), "The project shop is ready", "It passed")
	s.Operator.NewTask("of no project")
	s.person("task", "add", "of this one").exits(0)

	Contains(t, s.start(`test -f installed; cat .env; touch work`).exits(0), "shop-runner is waiting", "MODE=test", "task 2 in review")
	Lacks(t, s.diff(s.Operator.Get("2").Task), "MODE=test")

	again := s.person("init", "--land", "off").exits(0)
	Contains(t, again, "touch installed", "off")
	Lacks(t, again, "shop-runner-2")
}

func TestInitNamesWhatTheSandboxDenied(t *testing.T) {
	s := newShop(t)
	outside := filepath.Join(filepath.Dir(s.repository), "home", "tools")
	Must(t, os.Mkdir(outside, 0o755))
	Contains(t, s.init("--check", `touch "$HOME/tools/stamp"`), "the check failed", "deltad init --allow-write", outside)
	Contains(t, s.init("--allow-write", outside), "It passed")
}

func TestARunnerLeavesTheTasksOfAnotherRepositoryAlone(t *testing.T) {
	s := newShop(t)
	web := s.repository + " web"
	s.git("init", web)
	Call(s.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "web"})
	Call(s.Operator, protocol.EvidenceSetRepository, protocol.Repository{ProjectID: "web", Path: web})
	s.Operator.NewTask("for the web", func(f *protocol.TaskFields) { f.ProjectID = "web" })
	s.Operator.NewTask("for anywhere")
	Contains(t, s.start(`true`).exits(0), "task 2 in review")
	Contains(t, s.start(`true`, "--project", "web").exits(6), "tied to another repository")
}

func TestARunIsConfined_ItReachesNeitherTheDaemonsFilesNorTheRepository(t *testing.T) {
	s := newShop(t)
	s.commit("tracked", "")
	Must(t, os.WriteFile(filepath.Join(s.repository, "private-notes"), []byte("mine"), 0o600))
	s.Operator.NewTask("work")
	before := s.git("rev-parse", "main")
	s.env = append(s.env, "REAL_HOME="+string(s.Home), "CHECKOUT="+s.repository, "DELTA_KEY="+s.worker.Key)
	printed := s.start(`
		try() { if "$@" > /dev/null 2>&1; then echo "REACHED: $*"; fi; }
		try cat "$REAL_HOME/delta.db"
		try cat "$REAL_HOME/keys/w.key"
		try env DELTA_HOME="$REAL_HOME" deltad task list
		try cat "$CHECKOUT/private-notes"
		try touch "$CHECKOUT/.git/hooks/post-checkout"
		git commit -q --allow-empty -m mine
		try git push "$CHECKOUT" HEAD:main
		env > "$SCRATCH/env"`).exits(0)
	Lacks(t, printed, "REACHED")
	Lacks(t, s.read("env"), s.worker.Key, "DELTA_AGENT")
	Equal(t, "main", s.git("rev-parse", "main"), before)
}

func TestInitSaysWhatTasksCannotStartFrom(t *testing.T) {
	s := newShop(t)
	s.commit("edited", "")
	for _, name := range []string{"edited", "new"} {
		Must(t, os.WriteFile(filepath.Join(s.repository, name), []byte("mine"), 0o644))
	}
	Contains(t, s.init(), "will not see your uncommitted edited, new.")
	Contains(t, s.init("--land", "push"), "until main has an upstream")
	s.git("tag", "v1")
	Contains(t, s.init("--land", "local", "--base", "v1"), "not a local branch")
	Contains(t, s.person("init", "--base", "mian").exits(1), `"mian" does not exist`)
	s.repository += " next door"
	Must(t, os.Mkdir(s.repository, 0o755))
	s.git("init")
	Contains(t, s.person("init").exits(1), "has no commit yet", "git commit")
}

func TestTheScriptThatAPersonNamesRunsThoughItsFolderIsHidden(t *testing.T) {
	s := newShop(t)
	script := filepath.Join(s.repository, "agent.sh")
	Must(t, os.WriteFile(script, []byte("#!/bin/sh\necho \"it sees $(ls \"$(dirname \"$0\")\" | xargs).\"\n"), 0o755))
	Must(t, os.WriteFile(filepath.Join(s.repository, "private-notes"), nil, 0o600))
	for _, command := range [][]string{{"./agent.sh"}, {"sh", "-e", "agent.sh"}, {"sh", script}} {
		s.Operator.NewTask("work")
		Contains(t, s.launch(s.env, "", append([]string{"run", "--"}, command...)...).exits(0), "it sees agent.sh.", "in review")
	}
}
