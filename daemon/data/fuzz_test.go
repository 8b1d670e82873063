package data_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/daemon/data"
	"delta/protocol"
	"delta/store"
	"delta/store/clock"
)

// The row follows a header that promises two, so the import must fail, and the database stays empty for the next.
func FuzzImportedRow(f *testing.F) {
	db, err := store.Open(f.Context(), store.Options{Location: filepath.Join(f.TempDir(), "delta.db"), Clock: clock.NewDriven(Epoch)})
	Must(f, err)
	f.Cleanup(func() { _ = db.Close() })
	d := Start(f)
	task := d.Operator.NewTask("Migrate the table")
	Call(d.Operator, protocol.ContextWrite, protocol.ContextPatch{Fence: protocol.Fence{ID: task.ID}, Context: protocol.ContextValues{"rows": []byte("7")}})
	_, export := d.HTTP(http.MethodGet, protocol.Prefix+protocol.ExportPath, "", protocol.KeyHeader, d.Operator.Key)
	first, rows, _ := strings.Cut(export, "\n")
	for row := range strings.Lines(rows) {
		f.Add(row)
	}
	var header protocol.ExportHeader
	Must(f, protocol.Unmarshal([]byte(first), &header))
	f.Fuzz(func(t *testing.T, row string) {
		file := fmt.Sprintf("{\"delta_export\":%d,\"rows\":2}\n%s", header.Format, strings.ReplaceAll(row, "\n", " "))
		_, err := data.Import(t.Context(), db, strings.NewReader(file), func(int64, int64) {})
		if code := protocol.CodeOf(err); code == "" || code.Status() >= http.StatusInternalServerError {
			t.Fatalf("got %v, want a refusal that names the cause", err)
		}
	})
}
