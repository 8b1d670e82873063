package daemontest

import (
	"context"
	"errors"
	"net/url"
	"os"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"delta/daemon"
	"delta/protocol"
	"delta/store/pgcluster"
)

// OnPostgres reports whether test daemons keep their data on PostgreSQL.
func OnPostgres() bool { return os.Getenv(pgcluster.Variable) != "" }

// NeedPostgres skips the test unless test daemons are on PostgreSQL.
func NeedPostgres(t testing.TB) {
	t.Helper()
	if !OnPostgres() {
		t.Skip("needs PostgreSQL: run it through go run ./store/pgcluster/with")
	}
}

// OnSQLite keeps a daemon's data in its home folder in any case, for a test that looks at the file.
func OnSQLite(d *Daemon) { d.Config.DB = "" }

// OnDatabase keeps a daemon's data at a location.
func OnDatabase(location string) Option {
	return Configure(func(c *daemon.Config) { c.DB = location })
}

// database returns the setting for a new, empty database.
func database(t testing.TB) string {
	if !OnPostgres() {
		return ""
	}
	return Postgres(t)
}

// Postgres returns the URL of a new, empty PostgreSQL database, or skips the test. It is a schema, which costs far
// less to make.
func Postgres(t testing.TB) string {
	t.Helper()
	NeedPostgres(t)
	server := os.Getenv(pgcluster.Variable)
	schema := "test_" + string(protocol.NewID())
	// Schemas share the extension, so it must not go with the first of them.
	Must(t, Script(server, "SELECT pg_advisory_xact_lock(1); CREATE EXTENSION IF NOT EXISTS pg_trgm; CREATE SCHEMA "+schema))
	t.Cleanup(func() { Must(t, Script(server, "DROP SCHEMA "+schema+" CASCADE")) })
	location, err := url.Parse(server)
	Must(t, err)
	query := location.Query()
	query.Set("search_path", schema)
	location.RawQuery = query.Encode()
	return location.String()
}

// Script runs SQL on a PostgreSQL database, in one transaction.
func Script(location, statements string) error {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	conn, err := pgconn.Connect(ctx, location)
	if err != nil {
		return err
	}
	return errors.Join(conn.Exec(ctx, statements).Close(), conn.Close(ctx))
}

// Beside starts another daemon on d's PostgreSQL database and clock, with the same operator signed in.
func (d *Daemon) Beside(options ...Option) *Daemon {
	d.T.Helper()
	other := &Daemon{T: d.T, Home: NewHome(d.T), Config: d.Config, Clock: d.Clock, rest: d.rest}
	other.Config.Home = other.Home
	other.Config.Listen = "127.0.0.1:0"
	for _, option := range options {
		option(other)
	}
	other.Resume()
	d.T.Cleanup(other.Stop)
	other.Operator = other.Connect(d.Operator.Key)
	return other
}
