package memory_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	. "delta/daemon/daemontest"
	"delta/daemon/work"
	"delta/protocol"
)

// worker is an agent with a task of its own.
type worker struct {
	*Caller
	task protocol.Task
}

func newWorker(d *Daemon, name, task string) worker {
	d.T.Helper()
	c := d.Worker(name)
	return worker{c, c.NewTask(task)}
}

func (w worker) on(task protocol.Task) worker { return worker{w.Caller, task} }

func (w worker) reading() protocol.Reading { return protocol.Reading{TaskID: w.task.ID} }

func (w worker) remember(text string) protocol.Memory {
	w.T.Helper()
	return Call(w.Caller, protocol.MemoriesCreate, protocol.NewMemory{TaskID: w.task.ID, Text: text})
}

func (w worker) recall(query string) []string {
	w.T.Helper()
	return texts(Call(w.Caller, protocol.MemoriesRecall, protocol.Recall{Reading: w.reading(), Query: query}))
}

func (w worker) commit(workflow, notes string) protocol.Commit {
	w.T.Helper()
	return Call(w.Caller, protocol.CommitsCreate, protocol.NewCommit{TaskID: w.task.ID, Workflow: workflow, Notes: notes})
}

func (w worker) commits(filter protocol.CommitFilter) []string {
	w.T.Helper()
	filter.Reading = w.reading()
	return work.Each(Call(w.Caller, protocol.CommitsSearch, filter), func(c protocol.Commit) string { return string(c.Notes) })
}

func (w worker) brief(in protocol.BriefingRequest) protocol.Briefing {
	w.T.Helper()
	in.ID = w.task.ID
	return Call(w.Caller, protocol.TasksBriefing, in)
}

func texts(memories []protocol.Memory) []string {
	return work.Each(memories, func(m protocol.Memory) string { return m.Text })
}

func readers(reads []protocol.Read) []protocol.ID {
	return work.Each(reads, func(r protocol.Read) protocol.ID { return r.TaskID })
}

// nowhere ends the test if a text is in the history, the log or any file of the daemon's.
func nowhere(t *testing.T, d *Daemon, texts ...string) {
	t.Helper()
	history, err := protocol.Marshal(Call(d.Operator, protocol.EventsList, protocol.EventFilter{Latest: true, Limit: protocol.MaxPage}))
	Must(t, err)
	Lacks(t, string(history)+d.Log(), texts...)
	files, err := filepath.Glob(d.Home.Path("delta.db*"))
	Must(t, err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		Must(t, err)
		for _, text := range texts {
			if bytes.Contains(content, []byte(text)) {
				t.Fatalf("%s holds %q", file, text)
			}
		}
	}
}

// outsideTask has a sender from outside create a task.
func outsideTask(d *Daemon, title string) protocol.Task {
	d.T.Helper()
	payload := `{"title": "` + title + `"}`
	source := Call(d.Operator, protocol.SourcesCreate, protocol.NewSource{SourceSettings: protocol.SourceSettings{
		Name: "ci", Template: protocol.TaskTemplate{Content: "{{title}}"},
	}})
	d.HTTP("POST", source.IngestPath, payload, protocol.IngressSignatureHeader, protocol.SignIngress(source.Secret, d.Now(), []byte(payload)))
	return protocol.Task{ID: d.Operator.AwaitEvent(protocol.TaskCreated, func(e protocol.Event) bool { return e.Actor.Kind != protocol.ByAgent }).TaskID}
}
