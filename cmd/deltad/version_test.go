package main_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
)

func TestADaemonOfAnotherVersionIsNamedAsTheCause(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("api-1")
	older := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/health") {
			_, _ = io.WriteString(w, `{"status":"ok","version":"0.0.1"}`)
			return
		}
		status, reply := d.HTTP(r.Method, r.URL.Path, "", "X-Agent-Key", agent.Key)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, reply)
	}))
	defer older.Close()
	for _, c := range []struct {
		url, command string
		exit         int
		advised      bool
	}{
		{older.URL, "status", 0, true}, {older.URL, "task show 7", 5, true},
		{d.URL, "status", 0, false}, {d.URL, "task show 7", 5, false},
	} {
		command := exec.CommandContext(t.Context(), Binary(t, "deltad"), strings.Fields(c.command)...)
		command.Env = []string{"DELTA_HOME=" + string(d.Home), "DELTA_AGENT=api-1", "DELTA_URL=" + c.url}
		output, _ := command.CombinedOutput() // the exit code is compared
		Equal(t, c.command+" exited, and advised a restart, in:\n"+string(output),
			[]any{command.ProcessState.ExitCode(), strings.Contains(string(output), "deltad stop && deltad start")}, []any{c.exit, c.advised})
	}
}
