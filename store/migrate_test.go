package store

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"

	"delta/store/clock"
	"delta/store/sqlite"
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
	pool, err := sql.Open("sqlite", path)
	must(err)
	first, err := goose.NewProvider(goose.DialectSQLite3, pool, nil, goose.WithGoMigrations(migrations(sqliteDialect)[0]))
	must(err)
	_, err = first.Up(t.Context())
	must(err)
	must(pool.Close())
	for range 2 {
		db, err := Open(t.Context(), Options{Location: path, Clock: &clock.System{}})
		must(err)
		must(db.Close())
	}
	backups, err := filepath.Glob(path + ".format-*")
	must(err)
	if len(backups) != 1 {
		t.Fatalf("got the backups %v, want one", backups)
	}
	backup, err := sqlite.Connect(backups[0], sqlite.ReadOnly)
	must(err)
	version, err := schemaVersion(backup)
	must(err)
	must(backup.Close())
	if version != 1 {
		t.Errorf("the backup has format %d, want the old one", version)
	}
}
