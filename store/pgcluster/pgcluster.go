// Package pgcluster runs a throwaway PostgreSQL server for tests and benchmarks. It listens only on a unix socket in
// its own temporary folder.
package pgcluster

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// User owns the cluster, and needs no password.
	User = "delta"
	// Variable holds the URL of a server on which test daemons keep their data, instead of in SQLite.
	Variable = "DELTA_TEST_POSTGRES"

	// PostgreSQL refuses to run as root, so root runs it as this account.
	account = "postgres"
)

// ErrNotInstalled means that this machine cannot run a cluster.
var ErrNotInstalled = errors.New("PostgreSQL's server programs are not installed (Debian: postgresql; or set PG_BIN to their folder)")

// Cluster is a running server.
type Cluster struct {
	URL string // of its database "postgres"
	Dir string // holds its socket, data and log
	Bin string // holds psql, pgbench and the other programs
}

// Programs finds the folder of PostgreSQL's server programs.
func Programs() (string, error) {
	folder := os.Getenv("PG_BIN")
	if folder == "" {
		printed, _ := exec.Command("pg_config", "--bindir").Output() // the next check covers a failure
		folder = strings.TrimSpace(string(printed))
	}
	if _, err := os.Stat(filepath.Join(folder, "initdb")); err != nil {
		return "", ErrNotInstalled
	}
	return folder, nil
}

// Start makes a cluster and starts it. Settings, such as "fsync=off", replace PostgreSQL's defaults.
func Start(settings ...string) (*Cluster, error) {
	bin, err := Programs()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "deltapg")
	if err != nil {
		return nil, err
	}
	c := &Cluster{URL: "postgres:///postgres?" + url.Values{"host": {dir}, "port": {"5432"}, "user": {User}}.Encode(), Dir: dir, Bin: bin}
	if err := c.create(settings); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := c.Resume(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return c, nil
}

func (c *Cluster) create(settings []string) error {
	if os.Geteuid() == 0 {
		if err := c.run("chown", account, c.Dir); err != nil {
			return err
		}
	}
	if err := c.server("initdb", "-U", User, "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"); err != nil {
		return err
	}
	lines := slices.Concat([]string{"listen_addresses=''", "port=5432", "unix_socket_directories='" + c.Dir + "'"}, settings)
	return os.WriteFile(filepath.Join(c.Dir, "data", "postgresql.auto.conf"), []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}

// Crash ends the server with no checkpoint, and keeps its data.
func (c *Cluster) Crash() error { return c.server("pg_ctl", "-m", "immediate", "stop") }

// Resume starts the server, and returns once it takes connections.
func (c *Cluster) Resume() error {
	return c.server("pg_ctl", "-l", filepath.Join(c.Dir, "log"), "start")
}

// Stop ends the server and removes its data.
func (c *Cluster) Stop() error { return errors.Join(c.Crash(), os.RemoveAll(c.Dir)) }

func (c *Cluster) server(program string, args ...string) error {
	line := slices.Concat([]string{filepath.Join(c.Bin, program), "-D", filepath.Join(c.Dir, "data")}, args)
	if os.Geteuid() == 0 {
		line = slices.Concat([]string{"runuser", "-u", account, "--"}, line)
	}
	return c.run(line...)
}

func (c *Cluster) run(line ...string) error {
	command := exec.Command(line[0], line[1:]...)
	command.Dir = c.Dir
	if printed, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(line, " "), err, printed)
	}
	return nil
}
