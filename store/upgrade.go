package store

import (
	"context"
	"errors"
	"fmt"

	"delta/store/sqlite"
)

// Upgrade brings rows of an earlier format up to date. It loads them into a temporary SQLite database of that format,
// and runs the later migrations there, so an old export changes exactly as an old database does.
type Upgrade struct {
	// Tables are those of the earlier format.
	Tables []*Table

	format int64
	conn   *sqlite.Conn
}

// NewUpgrade returns an empty database of an earlier format. It must be closed.
func NewUpgrade(ctx context.Context, format int64) (*Upgrade, error) {
	temporary, err := sqlite.Temporary()
	if err != nil {
		return nil, err
	}
	u := &Upgrade{format: format, conn: temporary}
	if err := u.prepare(ctx); err != nil {
		return nil, errors.Join(err, u.Close())
	}
	return u, nil
}

func (u *Upgrade) prepare(ctx context.Context) error {
	if err := u.conn.Exec("BEGIN"); err != nil {
		return err
	}
	if err := u.migrate(ctx, 1, u.format); err != nil {
		return err
	}
	names, err := column[string](u.reader(),
		"SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name")
	if err != nil {
		return err
	}
	tables, err := u.reader().describeTables(names)
	if err != nil {
		return err
	}
	u.Tables = tables
	for _, t := range tables {
		if err := u.conn.Exec("DELETE FROM " + quoteName(t.Name)); err != nil {
			return err
		}
	}
	return nil
}

func (u *Upgrade) reader() *Reader { return &Reader{conn: u.conn, dialect: sqliteDialect} }

func (u *Upgrade) migrate(ctx context.Context, first, last int64) error {
	for _, m := range migrationList() {
		if m.version < first || m.version > last {
			continue
		}
		script, err := m.script(sqliteDialect)
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := u.conn.Exec(script); err != nil {
			return fmt.Errorf("migrating to format %d: %w", m.version, err)
		}
	}
	return nil
}

// LoadRow inserts a row of one of the earlier format's tables.
func (u *Upgrade) LoadRow(t *Table, values []any) error { return u.conn.Exec(t.insert, values...) }

// Finish migrates the rows, and returns a reader for [Reader.EachRow] on the present format's tables.
func (u *Upgrade) Finish(ctx context.Context) (*Reader, error) {
	if err := u.migrate(ctx, u.format+1, latestVersion()); err != nil {
		return nil, err
	}
	return u.reader(), nil
}

// Close deletes the temporary database.
func (u *Upgrade) Close() error { return u.conn.Close() }
