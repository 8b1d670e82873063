package store

import (
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"

	"delta/store/clock"
)

func TestAMigrationTakesABackupFirst(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "delta.db")
	must(withSQLite(path, "rwc", func(c *sqliteConn) error {
		first, err := goose.NewProvider(goose.DialectSQLite3, c.pool, nil, goose.WithGoMigrations(migrations(sqliteDialect)[0]))
		must(err)
		_, err = first.Up(t.Context())
		return err
	}))
	for range 2 {
		db, err := Open(t.Context(), Options{Location: path, Clock: &clock.System{}})
		must(err)
		must(db.Close())
	}
	backups, err := filepath.Glob(path + ".format-*")
	if must(err); len(backups) != 1 {
		t.Fatalf("got the backups %v, want one", backups)
	}
	must(withSQLite(backups[0], "ro", func(c *sqliteConn) error {
		version, err := (&Reader{conn: c}).schemaVersion()
		if version != 1 {
			t.Errorf("the backup has format %d, want the old one", version)
		}
		return err
	}))
}
