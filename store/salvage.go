package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"strings"

	"delta/store/engine"
	"delta/store/sqlite"
)

// Salvage reads every row that can still be reached in a damaged SQLite file, which it does not change. It returns them
// as an [Upgrade], which must be closed, and the names of the tables that have lost rows.
func Salvage(ctx context.Context, path string) (*Upgrade, []string, error) {
	if err := requireFile(path); err != nil {
		return nil, nil, err
	}
	source, err := sqlite.Connect(path, sqlite.ReadOnly)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = source.Close() }() // nothing was written
	// Otherwise a file that was cut short cannot be read at all.
	if err := source.Exec("PRAGMA writable_schema = ON"); err != nil {
		return nil, nil, fmt.Errorf("%s cannot be opened: %w", path, err)
	}
	version, err := schemaVersion(source)
	if err != nil {
		return nil, nil, fmt.Errorf("the list of tables in %s cannot be read, so nothing can be saved: %w", path, err)
	}
	if err := checkVersion(path, version); err != nil {
		return nil, nil, err
	}
	saved, err := NewUpgrade(ctx, version)
	if err != nil {
		return nil, nil, err
	}
	var damaged []string
	for _, t := range saved.Tables {
		s := tableSalvage{ctx: ctx, source: source, saved: saved, table: t}
		if err := s.run(); err != nil {
			return nil, nil, errors.Join(fmt.Errorf("saving the table %s: %w", t.Name, err), saved.Close())
		}
		if s.damaged {
			damaged = append(damaged, t.Name)
		}
	}
	return saved, damaged, nil
}

// tableSalvage reads a table in the order of its pages. At a damaged one, it tries later keys until one can be read, and
// goes on from there in both directions.
type tableSalvage struct {
	ctx    context.Context
	source *sqlite.Conn
	saved  *Upgrade
	table  *Table

	order   []Column
	damaged bool
}

func (s *tableSalvage) run() error {
	clustered, err := engine.Column[bool](s.saved.conn, "SELECT wr FROM pragma_table_list(?)", s.table.Name)
	if err != nil {
		return err
	}
	s.order = []Column{{Name: "rowid", Kind: WholeColumn}}
	if clustered[0] {
		s.order = s.table.key()
	}
	var from any = int64(-1)
	if s.order[0].Kind != WholeColumn {
		from = ""
	}
	for from != nil {
		last, stopped, err := s.copyRows(">=", from, "ASC", allRows)
		if err != nil || !stopped {
			return err
		}
		s.damaged = true
		from, err = s.nextReadable(laterKey(from, last))
		if err != nil {
			return err
		}
		before := from
		if from == nil {
			before = []byte{} // SQLite sorts bytes after all numbers and texts
		}
		if _, _, err := s.copyRows("<", before, "DESC", allRows); err != nil {
			return err
		}
	}
	return nil
}

// laterKey does not trust the key that was read, which may be missing or garbled.
func laterKey(known, read any) any {
	switch known := known.(type) {
	case int64:
		number, _ := read.(int64)
		return max(known, number)
	case string:
		text, _ := read.(string)
		return max(known, text)
	}
	return known
}

// nextReadable returns nil if it finds no key.
func (s *tableSalvage) nextReadable(after any) (any, error) {
	for key := range keysAfter(after) {
		_, stopped, err := s.copyRows(">=", key, "ASC", 1)
		if err != nil {
			return nil, err
		}
		if !stopped {
			return key, nil
		}
	}
	return nil, nil
}

// keysAfter yields rising keys: first the nearest, and then ever farther ones.
func keysAfter(key any) iter.Seq[any] {
	return func(yield func(any) bool) {
		switch key := key.(type) {
		case int64:
			for step := int64(1); step < math.MaxInt64/4 && key+step > key; step += 1 + step/1000 {
				if !yield(key + step) {
					return
				}
			}
		case string:
			padded := key + "\x00"
			for i := len(key); i >= 0; i-- {
				for next := int(padded[i]) + 1; next <= math.MaxUint8; next++ {
					if !yield(padded[:i] + string([]byte{byte(next)})) {
						return
					}
				}
			}
		}
	}
}

const allRows = -1

// copyRows saves the rows on one side of a key. It returns the key of the last, and whether damage stopped it.
func (s *tableSalvage) copyRows(comparison string, key any, direction string, limit int) (last any, stopped bool, err error) {
	first := quoteName(s.order[0].Name)
	order := strings.ReplaceAll(columnNames(s.order), ",", " "+direction+",") + " " + direction
	query := "SELECT " + first + ", " + columnNames(s.table.Columns) + " FROM " + quoteName(s.table.Name) +
		" NOT INDEXED WHERE " + first + " " + comparison + " ? ORDER BY " + order + " LIMIT ?"
	insert := strings.Replace(s.table.insert, "INSERT", "INSERT OR IGNORE", 1)
	values := make([]any, 1+len(s.table.Columns))
	targets := pointersTo(values)
	err = s.source.Snapshot(s.ctx, func() error {
		err := s.source.Query(query, []any{key, limit}, func(row row) error {
			if err := row.Scan(targets...); err != nil {
				return err
			}
			last = values[0]
			s.table.normalize(values[1:])
			if !s.table.fits(values[1:]) {
				s.damaged = true
				return nil
			}
			return s.saved.conn.Exec(insert, values[1:]...)
		})
		stopped = sqlite.IsDamage(err)
		return err
	})
	if stopped {
		return last, true, nil
	}
	return last, false, err
}

// fits reports whether each value has its column's type, which SQLite does not check.
func (t *Table) fits(values []any) bool {
	for i, value := range values {
		kind := t.Columns[i].Kind
		fits := false
		switch value.(type) {
		case nil, []byte:
			fits = kind == BytesColumn
		case string:
			fits = kind == TextColumn
		case int64, bool:
			fits = kind == WholeColumn || kind == FlagColumn
		}
		if !fits {
			return false
		}
	}
	return true
}
