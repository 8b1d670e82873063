package monitor_test

import (
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestMetricsCountCallsAndTasks(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		worker := d.Worker("api-1")
		worker.Claim(worker.NewTask("a private title"))
		worker.NewTask("another")
		Refused(worker, protocol.TasksGet, protocol.ByID{ID: "99"}, protocol.NotFound)
		Call(d.Operator, protocol.ClaimsPause, protocol.None{})

		status, metrics := d.HTTP("GET", "/metrics", "", "Authorization", "Bearer "+d.Agent("scraper", protocol.Coordinator).Key)
		Equal(t, "status", status, http.StatusOK)
		Contains(t, metrics,
			`delta_call_duration_seconds_count{operation="tasks.create"} 2`,
			`delta_call_failures_total{code="not_found",operation="tasks.get"} 1`,
			`delta_tasks{stage="ready"} 1`, `delta_tasks{stage="claimed"} 1`,
			"\ndelta_claims_paused 1", "\ndelta_database_up 1", "\ngo_goroutines ")
		Lacks(t, metrics, "private", "api-1")
	})
}

func TestSeeingIsNotOwning_MetricsNeedACoordinator(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker := d.Worker("api-1")
	for _, path := range []string{"/metrics", "/v1/metrics", "/api/metrics"} {
		for key, want := range map[string]int{"": http.StatusUnauthorized, "dlg_wrong": http.StatusUnauthorized, worker.Key: http.StatusForbidden} {
			status, reply := d.HTTP("GET", path, "", protocol.KeyHeader, key)
			Equal(t, path, status, want)
			Lacks(t, reply, "delta_")
		}
	}
}

func TestReadinessNeedsNoKey(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for _, path := range []string{"/ready", "/v1/ready"} {
		status, reply := d.HTTP("GET", path, "")
		Equal(t, path, status, http.StatusOK)
		Contains(t, reply, `"status":"ready"`)
	}
}

func TestSecretsStayOutOfModelOutput_TheDebugLogHoldsNoInput(t *testing.T) {
	t.Parallel()
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	Must(t, err)
	t.Cleanup(func() { _ = file.Close() })
	d := Start(t, Configure(func(c *daemon.Config) { c.Log = daemon.Config{LogLevel: slog.LevelDebug.String()}.NewLog(file) }))
	worker := d.Worker("api-1")
	worker.NewTask("a private title")

	log, err := os.ReadFile(file.Name())
	Must(t, err)
	Contains(t, string(log), `"operation":"tasks.create","by":"api-1","outcome":"ok"`)
	Lacks(t, string(log), "private", Passphrase, protocol.KeyPrefix)
}
