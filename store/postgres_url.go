package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// IsPostgres reports whether a database's location is a PostgreSQL URL.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// These errors quote nothing of the location, because any part of a malformed one could be the password.
var (
	errUnknownLocation = errors.New("the database must be a SQLite file's path, or a URL that begins postgres://")
	errMalformedURL    = errors.New("the database's URL is malformed; write postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=verify-full, " +
		"with characters such as @ / ? # % in the password percent-encoded")
)

func checkSQLitePath(location string) error {
	if strings.Contains(location, "://") || strings.Contains(location, "password=") {
		return errUnknownLocation
	}
	return nil
}

func parsePostgresURL(location string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(location)
	if file, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, fmt.Errorf("the database's URL names a file that cannot be read: %w", file)
	}
	// A password with a bare @ or / spills into the names that follow it, which errors do quote.
	if err != nil || strings.Contains(config.Host+config.Database, "@") {
		return nil, errMalformedURL
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 5*time.Second)
	config.DialFunc = (&net.Dialer{
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 2 * time.Second, Interval: time.Second, Count: 3},
	}).DialContext
	settings := map[string]string{
		"application_name": "deltad",
		// Each query is written for one index, and is planned once. A plan made while a table is small must hold when it is large.
		"plan_cache_mode": "force_generic_plan", "enable_seqscan": "off", "jit": "off",
		"max_parallel_workers_per_gather": "0",
		// The server drops a daemon whose machine has gone.
		"tcp_keepalives_idle": "10", "tcp_keepalives_interval": "5", "tcp_keepalives_count": "3",
	}
	maps.Copy(settings, config.RuntimeParams)
	settings["client_encoding"] = "UTF8"
	config.RuntimeParams = settings
	return config, nil
}
