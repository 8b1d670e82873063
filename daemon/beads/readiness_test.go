package beads_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/daemon/work"
	"delta/protocol"
)

func readyTitles(d *Daemon) []string {
	d.T.Helper()
	ready := Call(d.Operator, protocol.TasksList, protocol.TaskFilter{Ready: true}).Items
	return slices.Sorted(slices.Values(work.Each(ready, func(t protocol.Task) string { return t.Content })))
}

func waitsFor(id, spawner, metadata string) string {
	return fmt.Sprintf(`{"id":%[1]q,"title":%[1]q,"dependencies":[{"depends_on_id":%q,"type":"waits-for","metadata":%s}]}`+"\n", id, spawner, metadata)
}

func TestWhatBeadsHoldsBackIsNotReady(t *testing.T) {
	const gate, molecule, closed = `,"issue_type":"gate"`, `,"issue_type":"molecule"`, `,"status":"closed"`
	spawned := issue("spawner", closed) + issue("open part", "", "parent-child spawner") + issue("done part", closed, "parent-child spawner")
	for name, c := range map[string]struct {
		file         string
		ready, later []string // at first, and in the order of their claims
	}{
		"an open gate": {file: issue("gate", gate) + issue("deploy", "", "blocks gate") + issue("step", "", "parent-child deploy") + issue("substep", "", "parent-child step")},
		"a gate beside a task": {issue("gate", gate) + issue("build", "") + issue("deploy", "", "blocks gate", "blocks build"),
			[]string{"build"}, []string{"build"}},
		"a closed gate":     {issue("gate", gate+closed) + issue("deploy", "", "blocks gate"), []string{"deploy"}, []string{"deploy"}},
		"a pinned note":     {issue("note", `,"status":"pinned"`) + issue("work", "", "blocks note"), []string{"work"}, []string{"work"}},
		"a deferred parent": {file: issue("epic", `,"defer_until":"2031-01-01T00:00:00Z"`) + issue("part", "", "parent-child epic")},
		"a deferral that is over": {issue("epic", `,"defer_until":"2020-01-01T00:00:00Z"`) + issue("part", "", "parent-child epic"),
			[]string{"part"}, []string{"part", "epic"}},
		"a blocked parent that is not work": {issue("first", "") + issue("flow", molecule, "blocks first") + issue("step", "", "parent-child flow"),
			[]string{"first"}, []string{"first"}},
		"a free parent that is not work": {issue("flow", molecule) + issue("step", "", "parent-child flow"), []string{"step"}, []string{"step"}},
		"all children":                   {waitsFor("sum", "spawner", `"{}"`) + spawned, []string{"open part"}, []string{"open part", "sum"}},
		"any child":                      {waitsFor("sum", "spawner", `"{\"gate\":\"any-children\"}"`) + spawned, []string{"open part", "sum"}, []string{"sum", "open part"}},
		"any child, and the spawner": {waitsFor("sum", "spawner", `{"gate":"any-children","also_blocks":true}`) + issue("spawner", "") + issue("part", closed, "parent-child spawner"),
			[]string{"spawner"}, []string{"spawner", "sum"}},
		"other spellings of blocks": {issue("b", "", "blocked-by a") + issue("c", "", "depends_on b") + issue("a", ""), []string{"a"}, []string{"a", "b", "c"}},
		"records that are not work": {file: issue("r", `,"issue_type":"rig"`) + issue("m", `,"issue_type":"merge-request"`)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := Start(t)
			importFile(d, "", c.file)
			Equal(t, "ready", readyTitles(d), c.ready)
			Equal(t, "claims", drain(d.Worker("agent")), c.later)
		})
	}
}

func TestTheReportSaysWhyATaskIsParked(t *testing.T) {
	t.Parallel()
	d := Start(t)
	r := importFile(d, "", issue("gate", `,"issue_type":"gate"`)+issue("deploy", "", "blocks gate")+issue("step", "", "parent-child deploy"))
	Equal(t, "parked", r.Parked, 2)
	Contains(t, strings.Join(r.skipped, "\n"), "deploy|blocks link to gate|the other issue was skipped, and is still open; the task is parked", "step|readiness|its parent, deploy, is held back")
}

func TestTheSampleOfHeldBackWork(t *testing.T) {
	t.Parallel()
	content, err := os.ReadFile(filepath.Join(Root(), "..", "shared", "data", "beads", "held-back-work.jsonl"))
	if err != nil {
		t.Skip("the sample backlogs are not here")
	}
	d := Start(t)
	importFile(d, "", string(content))
	Equal(t, "ready", readyTitles(d), []string{"Spawned child (open)"})
}

func TestSecretsStayOutOfModelOutput_AnImportIsMasked(t *testing.T) {
	t.Parallel()
	d := Start(t)
	key := d.Worker("agent").Key
	importFile(d, "", issue("a", fmt.Sprintf(`,"notes":%[1]q,"close_reason":%[1]q,"comments":[{"text":%[1]q}]`, "use "+key)))
	_, export := d.HTTP("GET", protocol.Prefix+protocol.ExportPath, "", protocol.KeyHeader, d.Operator.Key)
	Contains(t, export, "close_reason")
	Lacks(t, export, key)
}
