package daemon_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// These stand in the holder's tasks and in its memory. Replies to others are searched for them.
const (
	canary       = "canary"
	taskSecret   = canary + " of the holder's task"
	memorySecret = "remembered by the holder alone"
)

// world makes the things that a row's params name.
type world struct {
	*Daemon
	callers       map[rune]*Caller
	owner, holder *Caller
	receiver      string
	made          map[string]string
	names         int
}

func newWorld(t *testing.T, d *Daemon) *world {
	t.Helper()
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	w := &world{Daemon: d, owner: d.Worker("owner"), holder: d.Worker("holder"), receiver: receiver.URL, made: map[string]string{}}
	w.callers = map[rune]*Caller{
		'n': d.Connect(""), 'w': d.Worker("worker"), 'h': w.holder,
		'c': d.Agent("coordinator", protocol.Coordinator), 'a': d.Agent("admin", protocol.Admin), 'o': d.Operator,
	}
	return w
}

// params fills in a row's params for one caller.
func (w *world) params(r row, who rune) jsontext.Value {
	return jsontext.Value(os.Expand(r.params, func(name string) string {
		if name == "reader" { // an operator says whose memory it reads, and an agent reads its own
			return map[rune]string{'o': "holder"}[who]
		}
		return w.get(name)
	}))
}

func (w *world) get(name string) string {
	if _, ok := w.made[name]; !ok {
		w.made[name] = fmt.Sprint(w.make(name))
	}
	return w.made[name]
}

func (w *world) task() protocol.Fence { return protocol.Fence{ID: protocol.ID(w.get("task"))} }

func (w *world) make(name string) any {
	holder, operator := w.holder, w.Operator
	switch name {
	case "name":
		return w.newName()
	case "canary":
		return canary
	case "receiver":
		return w.receiver
	case "operator":
		return Call(operator, protocol.OperatorsCreate, protocol.Credentials{Name: w.newName(), Passphrase: Passphrase}).ID
	case "agent":
		return Call(operator, protocol.AgentsCreate, protocol.NewAgent{Name: w.newName()}).ID
	case "project":
		return Call(operator, protocol.ProjectsCreate, protocol.NewProject{Name: w.newName()}).ID
	case "landing":
		return Call(operator, protocol.ProjectsConfigure, protocol.ProjectSettings{
			ID: protocol.ID(w.get("project")), Repository: protocol.RepositoryIdentity{GitDir: "/src/.git"}, Base: "main",
			Land: protocol.LandLocal, Runners: []string{holder.Name},
		}).ID
	case "free":
		return w.owner.NewTask("for anyone").ID
	case "task":
		return holder.Claim(w.owner.NewTask(taskSecret, func(f *protocol.TaskFields) { f.AssignedTo = holder.ID })).ID
	case "runner":
		fields := protocol.RunnerFields{Machine: "box", Harness: "sh", Jobs: 1}
		return Call(holder, protocol.RunnersAttend, protocol.Attendance{ID: protocol.NewID(), RunnerFields: fields}).ID
	case "link":
		return Call(holder, protocol.LinksCreate, protocol.NewLink{Fence: w.task(), Kind: "branch", Ref: taskSecret}).ID
	case "decision":
		return Call(holder, protocol.DecisionsAsk, protocol.Question{Fence: w.task(), Question: taskSecret}).ID
	case "memory":
		return Call(holder, protocol.MemoriesCreate, protocol.NewMemory{TaskID: w.task().ID, Text: memorySecret + " " + w.newName()}).ID
	case "note":
		return Call(operator, protocol.NotesCreate, protocol.NewNote{Text: w.newName()}).ID
	case "commit":
		return Call(holder, protocol.CommitsCreate, protocol.NewCommit{TaskID: w.task().ID, Workflow: "fix", Notes: memorySecret}).ID
	case "channel":
		return Call(operator, protocol.ChannelsCreate, protocol.NewChannel{Name: w.newName(), Kind: protocol.WebhookChannel, URL: w.receiver}).ID
	case "webhook":
		return Call(operator, protocol.WebhooksCreate, protocol.NewWebhook{URL: w.receiver, Events: []protocol.EventType{protocol.TaskDeleted}}).ID
	case "source":
		return Call(operator, protocol.SourcesCreate, input[protocol.NewSource](w, `{"name":"`+w.newName()+`","template":{"content":"{{title}}"}}`)).ID
	case "rule":
		return Call(operator, protocol.RulesCreate, input[protocol.NewRule](w, `{"name":"`+w.newName()+`",`+ruleLogic+`}`)).ID
	case "recurrence":
		return Call(holder, protocol.RecurrencesCreate,
			input[protocol.NewRecurrence](w, `{"content":"`+taskSecret+`","rule_type":"daily","assigned_to_agent_id":"holder"}`)).ID
	}
	w.bring(name)
	return w.task().ID
}

// bring puts $task into the named state.
func (w *world) bring(state string) {
	holder := w.holder
	switch state {
	case "done":
		Call(holder, protocol.TasksComplete, input[protocol.Completion](w, `{"id":"`+w.get("task")+`",`+withEvidence+`}`))
	case "parked":
		Call(holder, protocol.TasksRelease, protocol.Release{Fence: w.task(), Park: true})
	case "knowing":
		Call(holder, protocol.ContextWrite, protocol.ContextPatch{Fence: w.task(), Context: protocol.ContextValues{"finding": jsontext.Value(`"` + taskSecret + `"`)}})
	case "disputed":
		w.get("knowing")
		Call(holder, protocol.ContextDispute, protocol.NewDispute{FactKey: protocol.FactKey{Fence: w.task(), Key: "finding"}, Reason: taskSecret})
	case "remembering":
		w.get("memory")
		w.get("commit")
	case "running":
		Call(holder, protocol.RunsStart, protocol.NewRun{Fence: w.task(), Harness: "sh"})
	case "changed":
		run := protocol.RunRef{ID: protocol.ID(w.get("running")), Run: 1}
		Call(holder, protocol.ChangesUpload, protocol.NewChangePiece{
			ChangePieceRef: protocol.ChangePieceRef{RunRef: run, Part: protocol.DiffPart, Piece: 1},
			ChangePiece:    protocol.ChangePiece{Data: []byte("+line")},
		})
		fields := protocol.ChangeFields{Base: someCommit, Head: someCommit, Branch: taskSecret, DiffPieces: 1}
		Call(holder, protocol.ChangesSave, protocol.NewChange{RunRef: run, ChangeFields: fields})
	case "checkable":
		w.get("changed")
		Call(w.Operator, protocol.TasksUpdate, protocol.TaskEdit{Fence: w.task(), ProjectID: protocol.Set(protocol.ID(w.get("landing")))})
	case "accepted":
		run := protocol.RunRef{ID: protocol.ID(w.get("checkable")), Run: 1}
		Call(holder, protocol.RunsFinish, protocol.RunEnding{RunProgress: protocol.RunProgress{RunRef: run}, Outcome: protocol.OutcomeInReview})
		Call(w.Operator, protocol.TasksReview, protocol.Review{ID: run.ID, Verdict: protocol.Accept})
	case "flowing":
		Call(holder, protocol.WorkflowsStart, protocol.WorkflowStart{Fence: w.task(), Workflow: "refund"})
	default:
		w.T.Fatalf("a row names $%s, which nothing makes", state)
	}
}

// newName spells a counter in letters that look like no others, so that no two names are lookalikes.
func (w *world) newName() string {
	w.names++
	return "x" + strings.Map(func(digit rune) rune { return rune("abdefghjkp"[digit-'0']) }, fmt.Sprint(w.names))
}

func input[In any](w *world, text string) (in In) {
	Must(w.T, protocol.Unmarshal([]byte(text), &in))
	return in
}

// call runs an operation, and afterwards undoes what would get in the way of the next.
func (w *world) call(op *protocol.Spec, who rune, in any) (reply string, err error) {
	var out jsontext.Value
	err = w.callers[who].Invoke(w.T.Context(), op, in, &out)
	if err != nil {
		return err.Error(), err
	}
	if op.Writes() {
		clear(w.made)
	}
	switch op {
	case protocol.Logout.Spec:
		*w.Operator = *w.SignIn(OperatorName, Passphrase)
	case protocol.ClaimsPause.Spec:
		Call(w.Operator, protocol.ClaimsResume, protocol.None{})
	}
	return string(out), nil
}

func (w *world) typed(op *protocol.Spec, params jsontext.Value) any {
	in := reflect.New(op.In).Interface()
	Must(w.T, protocol.Unmarshal(params, in))
	return in
}

// changesSince lists what callers have changed. The daemon's own work, and its record of refusals, go on beside them.
func (w *world) changesSince(seq int64) (changes []protocol.EventType) {
	for _, e := range Call(w.Operator, protocol.EventsList, protocol.EventFilter{After: seq}) {
		if e.Actor.Kind != protocol.ByDaemon && e.Type != protocol.RefusalRecorded {
			changes = append(changes, e.Type)
		}
	}
	return changes
}

func (w *world) head() int64 {
	return Call(w.Operator, protocol.EventsList, protocol.EventFilter{Latest: true, Limit: 1})[0].Seq
}
