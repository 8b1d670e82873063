package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/store"
)

// It is made up, and put together here so that no scanner takes it for a real one.
const (
	token = "ghp_" + "x7Kp2mQ9vL4nR8sT1wY6zB3cD5fG0hJa1234"
	mark  = "[masked GitHub token]"
)

func TestSecretsStayOut_OfAllStoredTextAndTheWriterIsTold(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		writer, text := d.Worker("writer"), "use "+token+"."
		told := func(what string, reply protocol.Masking) {
			t.Helper()
			Equal(t, what, reply.Masked, []string{"GitHub token"})
		}
		task := writer.NewTask(text, func(f *protocol.TaskFields) { f.Description, f.Labels = text, []string{token} })
		told("a task", task.Masking)
		Equal(t, "its title", task.Content, "use "+mark+".")
		fence := new(writer.Claim(task)).Fence()
		told("an edit", Call(writer, protocol.TasksUpdate, protocol.TaskEdit{Fence: fence, Description: protocol.Set("now " + token)}).Masking)
		told("a comment", Call(writer, protocol.CommentsCreate, protocol.NewComment{Fence: fence, Content: text}).Masking)
		told("a link", Call(writer, protocol.LinksCreate, protocol.NewLink{Fence: fence, Kind: "url", Ref: "https://example.com/?t=" + token}).Masking)
		told("a state", Call(writer, protocol.TasksState, protocol.StateReport{Fence: fence, State: protocol.Working, Detail: text}).Masking)
		facts := protocol.ContextValues{"ci": jsontext.Value(`{"env": ["a\n\u0067` + token[1:] + `"]}`)}
		told("a fact", Call(writer, protocol.ContextWrite, protocol.ContextPatch{Fence: fence, Context: facts}).Masking)
		Refused(writer, protocol.ContextWrite, protocol.ContextPatch{Fence: fence, Context: protocol.ContextValues{token: []byte("1")}}, protocol.Invalid, "a key holds")
		question := Call(writer, protocol.DecisionsAsk, protocol.Question{Fence: fence, Question: text, Options: []string{token, "no"}})
		told("a question", question.Masking)
		link := Call(d.Operator, protocol.DecisionsLink, protocol.ByID{ID: question.ID})
		status, _ := d.HTTP(http.MethodPost, strings.TrimPrefix(link.URL, d.URL), "answer="+token, "Content-Type", "application/x-www-form-urlencoded")
		Equal(t, "an answer on the page", status, http.StatusOK)
		told("a handoff", Call(writer, protocol.TasksRelease, protocol.Release{Fence: fence, Handoff: text}).Masking)
		told("a person's comment", Call(d.Operator, protocol.CommentsCreate, protocol.NewComment{Fence: protocol.Fence{ID: task.ID}, Content: text}).Masking)
		d.Ingest(d.Operator.NewSource("ci"), `{"title": "`+text+`", "body": "`+text+`"}`)

		_, stored := d.HTTP(http.MethodGet, protocol.Prefix+protocol.ExportPath, "", protocol.KeyHeader, d.Operator.Key)
		Contains(t, stored, mark)
		Lacks(t, stored, token[4:])
	})
}

func TestCodeIsStoredAsWritten(t *testing.T) {
	t.Parallel()
	const code = `Log in with password = "test" and DB_PASSWORD=swordfish, against postgres://postgres:postgres@localhost/app`
	task := Start(t).Worker("writer").NewTask(code)
	Equal(t, "the title", task.Content, code)
	Equal(t, "masked", task.Masked, nil)
}

func TestSecretsStayOutOfModelOutput_ThoughAnEarlierReleaseStoredThem(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		reader, task := d.Worker("reader"), d.Operator.NewTask("Deploy")
		d.Stop()
		Must(t, daemon.Offline(t.Context(), d.Config, func(db *store.DB) error {
			return db.Write(t.Context(), func(tx *store.Tx) error {
				stored, err := tx.Task(task.Number)
				if err != nil {
					return err
				}
				stored.Description = "with\n" + token
				tx.Emit(store.Daemon, protocol.TaskStateChanged, task.Number, protocol.TaskChange{Note: token})
				return tx.SaveTask(stored)
			})
		}))
		d.Resume()
		Equal(t, "a claim", reader.Claim(task).Description, "with\n"+mark)
		Contains(t, Call(reader, protocol.TasksBriefing, protocol.BriefingRequest{ID: task.ID}).Text, mark)
		Contains(t, string(reader.AwaitEvent(protocol.TaskStateChanged).Data), mark)
		Equal(t, "a person, who can erase it", d.Operator.Get(task.ID).Description, "with\n"+token)
	})
}

func TestAPastedKeyIsInTheInboxUntilItStopsWorking(t *testing.T) {
	t.Parallel()
	d := Start(t)
	owner, writer := d.Worker("owner"), d.Worker("writer")
	inbox := func() []protocol.InboxItem { return Call(d.Operator, protocol.InboxList, protocol.None{}) }
	writer.NewTask("An old key: " + protocol.KeyPrefix + strings.Repeat("a1", 26))
	Equal(t, "for a key that does not work", len(inbox()), 0)
	for range 2 {
		Equal(t, "stored", writer.NewTask("DELTA_KEY="+owner.Key+"-x").Content, "DELTA_KEY=[masked Delta key]-x")
	}
	Equal(t, "items", len(inbox()), 1)
	Equal(t, "the item", inbox()[0].Title, "The key of owner was in a text by writer; rotate it")
	Call(d.Operator, protocol.AgentsRotateKey, protocol.ByID{ID: owner.ID})
	Equal(t, "after the rotation", len(inbox()), 0)

	session := d.SignIn(OperatorName, Passphrase)
	d.Ingest(d.Operator.NewSource("ci"), `{"title": "`+session.Key+`"}`)
	Contains(t, inbox()[0].Title, "session token of boss", "from outside")
	Call(session, protocol.Logout, protocol.None{})
	Equal(t, "after the session", len(inbox()), 0)
}

func TestAKeyUsedForAnotherRequestIsAConflictThoughSecretsAreInvolved(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for path, bodies := range map[string][2]string{
		"/v1/agents":   {`{"name": "x1"}`, `{"name": "x2"}`},
		"/v1/webhooks": {`{"url": "http://127.0.0.1:1/a"}`, `{"url": "http://127.0.0.1:1/b"}`},
	} {
		send := func(body string) string {
			_, reply := d.HTTP(http.MethodPost, path, body, protocol.KeyHeader, d.Operator.Key, protocol.IdempotencyHeader, "once")
			return reply
		}
		Lacks(t, send(bodies[0]), `"code"`)
		Contains(t, send(bodies[1]), `"code":"conflict"`)
		Contains(t, send(bodies[0]), `"code":"already_done"`)
	}
}
