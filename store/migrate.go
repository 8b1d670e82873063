package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"text/template"

	"github.com/pressly/goose/v3"

	"delta/protocol"
	"delta/store/engine"
)

// Each file is a template over a [dialect], and its name starts with its version.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

type migration struct {
	version int64
	path    string
}

// migrationList is in the order of the versions.
func migrationList() []migration {
	paths, _ := fs.Glob(migrationFiles, "migrations/*.sql") // the pattern is well-formed
	list := make([]migration, len(paths))
	for i, path := range paths {
		version, _ := goose.NumericComponent(path) // goose refuses the zero that a bad name gives
		list[i] = migration{version, path}
	}
	return list
}

func latestVersion() int64 {
	list := migrationList()
	return list[len(list)-1].version
}

func (m migration) script(d dialect) (string, error) {
	source, err := template.ParseFS(migrationFiles, m.path)
	if err != nil {
		return "", err
	}
	var script strings.Builder
	if err := source.Execute(&script, d); err != nil {
		return "", err
	}
	return d.definitions(script.String()), nil
}

func migrations(d dialect) []*goose.Migration {
	var list []*goose.Migration
	for _, m := range migrationList() {
		run := func(ctx context.Context, tx *sql.Tx) error {
			script, err := m.script(d)
			if err != nil {
				return err
			}
			_, err = tx.ExecContext(ctx, script)
			return err
		}
		list = append(list, goose.NewGoMigration(m.version, &goose.GoFunc{RunTx: run}, nil))
	}
	return list
}

func migrate(ctx context.Context, pool *sql.DB, d dialect) error {
	provider, err := goose.NewProvider(d.goose, pool, nil, goose.WithGoMigrations(migrations(d)...), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	version, latest, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if err := checkVersion("the database", version); err != nil {
		return err
	}
	if d.SQLite && version != 0 && version < latest {
		if err := backUpBeforeMigration(ctx, pool, version); err != nil {
			return err
		}
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	// The key is random, and made here because the databases share no function for that. Tasks that exist have their
	// ids from a key, so its loss must be reported, not repaired.
	_, err = pool.ExecContext(ctx, "INSERT INTO settings (name, value) SELECT $1, $2 WHERE NOT EXISTS (SELECT 1 FROM tasks) ON CONFLICT DO NOTHING",
		taskIDKeySetting, string(protocol.NewID()))
	return err
}

func schemaVersion(c engine.Conn) (int64, error) {
	return scalar[int64](&Reader{conn: c}, "SELECT max(version_id) FROM "+goose.DefaultTablename)
}

func checkVersion(database string, version int64) error {
	if latest := latestVersion(); version > latest {
		return fmt.Errorf("%s was written by a newer version of Delta (format %d; this one reads up to %d); it was left untouched: upgrade deltad",
			database, version, latest)
	}
	return nil
}
