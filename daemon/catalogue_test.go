package daemon_test

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

func TestEveryOperationHasAHandlerAndARow(t *testing.T) {
	t.Parallel()
	Equal(t, "operations with no handler", Start(t).Unbound(), nil)
	var names []string
	for _, op := range protocol.Catalogue() {
		names = append(names, op.Name)
	}
	Equal(t, "the rows of the permission table", slices.Sorted(maps.Keys(rows)), names)
}

// leaks names what a text shows that the caller must not see.
func leaks(who rune, text string) (leaked []string) {
	for secret, readers := range map[string]string{taskSecret: "hcao", memorySecret: "ho"} {
		if strings.Contains(text, secret) && !strings.ContainsRune(readers, who) {
			leaked = append(leaked, secret)
		}
	}
	return leaked
}

func TestSeeingIsNotOwning_EveryOperationAsEveryCaller(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		w := newWorld(t, d)
		for _, state := range []string{"disputed", "remembering", "decision", "link", "recurrence"} {
			w.get(state) // so that every list, search and count has something to reveal
		}
		for _, op := range protocol.Catalogue() {
			r := rows[op.Name]
			clear(w.made)
			for _, who := range "nwcaoh" {
				in, before := w.typed(op, w.params(r, who)), w.head()
				reply, err := w.call(op, who, in)
				switch code, allowed := protocol.CodeOf(err), strings.ContainsRune(r.allowed, who); {
				case allowed && err != nil && (code == "" || code != r.orElse):
					t.Errorf("%s is refused to %c: %v", op.Name, who, err)
				case !allowed && code != w.refusalFor(op, who):
					t.Errorf("%s gives %c the code %q, want %q: %.200s", op.Name, who, code, w.refusalFor(op, who), reply)
				case !allowed && len(w.changesSince(before)) > 0:
					t.Errorf("%s is refused to %c, yet caused %v", op.Name, who, w.changesSince(before))
				}
				if leaked := leaks(who, reply); leaked != nil {
					t.Errorf("%s shows %q to %c", op.Name, leaked, who)
				}
			}
		}

		last := Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "the end"})
		for _, who := range "whcao" {
			var streamed strings.Builder
			ctx, stop := context.WithTimeout(t.Context(), Patience)
			_ = w.callers[who].Follow(ctx, client.Follower{After: new(int64(0)), Events: func(events []protocol.Event) {
				for _, e := range events {
					streamed.Write(e.Data)
					if strings.Contains(string(e.Data), string(last.ID)) {
						stop()
					}
				}
			}})
			stop()
			Contains(t, streamed.String(), string(last.ID))
			Equal(t, "what the stream shows to "+string(who), leaks(who, streamed.String()), nil)
		}
	})
}

func TestEveryReplyFitsTheOpenAPIDocument(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Start(t))
	doc := w.OpenAPI()
	for _, state := range []string{"disputed", "remembering", "decision", "link", "recurrence"} {
		w.get(state) // so that lists are not empty
	}
	for _, op := range protocol.Catalogue() {
		r := rows[op.Name]
		if r.allowed == "" || r.orElse != "" {
			continue
		}
		clear(w.made)
		who := rune(r.allowed[len(r.allowed)-1])
		sparse, err := w.call(op, who, w.typed(op, w.params(r, who)))
		Must(t, err)
		out := reflect.New(op.Out).Interface()
		Must(t, protocol.Unmarshal([]byte(sparse), out))
		reply, err := protocol.Marshal(out)
		Must(t, err)
		if err := doc.Check(op, "responses.2*", string(reply)); err != nil {
			t.Errorf("%s: %v", op.Name, err)
		}
	}
}

var oddValues = []string{
	`null`, `true`, `0`, `-1`, `0.001`, `1e400`, `9223372036854775807`, `-9223372036854775808`, `""`, `" "`, `"\u0000"`, `"\ud800"`,
	`"' OR 1=1; --"`, `"\" * NOT ( %_ [ \\"`, `"{{"`, `"9999-99-99"`, `"0001-01-01T00:00:00Z"`, `"` + strings.Repeat("é", 60000) + `"`,
	`[]`, `[null]`, `[""]`, `["\u0000"]`, `[{}]`, `[[]]`, `[` + strings.Repeat(`"x",`, 30000) + `"x"]`, `{}`, `{"":null}`, `{"\u0000":"\u0000"}`,
	strings.Repeat(`{"a":`, 5000) + `1` + strings.Repeat(`}`, 5000),
}

func TestOddInputCausesNoFailureAndARefusalNoChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Start(t))
	random := Varying(t)
	calls := 0
	for _, op := range protocol.Catalogue() {
		r := rows[op.Name]
		clear(w.made)
		if op.Role == protocol.Anyone {
			continue // the websocket, which carries params as they are, needs a caller
		}
		who := 'o'
		if strings.Contains(r.allowed, "h") {
			who = 'h'
		}
		for _, param := range op.Params() {
			for _, odd := range oddValues {
				if random.IntN(Size(12, 1)) != 0 {
					continue
				}
				params := map[string]jsontext.Value{}
				Must(t, protocol.Unmarshal(w.params(r, who), &params))
				params[param.Name] = jsontext.Value(odd)
				before := w.head()
				_, err := w.call(op, who, params)
				calls++
				refusal, refused := errors.AsType[*protocol.Error](err)
				switch {
				case err == nil:
				case !refused || refusal.Status >= http.StatusInternalServerError:
					t.Errorf("%s with %s = %.40s: %v", op.Name, param.Name, odd, err)
				case len(w.changesSince(before)) > 0:
					t.Errorf("%s with %s = %.40s is refused, yet caused %v", op.Name, param.Name, odd, w.changesSince(before))
				}
			}
		}
	}
	t.Logf("%d calls", calls)
	Lacks(t, w.Log(), "panic")
	Equal(t, "the chain is intact", Call(w.Operator, protocol.HistoryVerify, protocol.VerifyHistory{}).Intact, true)
}
