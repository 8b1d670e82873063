package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"delta/store/sqlite"
)

// Progress is told how far a long job has come.
type Progress func(done, total int64)

var errNoFile = errors.New("this database is on PostgreSQL; use pg_dump and pg_restore, or deltad export and import")

// Backup copies one moment of a SQLite database, which a daemon may be serving, to a new file.
func Backup(ctx context.Context, location, to string, progress Progress) error {
	if err := requireFile(location); err != nil {
		return err
	}
	if _, err := os.Stat(location); err != nil {
		return fmt.Errorf("there is no database to back up: %w", err)
	}
	err := WriteNewFile(to, func(draft *os.File) error { return sqlite.Copy(ctx, location, draft.Name(), sqliteSchema(), progress) })
	if errors.Is(err, sqlite.ErrUnsound) {
		return fmt.Errorf("%s was not backed up: %w; %s", location, err, sqlite.Remedy)
	}
	return err
}

// Restore replaces a SQLite database, which nothing may have open, with a backup. The database that was there is moved
// to the path that it returns.
func Restore(ctx context.Context, location, from string, progress Progress) (replaced string, err error) {
	if err := requireFile(location); err != nil {
		return "", err
	}
	if _, err := os.Stat(from); err != nil {
		return "", err
	}
	err = writeFile(location, func(draft *os.File) error {
		if err := sqlite.Copy(ctx, from, draft.Name(), sqliteSchema(), progress); err != nil {
			return fmt.Errorf("%s could not be restored, so nothing was changed: %w", from, err)
		}
		replaced, err = moveAside(location)
		return err
	})
	return replaced, err
}

func moveAside(path string) (aside string, err error) {
	name := path + ".replaced-" + fileTime()
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if err := os.Rename(path+suffix, name+suffix); err == nil {
			aside = name
		} else if !errors.Is(err, fs.ErrNotExist) {
			return aside, err
		}
	}
	return aside, nil
}

func fileTime() string { return time.Now().UTC().Format("20060102-150405.000") }

func requireFile(location string) error {
	if IsPostgres(location) {
		return errNoFile
	}
	return checkSQLitePath(location)
}

func backUpBeforeMigration(ctx context.Context, pool *sql.DB, version int64) error {
	var path string
	err := pool.QueryRowContext(ctx, "SELECT file FROM pragma_database_list WHERE name = 'main'").Scan(&path)
	if err != nil {
		return fmt.Errorf("the database needs a migration, and its file was not found for the backup that comes first: %w", err)
	}
	err = Backup(ctx, path, fmt.Sprintf("%s.format-%d-%s", path, version, fileTime()), func(int64, int64) {})
	if err != nil {
		return fmt.Errorf("the database needs a migration, and the backup that comes first failed: %w", err)
	}
	return nil
}
