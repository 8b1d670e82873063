package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"modernc.org/sqlite"

	"delta/protocol"
)

const backupStep = 2048 // pages

// Progress is told how far a long job has come.
type Progress func(done, total int64)

var (
	errNoFile  = errors.New("this database is on PostgreSQL; use pg_dump and pg_restore, or deltad export and import")
	errUnsound = errors.New("the file is damaged, or is not a Delta database")
)

// Backup copies one moment of a SQLite database, which a daemon may be serving, to a new file.
func Backup(ctx context.Context, location, to string, progress Progress) error {
	if err := requireFile(location); err != nil {
		return err
	}
	if _, err := os.Stat(location); err != nil {
		return fmt.Errorf("there is no database to back up: %w", err)
	}
	return WriteNewFile(to, func(draft *os.File) error { return copySQLite(ctx, location, draft.Name(), progress) })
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
		if err := copySQLite(ctx, from, draft.Name(), progress); err != nil {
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
	if err == nil {
		err = Backup(ctx, path, fmt.Sprintf("%s.format-%d-%s", path, version, fileTime()), func(int64, int64) {})
	}
	if err != nil {
		return fmt.Errorf("the database needs a migration, and the backup that comes first failed: %w", err)
	}
	return nil
}

// withSQLite runs use on a connection of its own.
func withSQLite(path, mode string, use func(*sqliteConn) error) error {
	pool, err := sql.Open("sqlite", sqliteDSN(path, mode))
	if err != nil {
		return err
	}
	c := &sqliteConn{pool: pool}
	err = use(c)
	c.close()
	return errors.Join(err, pool.Close())
}

// copySQLite copies a database and checks the copy.
func copySQLite(ctx context.Context, from, to string, progress Progress) error {
	err := withSQLite(from, "ro", func(c *sqliteConn) error {
		// Without a snapshot, the copy would start again at each write by the daemon.
		return c.transact("BEGIN", func() error {
			version, err := (&Reader{conn: c}).schemaVersion()
			if err != nil {
				return fmt.Errorf("%w (%w)", errUnsound, err)
			}
			if err := checkVersion(from, version); err != nil {
				return err
			}
			return c.conn.Raw(func(source any) error { return copyPages(ctx, source.(backupSource), to, progress) })
		})
	})
	if protocol.CodeOf(err) == protocol.Internal {
		return errUnsound // the advice that comes with that error is for a daemon's own database
	} else if err != nil {
		return err
	}
	return withSQLite(to, "rw", func(c *sqliteConn) error {
		verdict, err := scalar[string](&Reader{conn: c}, "PRAGMA quick_check(1)")
		if err != nil || verdict != "ok" {
			return fmt.Errorf("it is damaged (%w)", cmp.Or(err, errors.New(verdict)))
		}
		// The copy is then one file, even while it is read.
		return c.exec("PRAGMA journal_mode = DELETE")
	})
}

type backupSource interface {
	NewBackup(uri string) (*sqlite.Backup, error)
}

func copyPages(ctx context.Context, source backupSource, to string, progress Progress) error {
	backup, err := source.NewBackup(sqliteDSN(to, "rw"))
	if err != nil {
		return err
	}
	for more := true; more && err == nil; err = cmp.Or(err, ctx.Err()) {
		more, err = backup.Step(backupStep)
		progress(int64(backup.PageCount()-backup.Remaining()), int64(backup.PageCount()))
	}
	return errors.Join(err, backup.Finish())
}
