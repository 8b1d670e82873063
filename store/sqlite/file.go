package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"delta/store/engine"
)

// A full check takes time in proportion to the file, and the start must not. A larger file has only the top of each
// table read here, and [Engine.Check] reads the rest while the daemon serves.
const fullCheckBytes = 32 << 20

// prepareFile creates the database if there is none, and otherwise checks it without writing to it. It reports whether
// all of the file is now known to be sound.
func prepareFile(ctx context.Context, path string, schema Schema) (bool, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		log, err := os.Stat(path + "-wal")
		if err == nil && log.Size() > 0 {
			return false, damaged(path, errors.New("the file is missing, but its write-ahead log is there"))
		}
		return true, createFile(ctx, path, schema)
	}
	if err != nil {
		return false, err
	}
	if info.Size() > fullCheckBytes {
		return false, inspect(path, schema, (*Conn).readFirstRows)
	}
	return true, inspect(path, schema, func(c *Conn) error { return c.check("quick_check(1)") })
}

// Inspect reads all of a file, which a daemon may be serving, and compares each index with its table. It changes nothing.
func Inspect(path string, schema Schema) error {
	return inspect(path, schema, func(c *Conn) error { return c.check("integrity_check(1)") })
}

func inspect(path string, schema Schema, check func(*Conn) error) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return damaged(path, errors.New("the file is empty"))
	}
	c, err := Connect(path, ReadOnly)
	if err != nil {
		return err
	}
	defer func() { _ = c.Close() }() // nothing was written
	version, err := schema.Version(c)
	if err != nil {
		return damaged(path, err)
	}
	if err := schema.CheckVersion(path, version); err != nil {
		return err
	}
	if err := check(c); err != nil {
		return damaged(path, err)
	}
	return nil
}

func damaged(path string, cause error) error {
	return fmt.Errorf("%s is damaged, or is not a Delta database (%w); it was left untouched: move it aside to start afresh, %s",
		path, cause, Remedy)
}

func (c *Conn) readFirstRows() error {
	tables, err := c.tables()
	if err != nil {
		return err
	}
	for _, table := range tables {
		if _, err := engine.Column[int](c, "SELECT 1 FROM "+quote(table)+" LIMIT 1"); err != nil {
			return err
		}
	}
	return nil
}

// createFile builds the database under another name, so that a crash cannot leave half of one.
func createFile(ctx context.Context, path string, schema Schema) error {
	draft := path + ".new"
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	}
	// A commit logs every page that it touches, and a task touches a dozen, so small pages flush sooner.
	pool, err := sql.Open("sqlite", dataSource(draft, ReadWrite, "page_size(2048)", "journal_mode(MEMORY)", "fullfsync(ON)"))
	if err != nil {
		return err
	}
	if err := schema.Migrate(ctx, pool); err != nil {
		return errors.Join(err, pool.Close())
	}
	if err := pool.Close(); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	_ = folder.Sync() // Windows cannot flush a folder
	return folder.Close()
}
