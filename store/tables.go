package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"delta/protocol"
)

// Table is a table as the schema describes it. It is the same on both stores.
type Table struct {
	Name    string
	Columns []Column

	declaration
	insert string
}

// Column is a column of a [Table].
type Column struct {
	Name string
	Kind ColumnKind

	keyPlace int // in the primary key, from 1; 0 for none
	serial   bool
	content  content
}

// ColumnKind says which Go type a column's values have, where they are not nil.
type ColumnKind int

// The kinds of column.
const (
	TextColumn  ColumnKind = iota // string
	WholeColumn                   // int64
	FlagColumn                    // bool
	BytesColumn                   // []byte
)

var columnKinds = map[string]ColumnKind{
	"text": TextColumn, "integer": WholeColumn, "bigint": WholeColumn, "boolean": FlagColumn, "blob": BytesColumn, "bytea": BytesColumn,
}

func (d dialect) columnsQuery() string {
	if d.SQLite {
		return "SELECT name, lower(type), pk, FALSE FROM pragma_table_info(?) ORDER BY cid"
	}
	return `SELECT attname::text, format_type(atttypid, NULL), coalesce(array_position(conkey, attnum), 0), attidentity <> ''
		FROM pg_attribute JOIN pg_constraint ON conrelid = attrelid AND contype = 'p'
		WHERE attrelid = to_regclass(quote_ident(?)) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`
}

// Format is the version of the schema.
func (r *Reader) Format() (int64, error) { return schemaVersion(r.conn) }

// Tables lists the tables that hold Delta's data, by name. It leaves out those that the store rebuilds, and any that
// somebody else keeps in the same database.
func (r *Reader) Tables() ([]*Table, error) {
	return r.describeTables(slices.Sorted(maps.Keys(declarations)))
}

func (r *Reader) describeTables(names []string) ([]*Table, error) {
	var tables []*Table
	for _, name := range names {
		t := &Table{Name: name, declaration: declarations[name]}
		if t.export == never {
			continue
		}
		if err := r.conn.Query(r.dialect.columnsQuery(), []any{name}, t.scanColumn); err != nil {
			return nil, err
		}
		t.insert = "INSERT INTO " + quoteName(name) + " (" + columnNames(t.Columns) + ") VALUES (" + marks(len(t.Columns)) + ")"
		tables = append(tables, t)
	}
	return tables, nil
}

func (t *Table) scanColumn(row row) error {
	var c Column
	var sqlType string
	if err := row.Scan(&c.Name, &sqlType, &c.keyPlace, &c.serial); err != nil {
		return err
	}
	kind, known := columnKinds[sqlType]
	if !known {
		return fmt.Errorf("the column %s.%s has the type %s, which Delta does not use", t.Name, c.Name, sqlType)
	}
	c.Kind = kind
	c.content = t.columns[c.Name]
	t.Columns = append(t.Columns, c)
	return nil
}

// Secret reports whether the table is exported only when the operator asks for secrets.
func (t *Table) Secret() bool { return t.export == withSecrets }

// Secret reports whether the column is exported empty unless the operator asks for secrets.
func (c Column) Secret() bool { return c.content == secret }

// key returns the columns of the primary key, in its order.
func (t *Table) key() []Column {
	key := slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return c.keyPlace == 0 })
	slices.SortFunc(key, func(a, b Column) int { return a.keyPlace - b.keyPlace })
	return key
}

func columnNames(columns []Column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = quoteName(c.Name)
	}
	return strings.Join(names, ", ")
}

// CountRows counts a table's rows.
func (r *Reader) CountRows(t *Table) (int64, error) {
	return scalar[int64](r, "SELECT count(*) FROM "+quoteName(t.Name))
}

// EachRow reads a table in the order of its primary key. each must not keep values.
func (r *Reader) EachRow(t *Table, each func(values []any) error) error {
	values := make([]any, len(t.Columns))
	targets := pointersTo(values)
	query := "SELECT " + columnNames(t.Columns) + " FROM " + quoteName(t.Name) + " ORDER BY " + columnNames(t.key())
	return r.conn.Query(query, nil, func(row row) error {
		if err := row.Scan(targets...); err != nil {
			return err
		}
		t.normalize(values)
		return each(values)
	})
}

func pointersTo(values []any) []any {
	pointers := make([]any, len(values))
	for i := range values {
		pointers[i] = &values[i]
	}
	return pointers
}

// normalize gives a row's values the types of their columns' kinds, whichever driver has read them.
func (t *Table) normalize(values []any) {
	for i, value := range values {
		switch value := value.(type) {
		case int32:
			values[i] = int64(value)
		case int64:
			if t.Columns[i].Kind == FlagColumn {
				values[i] = value != 0
			}
		case []byte:
			if value == nil {
				values[i] = []byte{} // nil would be stored as NULL
			}
		}
	}
}

// BeginLoad readies a database that has no history for [Tx.LoadRow]. Close the database after the write: what it holds
// in memory is then out of date.
func (tx *Tx) BeginLoad(tables []*Table) error {
	head, err := tx.head()
	if err != nil {
		return err
	}
	if head.seq != 0 {
		return protocol.Conflict.Errorf("the database is not empty (its history has %d events), and a full import never mixes with live data; "+
			"import into a new home folder or database", head.seq)
	}
	for _, t := range tables {
		if err := tx.exec("DELETE FROM " + quoteName(t.Name)); err != nil {
			return err
		}
	}
	return nil
}

// LoadRow inserts a row as [Reader.EachRow] gave it.
func (tx *Tx) LoadRow(t *Table, values []any) error { return tx.exec(t.insert, values...) }

// FinishLoad rebuilds what the store derives from the rows, and checks that a daemon can start on them.
func (tx *Tx) FinishLoad(tables []*Table) error {
	last, err := tx.lastTaskNumber()
	if err != nil {
		return err
	}
	for end := int64(searchBlock); end <= last; end += searchBlock {
		if err := tx.exec(indexTasks, end-searchBlock+1, end); err != nil {
			return err
		}
	}
	for _, t := range tables {
		if err := tx.advanceSequences(t); err != nil {
			return err
		}
	}
	_, err = tx.loadDirectory()
	return err
}

// advanceSequences has PostgreSQL number new rows from after those that were loaded.
func (tx *Tx) advanceSequences(t *Table) error {
	for _, c := range t.Columns {
		if !c.serial {
			continue
		}
		query := "SELECT setval(pg_get_serial_sequence(?, ?), max(" + quoteName(c.Name) + ")) FROM " + quoteName(t.Name)
		if err := tx.exec(query, t.Name, c.Name); err != nil {
			return err
		}
	}
	return nil
}
