package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"delta/store/clock"
	"delta/store/engine"
	"delta/store/postgres"
	"delta/store/sqlite"
)

type row = engine.Row

// IsPostgres reports whether a database's location is a PostgreSQL URL.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// checkSQLitePath quotes nothing of the location, which may be a mistyped URL with its password.
func checkSQLitePath(location string) error {
	if strings.Contains(location, "://") || strings.Contains(location, "password=") {
		return errors.New("the database must be a SQLite file's path, or a URL that begins postgres://")
	}
	return nil
}

func sqliteSchema() sqlite.Schema {
	return sqlite.Schema{
		Migrate:      func(ctx context.Context, pool *sql.DB) error { return migrate(ctx, pool, sqliteDialect) },
		Version:      schemaVersion,
		CheckVersion: checkVersion,
	}
}

func (db *DB) openEngine(ctx context.Context, location string) error {
	if IsPostgres(location) {
		return db.openPostgres(ctx, location)
	}
	if err := checkSQLitePath(location); err != nil {
		return err
	}
	file, err := sqlite.Open(ctx, location, sqliteSchema())
	if err != nil {
		return err
	}
	db.engine = file
	db.file = file
	db.dialect = sqliteDialect
	return nil
}

func (db *DB) openPostgres(ctx context.Context, location string) error {
	server, err := postgres.Open(ctx, postgres.Options{
		URL:     location,
		Clock:   db.Clock,
		Migrate: func(ctx context.Context, pool *sql.DB) error { return migrate(ctx, pool, postgresDialect) },
		Sync:    db.Sync,
		Deliver: db.signals.deliver,
	})
	if err != nil {
		return err
	}
	if _, driven := db.Clock.(*clock.Driven); !driven {
		db.Clock = server.Clock()
	}
	db.Observe(func(e *Event) { server.Saw(postgres.EventStamp{Seq: e.Seq, At: e.At, Type: e.Type}) })
	db.engine = server
	db.dialect = postgresDialect
	return nil
}
