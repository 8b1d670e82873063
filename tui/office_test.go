package tui_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// office is a morning's work, the same on every run, with something on every screen.
type office struct {
	api, web, ops  *Caller
	users, export  protocol.Task
	column, region protocol.Decision
}

func newOffice(d *Daemon) office {
	d.T.Helper()
	boss, o := d.Operator, office{api: d.Worker("api-1"), web: d.Worker("web-1"), ops: d.Worker("ops-1")}
	hold := func(agent *Caller, title string, changes ...func(*protocol.TaskFields)) protocol.Task {
		d.Advance(time.Minute)
		return claimFor(agent, boss.NewTask(title, changes...), time.Hour)
	}

	o.users = hold(o.api, "Migrate the users table", priority(1), func(f *protocol.TaskFields) {
		f.Description, f.Labels = "## Plan\n\n1. Add `account_id`\n2. Backfill in **batches**", []string{"db"}
	})
	boss.NewTask("删除旧的 legacy_id 列 🚀", func(f *protocol.TaskFields) { f.DependsOn = []protocol.ID{o.users.ID} })
	note(o.api, o.users, "freeze", `"Friday"`)
	Call(o.api, protocol.ContextDispute, protocol.NewDispute{FactKey: protocol.FactKey{Fence: o.users.Fence(), Key: "freeze"}, Reason: "The calendar says Thursday."})
	Call(o.api, protocol.ReservationsAdd, protocol.ReservedPaths{Fence: o.users.Fence(), Patterns: []string{"db/"}})
	Call(o.api, protocol.OutputShow, protocol.NewOutput{Fence: o.users.Fence(), Lines: []string{"$ make migrate", "backfilled 12,000 rows"}})
	Call(o.api, protocol.MemoriesCreate, protocol.NewMemory{TaskID: o.users.ID, Text: "Staging listens on port 8443.", Kind: "fact"})
	Call(o.api, protocol.CommitsCreate, protocol.NewCommit{TaskID: o.users.ID, Workflow: "migrate", Notes: "Added the column."})
	o.column = ask(o.api, o.users, "Drop users.legacy_id now?", "Drop it now", "Keep it one release")
	o.region = ask(o.web, hold(o.web, "Add a read replica", priority(2)), "Which region?")

	login := hold(o.web, "Fix the login redirect", needsReview)
	finish(o.web, login, protocol.Evidence{Kind: protocol.EvidenceCommit, Ref: commit(d, "return next\n"), Summary: "Keeps the address"})
	boss.AwaitEvent(protocol.EvidenceChecked)
	o.export = hold(o.ops, "Speed up the export", needsReview)
	finish(o.ops, o.export)
	sdk := hold(o.ops, "Upgrade the SDK")
	Call(o.ops, protocol.TasksRelease, protocol.Release{Fence: sdk.Fence(), Handoff: "Version 3 drops our runtime.", Park: true})
	hold(o.ops, "Prune old images", priority(4))

	Call(boss, protocol.RulesCreate, protocol.NewRule{Name: "Route CI failures", RuleLogic: protocol.RuleLogic{
		Event:      protocol.TaskCreated,
		Conditions: []protocol.Condition{{Field: protocol.FieldSource, Op: protocol.Eq, Value: protocol.StringValue("ingress")}},
		Actions:    []protocol.Action{{Type: protocol.DoAssign, AgentID: o.ops.ID}},
	}})
	fromOutside(d, "CI failed on main")
	boss.AwaitEvent(protocol.RuleRan)
	d.Advance(time.Minute)
	return o
}

func note(agent *Caller, held protocol.Task, key, value string) {
	agent.T.Helper()
	Call(agent, protocol.ContextWrite, protocol.ContextPatch{
		Fence: held.Fence(), Source: protocol.AgentObserved, Context: protocol.ContextValues{key: jsontext.Value(value)},
	})
}

// commit makes a repository, as the one for tasks with no project, and returns its only commit.
func commit(d *Daemon, content string) string {
	d.T.Helper()
	folder, at := d.T.TempDir(), d.Now().Time().Format(time.RFC3339)
	git := func(args ...string) string {
		command := exec.Command("git", append([]string{"-C", folder, "-c", "user.name=web-1", "-c", "user.email=web-1@example.com"}, args...)...)
		command.Env = append(os.Environ(), "GIT_AUTHOR_DATE="+at, "GIT_COMMITTER_DATE="+at, "GIT_CONFIG_GLOBAL="+os.DevNull)
		output, err := command.Output()
		Must(d.T, err)
		return strings.TrimSpace(string(output))
	}
	git("init", "--initial-branch=main")
	Must(d.T, os.WriteFile(filepath.Join(folder, "login.go"), []byte(content), 0o600))
	git("add", ".")
	git("commit", "-m", "Keep the address across a login")
	Call(d.Operator, protocol.EvidenceSetRepository, protocol.Repository{Path: folder})
	return git("rev-parse", "HEAD")
}

// fromOutside posts a signed payload to a new source, and returns the task that it makes.
func fromOutside(d *Daemon, title string) protocol.Task {
	d.T.Helper()
	source := d.Operator.NewSource("ci", func(s *protocol.NewSource) { s.Template.Description = "{{title}}" })
	payload, err := protocol.Marshal(map[string]string{"title": title})
	Must(d.T, err)
	return d.Ingest(source, string(payload))
}
