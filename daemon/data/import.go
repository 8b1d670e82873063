package data

import (
	"cmp"
	"context"
	"encoding/hex"
	"io"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"delta/daemon/history"
	"delta/daemon/jsonl"
	"delta/protocol"
	"delta/store"
)

const maxRowBytes = 64 << 20

// Import fills an empty database from an export, all or nothing, and returns its header. It adds no event, so
// the next export is the same file. The database must be closed afterwards.
func Import(ctx context.Context, db *store.DB, file io.ReadSeeker, progress store.Progress) (header protocol.ExportHeader, err error) {
	var failure error
	err = db.Write(ctx, func(tx *store.Tx) error {
		// A write that fails is run again, and the file would fail again.
		if failure == nil {
			l := loader{ctx: ctx, tx: tx, progress: progress}
			failure = l.load(file)
			header = l.header
		}
		return failure
	})
	return header, err
}

type loader struct {
	ctx      context.Context
	tx       *store.Tx
	progress store.Progress

	tables []*store.Table
	header protocol.ExportHeader
	rows   int64
}

func (l *loader) load(file io.ReadSeeker) (err error) {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if l.tables, err = l.tx.Tables(); err != nil {
		return err
	}
	if err := l.tx.BeginLoad(l.tables); err != nil {
		return err
	}
	err = jsonl.Each(file, maxRowBytes, func(_ int, line []byte) error {
		if l.header.Format == 0 {
			return l.readHeader(line)
		}
		return cmp.Or(l.ctx.Err(), l.readRow(line))
	})
	switch {
	case err != nil:
		return err
	case l.header.Format == 0:
		return protocol.Invalid.Errorf("the file is empty")
	case l.rows != l.header.Rows:
		return protocol.Invalid.Errorf("the file has %d rows, and its first line promises %d; it was cut short or edited", l.rows, l.header.Rows)
	}
	chain, err := l.tx.Verify("")
	if err != nil {
		return refusedRow(err)
	} else if !chain.Intact {
		return protocol.Invalid.Errorf("the file's history is broken: %s", chain.Problem)
	}
	return l.tx.FinishLoad(l.tables)
}

func (l *loader) readHeader(line []byte) error {
	if protocol.Unmarshal(line, &l.header) != nil || l.header.Format == 0 {
		return protocol.Invalid.Errorf("this is not the start of a Delta export; for a beads file, add --from beads")
	}
	format, err := l.tx.Format()
	if err == nil && l.header.Format != format {
		return protocol.Invalid.Errorf("the export has format %d, and this deltad reads format %d; import it with the version that wrote it", l.header.Format, format)
	}
	return err
}

func (l *loader) readRow(line []byte) (err error) {
	var record struct {
		Table string                    `json:"table"`
		Row   map[string]jsontext.Value `json:"row"`
	}
	if err := protocol.Unmarshal(line, &record); err != nil {
		return err
	}
	place := slices.IndexFunc(l.tables, func(t *store.Table) bool { return t.Name == record.Table })
	if place < 0 {
		return protocol.Invalid.Errorf("there is no table %.40q", record.Table)
	}
	table := l.tables[place]
	if len(record.Row) != len(table.Columns) {
		return protocol.Invalid.Errorf("a row of %s must have %d columns, not %d", table.Name, len(table.Columns), len(record.Row))
	}
	values := make([]any, len(table.Columns))
	for i, column := range table.Columns {
		if values[i], err = readValue(column.Kind, record.Row[column.Name]); err != nil {
			return protocol.Invalid.Errorf("%s.%s is missing, or has a value of the wrong type", table.Name, column.Name)
		}
	}
	err = l.tx.LoadRow(table, values)
	if number, ok := values[0].(int64); err == nil && ok {
		err = history.Reindex(l.tx, table.Name, number)
	}
	if err != nil {
		return refusedRow(err)
	}
	l.rows++
	l.progress(l.rows, l.header.Rows)
	return nil
}

// refusedRow cannot name the row, as PostgreSQL is sent many at a time.
func refusedRow(err error) error {
	if protocol.CodeOf(err) != "" {
		return err
	}
	return protocol.Invalid.Errorf("the database refuses one of the latest rows: %v", err)
}

func readValue(kind store.ColumnKind, value jsontext.Value) (any, error) {
	switch {
	case value.Kind() == 'n':
		return nil, nil
	case kind == store.WholeColumn:
		return strconv.ParseInt(string(value), 10, 64)
	case kind == store.FlagColumn:
		return strconv.ParseBool(string(value))
	}
	text, err := jsontext.AppendUnquote(nil, value)
	if err != nil || kind == store.TextColumn {
		return string(text), err
	}
	return hex.AppendDecode([]byte{}, text)
}
