package beads_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// All inputs go into one database, so that later ones meet the issues of earlier ones.
func FuzzImport(f *testing.F) {
	f.Add(issue("a", `,"labels":["x\u0000"],"due_at":"2026-07-01T00:00:00Z"`, "blocks b") + issue("b", `,"status":"closed"`, "parent-child a"))
	f.Add(issue("c", `,"comments":[{"author":"","text":"\u0000","created_at":"0001-01-01"}],"other":{"\u0000":[1]}`, "parent-child c", "waits-for a"))
	f.Add("\xff\xfe{\x00")
	operator := Start(f).Operator.Client
	f.Fuzz(func(t *testing.T, file string) {
		response, err := operator.Request(t.Context(), http.MethodPost, protocol.ImportBeadsPath, strings.NewReader(file), "")
		if code := protocol.CodeOf(err); code != "" && code.Status() < http.StatusInternalServerError {
			return
		}
		Must(t, err)
		defer func() { _ = response.Body.Close() }()
		var news protocol.ImportNews
		for lines := jsontext.NewDecoder(response.Body); news.Totals == nil; {
			Must(t, json.UnmarshalDecode(lines, &news))
			if news.Error != nil {
				t.Fatal("a file that was found sound failed to import:", news.Error)
			}
		}
	})
}
