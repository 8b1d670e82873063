package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A full check takes time in proportion to the file, and the start must not. Larger files get a check of their
// structure here; damage deeper inside is reported by the call that meets it.
const fullCheckBytes = 32 << 20

// prepareSQLiteFile creates the database if there is none, and otherwise inspects it without writing to it.
func prepareSQLiteFile(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if log, err := os.Stat(path + "-wal"); err == nil && log.Size() > 0 {
			return damaged(path, errors.New("the file is missing, but its write-ahead log is there"))
		}
		return createSQLiteFile(ctx, path)
	case err != nil:
		return err
	case info.Size() == 0:
		return damaged(path, errors.New("the file is empty"))
	}
	pool, err := sql.Open("sqlite", sqliteDSN(path, "ro"))
	if err != nil {
		return err
	}
	c := &sqliteConn{pool: pool}
	defer func() {
		c.close()
		_ = pool.Close()
	}()
	r := &Reader{conn: c}
	version, err := r.schemaVersion()
	if err != nil {
		return damaged(path, err)
	}
	if err := checkVersion(path, version); err != nil {
		return err
	}
	if err := checkSQLitePages(r, info.Size()); err != nil {
		return damaged(path, err)
	}
	return nil
}

func damaged(path string, cause error) error {
	return fmt.Errorf("%s is damaged, or is not a Delta database (%w); it was left untouched: restore a backup, or move it aside to start afresh",
		path, cause)
}

func checkSQLitePages(r *Reader, size int64) error {
	if size <= fullCheckBytes {
		verdict, err := scalar[string](r, "PRAGMA quick_check(1)")
		if err == nil && verdict != "ok" {
			return errors.New(verdict)
		}
		return err
	}
	tables, err := column[string](r, "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0")
	for _, table := range tables {
		if err == nil {
			_, err = scalar[int](r, fmt.Sprintf("SELECT 1 FROM %q LIMIT 1", table))
		}
	}
	return err
}

// createSQLiteFile builds the database under another name, so that a crash cannot leave half of one.
func createSQLiteFile(ctx context.Context, path string) error {
	draft := path + ".new"
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	}
	// A commit logs every page that it touches, and a task touches a dozen, so small pages flush sooner.
	pool, err := sql.Open("sqlite", sqliteDSN(draft, "rw", "page_size(2048)", "journal_mode(MEMORY)", "fullfsync(ON)"))
	if err != nil {
		return err
	}
	if err := errors.Join(migrate(ctx, pool, sqliteDialect), pool.Close()); err != nil {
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
