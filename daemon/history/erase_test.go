package history_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// storedBytes returns the daemon's files, the write-ahead log among them.
func storedBytes(d *Daemon) string {
	d.T.Helper()
	paths, err := filepath.Glob(d.Home.Path("delta.db*"))
	Must(d.T, err)
	var all strings.Builder
	for _, path := range paths {
		// Closing a file that this process has open through SQLite drops its locks, which no test here relies on.
		content, err := os.ReadFile(path)
		Must(d.T, err)
		all.Write(content)
	}
	return all.String()
}

func download(c *Caller, path string) string {
	c.T.Helper()
	response, err := c.Request(c.T.Context(), http.MethodGet, path, nil, "")
	Must(c.T, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	Must(c.T, err)
	return string(body)
}

func encoded(t testing.TB, value any) jsontext.Value {
	text, err := protocol.Marshal(value)
	Must(t, err)
	return text
}

// spread stores a text through every kind of write that takes one, and returns the task that most of them were on.
func spread(d *Daemon, agent *Caller, text string) protocol.Task {
	receiver := NewReceiver(d.T)
	Call(d.Operator, protocol.WebhooksCreate, protocol.NewWebhook{URL: receiver.URL, Events: []protocol.EventType{protocol.TaskCreated, protocol.TaskLinked}})
	task := agent.Claim(agent.NewTask("rotate "+text+" today", func(f *protocol.TaskFields) { f.Description, f.Labels = text, []string{text} }))
	fence, value := task.Fence(), encoded(d.T, map[string][]string{text: {text}})
	Call(agent, protocol.LinksCreate, protocol.NewLink{Fence: fence, Kind: "branch", Ref: text, URL: text})
	Call(agent, protocol.CommentsCreate, protocol.NewComment{Fence: fence, Content: text, Author: text})
	Call(agent, protocol.ContextWrite, protocol.ContextPatch{Fence: fence, Context: protocol.ContextValues{text: value, "status": encoded(d.T, text)}})
	Call(agent, protocol.ContextDispute, protocol.NewDispute{FactKey: protocol.FactKey{Fence: fence, Key: text}, Reason: text})
	asked := Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: fence, Question: text, Options: []string{text}})
	Call(d.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: asked.ID, Answer: text})
	Call(agent, protocol.MemoriesCreate, protocol.NewMemory{TaskID: task.ID, Text: "remember " + text})
	Call(agent, protocol.CommitsCreate, protocol.NewCommit{TaskID: task.ID, Workflow: text, Checkpoint: text, Notes: text})
	Call(agent, protocol.WorkflowsStart, protocol.WorkflowStart{Fence: fence, Workflow: text, Input: value})
	Call(agent, protocol.WorkflowsCheckpoint, protocol.NewCheckpoint{Fence: fence, Checkpoint: protocol.Checkpoint{Step: text, Result: text}})
	Call(agent, protocol.ReservationsAdd, protocol.ReservedPaths{Fence: fence, Patterns: []string{text}})
	Call(agent, protocol.ConversationsOpen, protocol.NewConversation{Key: text, Title: text})
	Call(agent, protocol.AgentsUpdate, protocol.AgentEdit{ID: agent.ID, Description: protocol.Set(text)})
	Call(agent, protocol.RecurrencesCreate, protocol.NewRecurrence{RecurringTask: protocol.RecurringTask{Content: text}, Schedule: protocol.Schedule{Period: protocol.Daily}})
	Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: text})
	Call(d.Operator, protocol.RulesCreate, protocol.NewRule{Name: text, RuleLogic: protocol.RuleLogic{
		Event: protocol.TaskDeleted, Actions: []protocol.Action{{Type: protocol.DoAddComment, Content: protocol.Template(text)}},
	}})
	other := agent.Claim(agent.NewTask("other"))
	Call(agent, protocol.TasksRelease, protocol.Release{Fence: other.Fence(), Handoff: text})
	Call(agent, protocol.TasksComplete, protocol.Completion{Fence: protocol.Fence{ID: other.ID}, Evidence: []protocol.Evidence{{Kind: "command_output", Ref: text}}})
	d.IngressTask(text)
	return task
}

func TestAnErasedTextIsGoneFromRowsEventsSearchAndFiles(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		const word, text = "zyzzyva", `Qux"zyzzyva"é7`
		agent := d.Worker("agent")
		task := spread(d, agent, text)
		for range 256 { // fills a block of each search index
			filler := agent.NewTask("filler")
			Call(agent, protocol.ContextWrite, protocol.ContextPatch{Fence: protocol.Fence{ID: filler.ID}, Context: protocol.ContextValues{"n": jsontext.Value("1")}})
		}
		reading := protocol.Reading{TaskID: task.ID}
		hits := func() []int {
			return []int{
				len(Call(agent, protocol.TasksList, protocol.TaskFilter{Search: "rotate " + text}).Items),
				len(Call(agent, protocol.ContextSearch, protocol.FactSearch{Query: word, IncludeSuperseded: true}).Results),
				len(Call(agent, protocol.MemoriesRecall, protocol.Recall{Reading: reading, Query: word})),
				len(Call(agent, protocol.CommitsSearch, protocol.CommitFilter{Reading: reading, Query: word})),
			}
		}
		preview := Call(d.Operator, protocol.HistoryErase, protocol.Erasure{Text: text, DryRun: true})
		Equal(t, "hits after a dry run", hits(), []int{1, 3, 1, 1})
		Refused(d.Agent("admin", protocol.Admin), protocol.HistoryErase, protocol.Erasure{Text: text}, protocol.Forbidden)

		Equal(t, "the places", Call(d.Operator, protocol.HistoryErase, protocol.Erasure{Text: text}), preview)
		Equal(t, "hits", hits(), []int{0, 0, 0, 0})
		Equal(t, "the title in a stream", string(d.Operator.AwaitEvent(protocol.TaskCreated).Data), `{"content":"rotate [erased] today"}`)
		Equal(t, "who erased", d.Operator.AwaitEvent(protocol.TextErased).Actor.Name, OperatorName)
		renewed := Call(agent, protocol.TasksHeartbeat, protocol.Heartbeat{StateReport: protocol.StateReport{Fence: task.Fence()}})
		Contains(t, string(renewed.Context), `"[erased]":{"[erased]":["[erased]"]}`)
		Lacks(t, string(encoded(t, []any{renewed, Call(agent, protocol.AgentsMe, protocol.None{})}))+download(d.Operator, protocol.ExportPath), word)
		Equal(t, "the files hold the text, or its trigrams", strings.Contains(storedBytes(d), word) || strings.Contains(storedBytes(d), `"é7`), false)
		Equal(t, "tasks by the erased label", len(Call(agent, protocol.TasksList, protocol.TaskFilter{Label: protocol.ErasedMark}).Items), 1)
		d.Restart()
		Equal(t, "the chain", Call(d.Operator, protocol.HistoryVerify, protocol.VerifyHistory{}).Problem, "")
	})
}

func TestErasingLeavesStructureWhole(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	task := agent.Claim(agent.NewTask("claimed content\r\nline two", func(f *protocol.TaskFields) { f.Labels = []string{"first-label", "other-label"} }))
	Call(agent, protocol.ContextWrite, protocol.ContextPatch{Fence: task.Fence(), Context: protocol.ContextValues{
		"first-label": jsontext.Value("4111111111111111"), "other-label": jsontext.Value("2"),
	}})
	Refused(d.Operator, protocol.HistoryErase, protocol.Erasure{Text: "abc"}, protocol.Invalid, "at least 6")
	Refused(d.Operator, protocol.HistoryErase, protocol.Erasure{Text: protocol.IngressLabel}, protocol.Invalid, "own marks")
	for _, text := range []string{"claimed", "content\nline", "content", string(agent.ID), "first-label", "other-label", "4111111111111111"} {
		Call(d.Operator, protocol.HistoryErase, protocol.Erasure{Text: text})
	}
	d.Restart()
	after := agent.Get(task.ID)
	Equal(t, "the task", []any{after.Content, after.Status, after.ClaimedBy, string(after.Context)},
		[]any{"[erased] [erased] two", protocol.Claimed, agent.ID, `{"[erased]":"[erased]"}`})
	Equal(t, "its first event", string(d.Operator.AwaitEvent(protocol.TaskCreated).Data), `{"content":"[erased] [erased] two"}`)
	Equal(t, "the chain", Call(d.Operator, protocol.HistoryVerify, protocol.VerifyHistory{}).Problem, "")
}

func TestEveryDaemonForgetsAnErasedText(t *testing.T) {
	t.Parallel()
	d := Start(t, OnDatabase(Postgres(t)))
	other := d.Beside()
	d.Operator.NewTask("holds zyzzyva")
	Contains(t, string(other.Operator.AwaitEvent(protocol.TaskCreated).Data), "zyzzyva")
	Call(d.Operator, protocol.HistoryErase, protocol.Erasure{Text: "zyzzyva"})
	other.Operator.AwaitEvent(protocol.TextErased)
	other.Operator.AwaitEvent(protocol.TaskCreated, func(e protocol.Event) bool { return strings.Contains(string(e.Data), protocol.ErasedMark) })
}

func TestATextIsErasedHoweverItWasEncoded(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	task := agent.Claim(agent.NewTask("Log in", func(f *protocol.TaskFields) { f.Description = `{"password":"P\u00e4sswort-77"}` }))
	input := jsontext.Value(`{"password":"P\u00e4sswort-77","request":"{\"status\":\"P\\u00E4sswort-77\"}"}`)
	Call(agent, protocol.WorkflowsStart, protocol.WorkflowStart{Fence: task.Fence(), Workflow: "deploy", Input: input})
	Call(agent, protocol.LinksCreate, protocol.NewLink{Fence: task.Fence(), Kind: "url", Ref: "https://example.invalid/?p=P%C3%A4sswort-77"})
	Call(agent, protocol.CommentsCreate, protocol.NewComment{Fence: task.Fence(), Content: "From a Mac: Pa\u0308sswort-77"})

	erased := Call(d.Operator, protocol.HistoryErase, protocol.Erasure{Text: "Pässwort-77"})
	Contains(t, string(encoded(t, erased)), "workflow_runs.input", "tasks.description", "links.ref", "comments.content")
	Lacks(t, download(d.Operator, protocol.ExportPath), "sswort")
	Equal(t, "the files hold it", strings.Contains(storedBytes(d), "sswort-77"), false)
}

func TestErasingLeavesWhatSignsSomebodyInAndSaysSo(t *testing.T) {
	t.Parallel()
	d := Start(t)
	const name = "margarete"
	Call(d.Operator, protocol.OperatorsCreate, protocol.Credentials{Name: name, Passphrase: Passphrase})
	d.Worker("other")
	gone := d.Worker(name + "-bot")
	Call(d.Operator, protocol.AgentsDelete, protocol.ByID{ID: gone.ID})
	Call(d.Operator, protocol.WebhooksCreate, protocol.NewWebhook{URL: "https://example.invalid/" + name, Events: []protocol.EventType{protocol.TaskDeleted}})
	task := d.Operator.NewTask("Ask " + name)

	erased := Call(d.Operator, protocol.HistoryErase, protocol.Erasure{Text: name})
	Equal(t, "what is left", erased.Left, []protocol.ErasedPlace{{Place: "actors.name", Rows: 1}, {Place: "destinations.url", Rows: 1}})
	d.Restart()
	Equal(t, "the title", d.SignIn(name, Passphrase).Get(task.ID).Content, "Ask [erased]")
	Lacks(t, download(d.Operator, protocol.ExportPath), name+"-bot")
}

func TestAnErasedTextLeavesLiveOutputAndStaysOut(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	task := agent.Claim(agent.NewTask("Deploy"))
	show := func(lines ...string) {
		Call(agent, protocol.OutputShow, protocol.NewOutput{Fence: task.Fence(), Lines: lines})
	}
	shown := func() []string { return Call(d.Operator, protocol.OutputGet, protocol.ByID{ID: task.ID}).Lines }
	show("starting", "with zyzzyva")

	erased := Call(d.Operator, protocol.HistoryErase, protocol.Erasure{Text: "zyzzyva"})
	Equal(t, "the places", erased.Places, []protocol.ErasedPlace{{Place: "live output", Rows: 1}})
	Equal(t, "the output", shown(), []string{"starting", "with [erased]"})
	show("starting", "with zyzzyva", "done")
	Equal(t, "the output with its next line", shown(), []string{"starting", "with [erased]", "done"})
}

func TestALargeErasureLetsOtherWritesThrough(t *testing.T) {
	t.Parallel()
	d := Start(t)
	var backlog strings.Builder
	for i := range 600 { // more events than one step seals
		fmt.Fprintf(&backlog, `{"id":"bd-%d","title":"Rotate zyzzyva %[1]d","labels":["zyzzyva"]}`+"\n", i)
	}
	d.HTTP("POST", protocol.Prefix+protocol.ImportBeadsPath, backlog.String(), protocol.KeyHeader, d.Operator.Key)
	agent := d.Worker("agent")
	erased := make(chan error)
	go func() {
		_, err := protocol.HistoryErase.Call(t.Context(), d.Operator, protocol.Erasure{Text: "zyzzyva"})
		erased <- err
	}()
	d.Operator.AwaitEvent(protocol.EventsResealed)
	for number := 600; number > 590; number-- {
		Call(agent, protocol.TasksClaimByID, protocol.ClaimByID{ID: protocol.ID(strconv.Itoa(number))})
	}
	Must(t, <-erased)

	Lacks(t, download(d.Operator, protocol.ExportPath), "zyzzyva")
	Equal(t, "the files hold it", strings.Contains(storedBytes(d), "zyzzyva"), false)
	Equal(t, "rows of the labels' index", strings.Count(download(d.Operator, protocol.ExportPath), `"label":"[erased]"`), 600)
	verified := Call(d.Operator, protocol.HistoryVerify, protocol.VerifyHistory{})
	Equal(t, "the chain and the counts", []any{verified.Intact, verified.WrongCounts}, []any{true, 0})
}
