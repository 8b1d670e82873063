package ingress_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func fromPreset(d *Daemon, preset string) protocol.Source {
	d.T.Helper()
	return Call(d.Operator, protocol.SourcesCreate, protocol.NewSource{Preset: preset, SourceSettings: protocol.SourceSettings{Name: string(protocol.NewID())}})
}

// asSender posts a body as the source's real sender would, and returns the titles of the tasks that it made.
func asSender(d *Daemon, source protocol.Source, body string) (made []string) {
	d.T.Helper()
	mac := hexMAC(source.Secret, body)
	status, reply := d.HTTP(http.MethodPost, source.IngestPath, body, map[protocol.Scheme][]string{
		protocol.SchemeGitHub:       {"X-Hub-Signature-256", "sha256=" + mac},
		protocol.SchemeSentry:       {"Sentry-Hook-Signature", mac},
		protocol.SchemeGrafana:      {"X-Grafana-Alerting-Signature", mac},
		protocol.SchemeAlertmanager: {"Authorization", "Bearer " + source.Secret},
	}[source.Scheme]...)
	var receipt protocol.Receipt
	Must(d.T, protocol.Unmarshal([]byte(reply), &receipt))
	if status == http.StatusOK {
		Equal(d.T, "a reason is logged", latest(d, source).Detail != "", true)
		return nil
	}
	if receipt.TaskIDs == nil {
		receipt.TaskIDs = []protocol.ID{receipt.TaskID}
	}
	for _, id := range receipt.TaskIDs {
		made = append(made, d.Operator.Get(id).Content)
	}
	return made
}

func TestAnAlertMakesOneTaskForEachEpisode(t *testing.T) {
	t.Parallel()
	d := Start(t)
	alert := func(status, host, since string) string {
		return fmt.Sprintf(`{"status":%q,"labels":{"alertname":"DiskFull","instance":%q},"fingerprint":%[2]q,"startsAt":%q}`, status, host, since)
	}
	for _, preset := range []string{"alertmanager-firing", "grafana-firing"} {
		source := fromPreset(d, preset)
		group := func(alerts ...string) []string {
			return asSender(d, source, `{"status":"firing","alerts":[`+strings.Join(alerts, ",")+`]}`)
		}
		a, b := alert("firing", "a", "09:00"), alert("firing", "b", "09:01")
		Equal(t, "a new group", group(a, alert("resolved", "c", "08:00"), b, a), []string{"Alert firing: DiskFull a", "Alert firing: DiskFull b"})
		Equal(t, "the same alerts", group(b, a), nil)
		Equal(t, "one more", group(alert("resolved", "a", "09:00"), b, alert("firing", "c", "09:30")), []string{"Alert firing: DiskFull c"})
		Equal(t, "a new episode", group(alert("firing", "a", "11:00"), b), []string{"Alert firing: DiskFull a"})
		Equal(t, "no alerts", group(), nil)
	}
}

func TestEachAttemptOfARunCanFail(t *testing.T) {
	t.Parallel()
	d := Start(t)
	source := Call(d.Operator, protocol.SourcesCreate, protocol.NewSource{Preset: "github-ci-failure", SourceSettings: protocol.SourceSettings{
		Name: "main only", Filters: []protocol.Filter{{Path: "workflow_run.head_branch", Op: protocol.Eq, Value: protocol.StringValue("main")}},
	}})
	run := func(attempt int, branch, conclusion string) []string {
		return asSender(d, source, fmt.Sprintf(`{"action":"completed","workflow":{"name":"tests"},"repository":{"full_name":"example/shop"},
			"workflow_run":{"id":7,"run_attempt":%d,"head_branch":%q,"conclusion":%q}}`, attempt, branch, conclusion))
	}
	failed := []string{"CI failed: tests on main in example/shop"}
	Equal(t, "the runs", [][]string{run(1, "main", "failure"), run(2, "main", "failure"), run(3, "main", "success"), run(4, "topic", "failure")},
		[][]string{failed, failed, nil, nil})
	for i, conclusion := range []string{"timed_out", "startup_failure"} {
		Equal(t, conclusion, run(10+i, "main", conclusion), failed)
	}
	for i, conclusion := range []string{"cancelled", "skipped", "neutral", "action_required", "stale", "fail", ""} {
		Equal(t, conclusion, run(20+i, "main", conclusion), nil)
	}
}

func TestAlertsThatDifferInOneLabelMakeTasksThatDiffer(t *testing.T) {
	t.Parallel()
	d := Start(t)
	const body = `{"alerts":[
		{"status":"firing","startsAt":"09:00","labels":{"zone":"eu","alertname":"DiskFull","instance":"db","k8s.volume":"/var"}},
		{"status":"firing","startsAt":"09:00","labels":{"zone":"eu","alertname":"DiskFull","instance":"db","k8s.volume":"/home\n{{status}}"}},
		{"status":"firing","startsAt":"09:00","labels":{"k8s.volume":"/var","instance":"db","alertname":"DiskFull","zone":"eu"}}]}`
	Equal(t, "the tasks", asSender(d, fromPreset(d, "alertmanager-firing"), body), []string{
		"Alert firing: DiskFull db k8s.volume=/var, zone=eu", "Alert firing: DiskFull db k8s.volume=/home {{status}}, zone=eu",
	})
	Contains(t, string(d.Operator.Get("1").Description), "Labels: alertname=DiskFull, instance=db, k8s.volume=/var, zone=eu")
}

func TestPresetsOnRealPayloads(t *testing.T) {
	t.Parallel()
	data := filepath.Join(Root(), "..", "shared", "data")
	github, _ := filepath.Glob(filepath.Join(data, "github", "*.json"))
	alerts, _ := filepath.Glob(filepath.Join(data, "alerts", "*.json"))
	if len(github) == 0 {
		t.Skip("no real payloads at", data)
	}
	const issue = "Codertocat/Hello-World#1: Spelling error in the README file"
	const checkout, queue = "Alert firing: HighErrorRate checkout-1:8080 service=checkout, severity=critical",
		"Alert firing: Queue backlog grafana_folder=Workers, queue=invoices, severity=warning"
	want := map[string][]string{
		"github-ci-failure workflow_run.completed.failure.json": {"CI failed: test on master in octo-org/octo-repo"},
		"github-issue-opened issues.opened.json":                {issue},
		"github-issue-opened issues.opened.empty-body.json":     {issue},
		"sentry-new-issue sentry.json":                          {"CHECKOUT-4F: TypeError: Cannot read properties of undefined (reading 'total')"},
		"alertmanager-firing alertmanager.json":                 {checkout},
		"alertmanager-firing grafana.json":                      {queue},
		"grafana-firing alertmanager.json":                      {checkout},
		"grafana-firing grafana.json":                           {queue},
	}
	expectFromEachPreset(t, append(github, alerts...), want)
}

func TestPresetsOnSamplePayloads(t *testing.T) {
	t.Parallel()
	samples, err := filepath.Glob(filepath.Join("testdata", "*.json"))
	Must(t, err)
	alert := []string{"Alert firing: CertificateExpiring edge-2:443 domain=shop.example.com, severity=page"}
	expectFromEachPreset(t, samples, map[string][]string{
		"github-ci-failure run-timed-out.json":  {"CI failed: nightly on release/2 in example/shop"},
		"github-issue-opened issue-opened.json": {"example/shop#88: Totals are wrong in € and ¥"},
		"sentry-new-issue sentry-issue.json":    {"SHOP-9K: KeyError: 'currency'"},
		"alertmanager-firing alert-group.json":  alert,
		"grafana-firing alert-group.json":       alert,
	})
}

// expectFromEachPreset posts every file to every preset. want holds, by preset and file, the titles of the tasks made.
func expectFromEachPreset(t *testing.T, paths []string, want map[string][]string) {
	d := Start(t)
	got := map[string][]string{}
	for _, preset := range Call(d.Operator, protocol.SourcesPresets, protocol.None{}) {
		for _, path := range paths {
			body, err := os.ReadFile(path)
			Must(t, err)
			if made := asSender(d, fromPreset(d, preset.Name), string(body)); made != nil {
				got[preset.Name+" "+filepath.Base(path)] = made
			}
		}
	}
	Equal(t, "the tasks", got, want)
}
