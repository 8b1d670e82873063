package store

import (
	"path/filepath"
	"slices"
	"testing"

	"delta/store/clock"
	"delta/store/redact"
)

func TestATextIsErasedFromCompressedPiecesWhereverTheyAreCut(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := Open(t.Context(), Options{Location: filepath.Join(t.TempDir(), "delta.db"), Clock: &clock.System{}})
	must(err)
	defer func() { must(db.Close()) }()
	data := Column{Name: "data", Kind: BytesColumn, content: gzipText}
	var erasedKeys []int64
	table := &Table{Name: "logs", Columns: []Column{{Name: "number", Kind: WholeColumn, keyPlace: 1}, data}}
	table.declaration = declaration{pieces: true, pieceKey: []string{"log", "piece"}, afterErase: func(_ *Tx, key []any) error {
		erasedKeys = append(erasedKeys, key[0].(int64))
		return nil
	}}
	// Logs 1 and 2 arrive mixed, and log 3 would complete the text at the end of log 2.
	logs := []int{1, 2, 1, 1, 2, 1, 3}
	before := []string{"a hun", "hunter2 b", "te", "r2 c hunter", " hunt", "2", "er2"}
	after := []string{"a [erased]", "[erased] b", "", " c [erased]", " hunt", "", "er2"}

	must(db.Write(t.Context(), func(tx *Tx) error {
		must(tx.exec("CREATE TABLE logs (number INTEGER PRIMARY KEY, log INTEGER, piece INTEGER, data BLOB)"))
		for i, text := range before {
			must(tx.exec("INSERT INTO logs VALUES (?, ?, ?, ?)", i, logs[i], i, data.encode(text)))
		}
		return nil
	}))
	found := &Occurrences{redactor: redact.New("hunter2")}
	must(db.Read(t.Context(), func(r *Reader) error { return found.search(r, table) }))
	must(Erasure{Occurrences: found, Reindex: func(*Tx, string, int64) error { return nil }}.Finish(t.Context(), db, 0))

	var got []string
	must(db.Read(t.Context(), func(r *Reader) error {
		return r.EachRow(table, func(values []any) error {
			got = append(got, data.decode(values[1]))
			return nil
		})
	}))
	if !slices.Equal(got, after) {
		t.Errorf("the pieces are %q, want %q", got, after)
	}
	slices.Sort(erasedKeys)
	erasedKeys = slices.Compact(erasedKeys)
	if !slices.Equal(erasedKeys, []int64{0, 1, 2, 3, 5}) {
		t.Errorf("afterErase was told of the rows %v", erasedKeys)
	}
}
