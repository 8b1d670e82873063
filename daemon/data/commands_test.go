package data_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

// deltad runs the real program with the operator's passphrase on its input, and returns all that it printed.
func deltad(t *testing.T, home client.Home, succeeds bool, args ...string) string {
	t.Helper()
	return deltadWith(t, []string{client.EnvHome + "=" + string(home)}, succeeds, args...)
}

func deltadWith(t *testing.T, environment []string, succeeds bool, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), Binary(t, "deltad"), args...)
	command.Env, command.Stdin = environment, strings.NewReader(Passphrase+"\n")
	printed, err := command.CombinedOutput()
	Equal(t, string(printed), err == nil, succeeds)
	return string(printed)
}

func private(t *testing.T, path string) string {
	t.Helper()
	info, err := os.Stat(path)
	Must(t, err)
	Equal(t, "the mode of "+path, info.Mode(), 0o600)
	content, err := os.ReadFile(path)
	Must(t, err)
	return string(content)
}

func TestALiveDatabaseIsBackedUpAndRestored(t *testing.T) {
	t.Parallel()
	Binary(t, "deltad")
	d := Start(t, OnSQLite, RealClock)
	agent, backup := d.Worker("agent"), filepath.Join(t.TempDir(), "a backup?#%.db")
	kept := agent.NewTask("kept")
	stop, stopped := make(chan struct{}), make(chan error)
	go func() {
		var err error
		for ; err == nil; _, err = protocol.TasksCreate.Call(t.Context(), agent, protocol.NewTask{TaskFields: protocol.TaskFields{Content: "meanwhile"}}) {
			select {
			case <-stop:
				stopped <- nil
				return
			default:
			}
		}
		stopped <- err
	}()
	deltad(t, d.Home, true, "backup", backup)
	close(stop)
	Must(t, <-stopped)
	lost := agent.NewTask("lost")

	content := private(t, backup)
	Contains(t, deltad(t, d.Home, false, "backup", backup), "exists already")
	Contains(t, deltad(t, d.Home, false, "restore", backup), "deltad stop")
	d.Stop()
	for _, damaged := range []string{"", "not a database", content[:len(content)/2]} {
		Must(t, os.WriteFile(backup+".bad", []byte(damaged), 0o600))
		refusal := deltad(t, d.Home, false, "restore", backup+".bad")
		Contains(t, refusal, "nothing was changed", "is not a Delta database")
		Lacks(t, refusal, "restore a backup")
	}
	remote := []string{client.EnvHome + "=" + string(d.Home), client.EnvURL + "=http://" + d.Config.Listen}
	Contains(t, deltadWith(t, remote, false, "backup", backup+".local"), "a daemon elsewhere")
	Contains(t, deltad(t, d.Home, true, "restore", backup), "delta.db.replaced-")

	d.Resume()
	Equal(t, "the task from before", agent.Get(kept.ID).Content, "kept")
	for number := int64(0); number < lost.Number; {
		number = agent.NewTask("after").Number
	}
	Refused(agent, protocol.TasksGet, protocol.ByID{ID: lost.ID}, protocol.NotFound)
	d.Operator.AwaitEvent(protocol.DatabaseRestored)
	Equal(t, "the chain", Call(d.Operator, protocol.HistoryVerify, protocol.VerifyHistory{}).Intact, true)
}

func TestTheExportAndImportCommands(t *testing.T) {
	t.Parallel()
	d, elsewhere := Start(t, RealClock), NewHome(t)
	backlog, first, second := elsewhere.Path("issues.jsonl"), elsewhere.Path("first.jsonl"), elsewhere.Path("second.jsonl")
	Must(t, os.WriteFile(backlog, []byte(`{"id":"bd-1","title":"Deploy"}`+"\n"+`{"id":"bd-2","status":"tombstone"}`), 0o600))
	Contains(t, deltad(t, d.Home, true, "import", "--from", "beads", "--dry-run", backlog), "would add 1 tasks", "tombstone): 1\n  bd-2")
	Contains(t, deltad(t, d.Home, true, "import", "--from", "beads", "--json", backlog), `"tasks":1`, `"line":2`)

	Contains(t, deltad(t, d.Home, true, "export", first), "--with-secrets")
	Contains(t, deltad(t, d.Home, false, "import", first), "already running")
	Contains(t, deltad(t, elsewhere, false, "export", second), "no database")
	deltad(t, elsewhere, true, "import", first)
	deltad(t, elsewhere, true, "export", second)
	Contains(t, private(t, first), "Deploy")
	Equal(t, "the second export", private(t, second), private(t, first))
}
