package api_test

import (
	"net/http"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

func TestEachOperationHasItsOwnSizeLimit(t *testing.T) {
	t.Parallel()
	d := Start(t)
	source := d.Operator.NewSource("ci")
	// JSON doubles every quote of the payload, and every backslash.
	const start, end = `{"title":"Build broke","log":"`, `"}`
	largest := start + strings.Repeat(`\"`, (protocol.MaxPayloadBytes-len(start+end))/2) + end
	largeTask := protocol.NewTask{TaskFields: protocol.TaskFields{Content: strings.Repeat("x", protocol.MaxBodyBytes)}}

	for _, rest := range []bool{false, true} {
		caller := client.New(client.Options{URL: d.URL, Key: d.Operator.Key, REST: rest})
		t.Cleanup(caller.Close)
		preview, err := protocol.SourcesTest.Call(t.Context(), caller, protocol.SourceTest{ID: source.ID, Payload: largest})
		Must(t, err)
		Equal(t, "the largest payload", preview.Status, protocol.IngressCreated)
		_, err = protocol.SourcesTest.Call(t.Context(), caller, protocol.SourceTest{ID: source.ID, Payload: largest + "  "})
		Equal(t, "a larger one", protocol.CodeOf(err), protocol.TooLarge)
		_, err = protocol.TasksCreate.Call(t.Context(), caller, largeTask)
		Equal(t, "an ordinary operation", protocol.CodeOf(err), protocol.TooLarge)
	}
	status, _ := d.HTTP(http.MethodPost, "/v1/ingress-sources/ci/preview", "{}", protocol.KeyHeader, d.Operator.Key)
	Equal(t, "a route beside the operation", status, http.StatusNotFound)
}
