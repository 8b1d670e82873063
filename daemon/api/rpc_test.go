package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json/jsontext"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// rawSocket speaks JSON-RPC as a client in another language would.
type rawSocket struct {
	t    *testing.T
	conn *websocket.Conn
}

func dial(t *testing.T, d *Daemon, key string) rawSocket {
	t.Helper()
	conn, _, err := websocket.Dial(t.Context(), d.URL+"/v1/ws", //nolint:bodyclose // Dial closes it
		&websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + key}}})
	Must(t, err)
	t.Cleanup(func() { _ = conn.CloseNow() })
	return rawSocket{t, conn}
}

func (s rawSocket) send(message string) rawSocket {
	s.t.Helper()
	Must(s.t, s.conn.Write(s.t.Context(), websocket.MessageText, []byte(message)))
	return s
}

func (s rawSocket) expect(parts ...string) {
	s.t.Helper()
	_, message, err := s.conn.Read(s.t.Context())
	Must(s.t, err)
	Contains(s.t, string(message), parts...)
}

func TestWebsocketSpeaksJSONRPC(t *testing.T) {
	t.Parallel()
	d := Start(t)
	s := dial(t, d, d.Worker("agent").Key)
	s.send(`{"jsonrpc":"2.0","id":"w","method":"tasks.claim","params":{"wait":50}}`)
	s.send(`{"jsonrpc":"2.0","id":1,"method":"agents.me"}`).expect(`"id":1,"result":{"agent"`)
	s.send(`{"jsonrpc":"2.0","method":"cancel","params":{"id":"w"}}`).expect(`"id":"w"`)

	s.send(`{"jsonrpc":"2.0","id":2,"method":"tasks.create","params":{"content":"once","idempotency_key":"k"}}`).expect(`"number":1`)
	s.send(`{"jsonrpc":"2.0","id":3,"method":"tasks.create","idempotency_key":"k","params":{"content":"once"}}`).expect(`"number":1`)
	s.send(`[{"id":4,"method":"tasks.get","params":{"id":1}},{"method":"stats"},{"id":5,"method":"tasks.get","params":{"id":9}}]`).
		expect(`[{"jsonrpc":"2.0","id":4,"result"`, `{"jsonrpc":"2.0","id":5,"error":{"code":404`, `"code":"not_found"`)

	s.send(`{"id":`).expect(`"id":null`, `-32700`)
	s.send(`[]`).expect(`-32600`)
	s.send(`{"id":6}`).expect(`-32600`)
	s.send(`{"id":7,"method":"tasks.explode"}`).expect(`-32601`, "tasks.explode")
	s.send(`{"id":8,"method":"tasks.create","params":{"content":[]}}`).expect(`-32602`, "content must be a string")
	s.send(`{"id":9,"method":"events.subscribe","params":{"after":999}}`).expect(`"code":409`)

	s.send(`{"id":10,"method":"events.subscribe","params":{"after":0}}`).expect(`"result":{"after":0`)
	s.expect(`"method":"event"`, `"type":"task.created"`, `"actor":{"id":`, `"data":{"content":"once"}`)
	d.Operator.NewTask("live")
	s.expect(`"method":"event"`, `"content":"live"`, `"kind":"operator"`)

	s.send(strings.Repeat(" ", protocol.MaxBodyBytes+1)).expect(`"code":"too_large"`)
	_, _, err := s.conn.Read(t.Context())
	Equal(t, "the close code", websocket.CloseStatus(err), websocket.StatusMessageTooBig)
}

func TestABatchCannotFillTheDaemonsMemory(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	for range 40 {
		agent.NewTask("bulky", func(f *protocol.TaskFields) { f.Description = strings.Repeat("日", 10_000) })
	}
	s := dial(t, d, agent.Key)
	s.conn.SetReadLimit(20 << 20)
	s.send("[" + strings.Repeat(`{"id":1,"method":"tasks.list"},`, 99) + `{"id":2,"method":"tasks.list"}]`).expect(`"id":2,"error":{"code":429`)
	s.send(`{"id":3,"method":"events.unsubscribe"}`).expect(`"id":3,"result"`)
}

func FuzzAnyMessageLeavesTheSocketServing(f *testing.F) {
	for _, seed := range []string{
		`{"id":1,"method":"tasks.create","params":{"content":"x","idempotency_key":"k"}}`, `[{"method":"stats"},{"id":{},"method":7}]`,
		`{"method":"cancel","params":{"id":[1]}}`, `{"id":null,"method":"events.subscribe","params":{"after":0,"batch":true}}`,
	} {
		f.Add(seed)
	}
	d := Start(f)
	key := d.Worker("agent").Key
	f.Fuzz(func(t *testing.T, message string) {
		const last = `"id":"the last call"`
		s := dial(t, d, key).send(message).send(`{` + last + `,"method":"agents.me"}`)
		s.conn.SetReadLimit(-1)
		for answered := false; !answered; {
			_, reply, err := s.conn.Read(t.Context())
			Must(t, err)
			if !jsontext.Value(reply).IsValid() || strings.Contains(string(reply), `"code":"internal"`) {
				t.Fatalf("%q is answered with %s", message, reply)
			}
			answered = strings.Contains(string(reply), last)
		}
	})
}
