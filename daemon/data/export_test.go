package data_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/daemon/data"
	"delta/protocol"
	"delta/store"
)

const (
	ingressSecret = "the-senders-own-signing-secret"
	webhookSecret = "whsec_c2lnbmluZyBzZWNyZXQgZm9yIHRoZSB0ZXN0cw=="
)

// populate leaves rows in most tables, and returns an agent with the task that it holds.
func populate(d *Daemon) (*Caller, protocol.Task) {
	agent := d.Worker("agent")
	for _, name := range []string{"api", "Zebra", "éclair"} {
		Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: name})
	}
	Call(d.Operator, protocol.RulesCreate, protocol.NewRule{Name: "review", RuleLogic: protocol.RuleLogic{
		Event: protocol.TaskLinked, Actions: []protocol.Action{{Type: protocol.DoAddLabel, Label: "linked"}},
	}})
	Call(d.Operator, protocol.SourcesCreate, protocol.NewSource{Secret: ingressSecret, SourceSettings: protocol.SourceSettings{
		Name: "alerts", Template: protocol.TaskTemplate{Content: "Alert"},
	}})
	task := agent.Claim(d.Operator.NewTask("Move the \"users\" table\n日本語 \U0001F680", func(f *protocol.TaskFields) {
		f.Labels, f.ProjectID, f.Description = []string{"b", "B", "_a", "é"}, "api", "It leaked hunter2hunter2."
	}))
	var backlog strings.Builder
	for i := range 300 {
		fmt.Fprintf(&backlog, `{"id":"bd-%d","title":"Item %[1]d.","priority":3,"comments":[{"text":"Seen"}]}`+"\n", i)
	}
	d.HTTP("POST", protocol.Prefix+protocol.ImportBeadsPath, backlog.String(), protocol.KeyHeader, d.Operator.Key)
	Call(d.Operator, protocol.ContextWrite, protocol.ContextPatch{Fence: protocol.Fence{ID: task.ID}, Context: protocol.ContextValues{"freeze": jsontext.Value(`"Friday"`)}})
	Call(agent, protocol.MemoriesCreate, protocol.NewMemory{TaskID: task.ID, Text: "The replica lags at night"})
	Call(agent, protocol.CommitsCreate, protocol.NewCommit{TaskID: task.ID, Notes: "Copied the indexes"})
	Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: task.Fence(), Question: "Is hunter2hunter2 in use?", Options: []string{"yes", "no"}})
	Call(d.Operator, protocol.HistoryErase, protocol.Erasure{Text: "hunter2hunter2"})
	Call(d.Operator, protocol.WebhooksCreate, protocol.NewWebhook{
		URL: "https://hooks.example.invalid/in", Secret: webhookSecret, Events: []protocol.EventType{protocol.TaskDeleted},
	})
	return agent, task
}

// checkPopulated finds what populate left, and goes on from there.
func checkPopulated(d *Daemon, agent *Caller, task protocol.Task) {
	reading := protocol.Reading{TaskID: task.ID}
	Equal(d.T, "what searches find", []int{
		len(Call(d.Operator, protocol.TasksList, protocol.TaskFilter{Search: "item 17."}).Items),
		Call(d.Operator, protocol.ContextSearch, protocol.FactSearch{Query: "friday", Source: protocol.HumanStated}).Count,
		len(Call(agent, protocol.MemoriesRecall, protocol.Recall{Reading: reading, Query: "replica"})),
		len(Call(agent, protocol.CommitsSearch, protocol.CommitFilter{Reading: reading, Query: "indexes"})),
	}, []int{1, 1, 1, 1})
	Call(agent, protocol.CommentsCreate, protocol.NewComment{Fence: task.Fence(), Content: "Still here"})
	Equal(d.T, "the next number", agent.NewTask("more").Number, 302)
	Equal(d.T, "the chain", Call(d.Operator, protocol.HistoryVerify, protocol.VerifyHistory{}).Intact, true)
}

func export(t *testing.T, config daemon.Config, withSecrets bool) string {
	t.Helper()
	var file bytes.Buffer
	Must(t, daemon.Offline(t.Context(), config, func(db *store.DB) error { return data.Export(t.Context(), db, withSecrets, &file) }))
	return file.String()
}

func load(t *testing.T, config daemon.Config, file string) error {
	return daemon.Offline(t.Context(), config, func(db *store.DB) error {
		_, err := data.Import(t.Context(), db, strings.NewReader(file), func(int64, int64) {})
		return err
	})
}

// eachStore gives a test a way to get an empty database.
func eachStore(t *testing.T, name string, test func(t *testing.T, location func() string)) {
	t.Run(name+" SQLite", func(t *testing.T) {
		t.Parallel()
		test(t, func() string { return NewHome(t).Path("delta.db") })
	})
	t.Run(name+" PostgreSQL", func(t *testing.T) {
		t.Parallel()
		NeedPostgres(t) // a subtest, which may be the one to ask for a database, cannot skip its parent
		test(t, func() string { return Postgres(t) })
	})
}

func TestExportImportAndExportAgainGivesTheSameBytes(t *testing.T) {
	t.Parallel()
	eachStore(t, "from", func(t *testing.T, source func() string) {
		eachStore(t, "to", func(t *testing.T, target func() string) {
			location := target()
			d := Start(t, OnDatabase(source()))
			agent, task := populate(d)
			before := d.Operator.Get(task.ID)
			d.Stop()
			first := export(t, d.Config, true)

			d.Config.DB = location
			Must(t, load(t, d.Config, first))
			Equal(t, "the second export", export(t, d.Config, true), first)

			d.Resume()
			after := d.Operator.Get(task.ID)
			Equal(t, "the task", after, before)
			checkPopulated(d, agent, task)
		})
	})
}

func TestSecretsStayOut_OfAnExportUnlessAnOperatorAsks(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent, _ := populate(d)
	get := func(c *Caller, query string) (int, string) {
		return d.HTTP("GET", protocol.Prefix+protocol.ExportPath+query, "", protocol.KeyHeader, c.Key)
	}
	status, _ := get(d.Agent("admin", protocol.Admin), "")
	Equal(t, "as an admin", status, 403)

	_, plain := get(d.Operator, "")
	Lacks(t, plain, ingressSecret, webhookSecret, "hooks.example.invalid/in", agent.Key, d.Operator.Key, Passphrase, "hunter2")
	_, full := get(d.Operator, "?with_secrets=true")
	Contains(t, full, ingressSecret, webhookSecret)
	Lacks(t, full, agent.Key, d.Operator.Key, Passphrase)

	elsewhere := daemon.Config{Home: NewHome(t)}
	Must(t, load(t, elsewhere, plain))
	Equal(t, "the second export", export(t, elsewhere, false), plain)
}

func TestHumanMeansHuman_AFileAddsNothingToALiveDatabase(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stop()
	before := export(t, d.Config, true)
	Contains(t, fmt.Sprint(load(t, d.Config, before)), "not empty")
	Equal(t, "the database", export(t, d.Config, true), before)
}

func TestADamagedExportImportsNothing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Operator.NewTask("Deploy")
	d.Stop()
	good := export(t, d.Config, true)
	lines := strings.SplitAfter(good, "\n")
	eachStore(t, "into", func(t *testing.T, location func() string) {
		config := daemon.Config{Home: NewHome(t), DB: location()}
		empty := export(t, config, true)
		for want, file := range map[string]string{
			"the file is empty":                        "",
			"add --from beads":                         `{"id":"bd-1","title":"x"}`,
			"has format 999":                           `{"delta_export":999}`,
			"cut short":                                strings.Join(lines[:len(lines)-2], ""),
			"line 3: the JSON is malformed":            lines[0] + lines[1] + lines[2][:20],
			`line 2: there is no table "x\"; DROP"`:    lines[0] + `{"table":"x\"; DROP","row":{}}`,
			"line 2: actors.number is missing, or has": strings.Replace(good, `"number":1`, `"number":"one"`, 1),
			"refuses one of the latest rows":           strings.Replace(good, lines[len(lines)-2], lines[1], 1),
			"history is broken":                        strings.Replace(good, `\"Deploy\"`, `\"Delete\"`, 1),
		} {
			Contains(t, fmt.Sprint(load(t, config, file)), want)
		}
		Equal(t, "the database", export(t, config, true), empty)

		Must(t, load(t, config, "\ufeff"+strings.ReplaceAll(good, "\n", "\r\n\r\n")))
		Equal(t, "an export that Windows saved", export(t, config, true), good)
	})
}

// pausedClient takes nothing until it is told to go on.
type pausedClient struct {
	paused chan<- struct{}
	resume <-chan struct{}
}

func (c pausedClient) Write([]byte) (int, error) {
	c.paused <- struct{}{}
	<-c.resume
	return 0, io.ErrClosedPipe
}

func TestPausedExportsKeepNoOtherCallWaiting(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for range 8 { // more than an export buffers
		d.Operator.NewTask("Deploy", func(f *protocol.TaskFields) { f.Description = strings.Repeat("long ", 2000) })
	}
	d.Stop()
	Must(t, daemon.Offline(t.Context(), d.Config, func(db *store.DB) error {
		paused, resume := make(chan struct{}), make(chan struct{})
		var exports sync.WaitGroup
		defer exports.Wait()
		defer close(resume)
		for range 8 {
			exports.Go(func() { _ = data.Export(t.Context(), db, false, pausedClient{paused, resume}) })
			<-paused
		}
		Equal(t, "one export too many", protocol.CodeOf(data.Export(t.Context(), db, false, io.Discard)), protocol.Unavailable)
		ctx, cancel := context.WithTimeout(t.Context(), Patience)
		defer cancel()
		_, err := store.Reading(ctx, db, (*store.Reader).Tallies)
		return err
	}))
}
