package data

import (
	"context"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"delta/daemon/history"
	"delta/protocol"
	"delta/store"
)

const maxRowBytes = 64 << 20

// Import fills an empty database from an export, all or nothing, and returns its header. It adds no event, so
// the next export is the same file, unless an earlier format had to be migrated. The database must be closed afterwards.
func Import(ctx context.Context, db *store.DB, file io.Reader, progress store.Progress) (protocol.ExportHeader, error) {
	l := loader{ctx: ctx, progress: progress}
	err := writeOnce(ctx, db, func(tx *store.Tx) error {
		l.tx = tx
		return l.load(file)
	})
	return l.header, err
}

// writeOnce is for a change that uses up its input. The store runs a failed write again, to learn whose fault it was.
func writeOnce(ctx context.Context, db *store.DB, change func(*store.Tx) error) error {
	ran := false
	failure := errors.New("the database refused the rows as they were committed")
	return db.Write(ctx, func(tx *store.Tx) error {
		if ran {
			return failure
		}
		ran = true
		err := change(tx)
		if err != nil {
			failure = err
		}
		return err
	})
}

type loader struct {
	ctx      context.Context
	tx       *store.Tx
	progress store.Progress

	tables  []*store.Table
	upgrade *store.Upgrade // takes the file's rows first, if they are of an earlier format
	header  protocol.ExportHeader
	rows    int64 // of the file
	stored  int64
}

func (l *loader) begin() error {
	tables, err := l.tx.Tables()
	if err != nil {
		return err
	}
	l.tables = tables
	return l.tx.BeginLoad(tables)
}

func (l *loader) load(file io.Reader) error {
	if err := l.begin(); err != nil {
		return err
	}
	defer l.closeUpgrade()
	if err := l.readFile(file); err != nil {
		return err
	}
	if l.upgrade != nil {
		if err := l.storeUpgraded(); err != nil {
			return refusedRow(err)
		}
	}
	chain, err := l.tx.Verify("")
	if err != nil {
		return refusedRow(err)
	}
	if !chain.Intact {
		return protocol.Invalid.Errorf("the file's history is broken: %s", chain.Problem)
	}
	return l.tx.FinishLoad(l.tables)
}

func (l *loader) closeUpgrade() {
	if l.upgrade != nil {
		_ = l.upgrade.Close() // it holds nothing that is still needed
	}
}

func (l *loader) readFile(file io.Reader) error {
	err := EachLine(file, maxRowBytes, func(_ int, line []byte) error {
		if err := l.ctx.Err(); err != nil {
			return err
		}
		if l.header.Format == 0 {
			return l.readHeader(line)
		}
		return l.readRow(line)
	})
	switch {
	case err != nil:
		return err
	case l.header.Format == 0:
		return protocol.Invalid.Errorf("the file is empty")
	case l.rows != l.header.Rows:
		return protocol.Invalid.Errorf("the file has %d rows, and its first line promises %d; it was cut short or edited", l.rows, l.header.Rows)
	}
	return nil
}

func (l *loader) readHeader(line []byte) error {
	err := protocol.Unmarshal(line, &l.header)
	if err != nil || l.header.Format <= 0 {
		return protocol.Invalid.Errorf("this is not the start of a Delta export; for a beads file, add --from beads")
	}
	format, err := l.tx.Format()
	if err != nil {
		return err
	}
	if l.header.Format > format {
		return protocol.Invalid.Errorf("the export has format %d, and this deltad reads up to format %d; upgrade deltad", l.header.Format, format)
	}
	if l.header.Format < format {
		l.upgrade, err = store.NewUpgrade(l.ctx, l.header.Format)
	}
	return err
}

func (l *loader) storeUpgraded() error {
	upgraded, err := l.upgrade.Finish(l.ctx)
	if err != nil {
		return err
	}
	for _, table := range l.tables {
		err := upgraded.EachRow(table, func(values []any) error {
			if err := l.ctx.Err(); err != nil {
				return err
			}
			return l.storeRow(table, values)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) storeRow(table *store.Table, values []any) error {
	if err := l.tx.LoadRow(table, values); err != nil {
		return err
	}
	l.stored++
	number, numbered := values[0].(int64)
	if !numbered {
		return nil
	}
	return history.Reindex(l.tx, table.Name, number)
}

func (l *loader) readRow(line []byte) error {
	var record struct {
		Table string                    `json:"table"`
		Row   map[string]jsontext.Value `json:"row"`
	}
	if err := protocol.Unmarshal(line, &record); err != nil {
		return err
	}
	tables, storeRow := l.tables, l.storeRow
	if l.upgrade != nil {
		tables, storeRow = l.upgrade.Tables, l.upgrade.LoadRow
	}
	place := slices.IndexFunc(tables, func(t *store.Table) bool { return t.Name == record.Table })
	if place < 0 {
		return protocol.Invalid.Errorf("there is no table %.40q", record.Table)
	}
	table := tables[place]
	if len(record.Row) != len(table.Columns) {
		return protocol.Invalid.Errorf("a row of %s must have %d columns, not %d", table.Name, len(table.Columns), len(record.Row))
	}
	values := make([]any, len(table.Columns))
	for i, column := range table.Columns {
		value, err := readValue(column.Kind, record.Row[column.Name])
		if err != nil {
			return protocol.Invalid.Errorf("%s.%s is missing, or has a value of the wrong type", table.Name, column.Name)
		}
		values[i] = value
	}
	if err := storeRow(table, values); err != nil {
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
