package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"delta/protocol"
	"delta/protocol/client"
	"delta/store"
)

const (
	processFile  = "deltad.json"
	stopTimeout  = 30 * time.Second
	ballastBytes = 12 << 20
	spareProcs   = 2
)

// ErrNotRunning means that nothing listens on a home folder's socket.
var ErrNotRunning = errors.New("no daemon is running")

// Process describes the daemon that serves a home folder.
type Process struct {
	PID       int           `json:"pid,omitzero"`
	URL       string        `json:"url"`
	Database  string        `json:"database,omitzero"` // with no password
	StartedAt protocol.Time `json:"started_at,omitzero"`
}

// OnPostgres reports whether its database is PostgreSQL.
func (p Process) OnPostgres() bool { return store.IsPostgres(p.Database) }

// Serve runs a daemon until ctx ends, and calls ready once it serves.
func Serve(ctx context.Context, config Config, ready func()) error {
	// The live heap is only a few megabytes, so under load the collector would run dozens of times a second. The
	// ballast spaces the runs out. It is never touched, so it takes no memory itself.
	defer runtime.KeepAlive(make([]byte, ballastBytes))
	// A thread that waits for the disk keeps its processor for a while, and the writer would queue for one behind callers.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + spareProcs)
	d, err := Start(ctx, config)
	if err != nil {
		return err
	}
	log := d.config.Log
	log.Info("serving", "version", protocol.Version, "url", d.URL, "socket", config.Home.Socket(), "database", config.DatabaseName())
	ready()
	<-ctx.Done()
	if err := d.Close(); err != nil {
		return err
	}
	log.Info("stopped")
	return nil
}

// DatabaseName names the database for people, with no password.
func (c Config) DatabaseName() string {
	location := c.Database()
	if !strings.Contains(location, "://") {
		return location
	}
	parsed, err := url.Parse(location)
	if err != nil {
		return "a malformed URL"
	}
	return parsed.Scheme + "://" + parsed.Host + parsed.Path
}

// recordProcess must come before the socket listens: a record is believed only while the socket takes connections, so
// one that a crash left behind never is.
func (d *Daemon) recordProcess() error {
	record, err := protocol.Marshal(Process{PID: os.Getpid(), URL: d.URL, Database: d.config.DatabaseName(), StartedAt: protocol.At(time.Now())})
	if err != nil {
		return err
	}
	return os.WriteFile(d.config.Home.Path(processFile), record, 0o600)
}

// Running describes the daemon that serves a home folder, or returns [ErrNotRunning].
func Running(ctx context.Context, home client.Home) (Process, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", home.Socket())
	if errors.Is(err, fs.ErrPermission) {
		return Process{}, fmt.Errorf("the daemon of %s is another user's: %w", home, err)
	}
	if err != nil {
		return Process{}, ErrNotRunning
	}
	_ = conn.Close()
	record, err := os.ReadFile(home.Path(processFile))
	if err != nil {
		return Process{}, err
	}
	var process Process
	err = protocol.Unmarshal(record, &process)
	if err != nil || process.PID <= 0 {
		return Process{}, fmt.Errorf("%s is damaged, so the daemon's process is unknown", home.Path(processFile))
	}
	return process, nil
}

// Stop ends the daemon that serves a home folder, and waits until another could start. It reports whether there was one.
func Stop(ctx context.Context, home client.Home) (bool, error) {
	running, err := Running(ctx, home)
	if errors.Is(err, ErrNotRunning) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	process, err := os.FindProcess(running.PID)
	if err != nil {
		return false, err
	}
	signal := syscall.SIGTERM
	if runtime.GOOS == "windows" {
		signal = syscall.SIGKILL // the only one it has; what was acknowledged is on disk
	}
	if err := process.Signal(signal); err != nil {
		return false, fmt.Errorf("signalling process %d: %w", running.PID, err)
	}
	waiting, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	lock := flock.New(home.Path(lockFile))
	if _, err := lock.TryLockContext(waiting, 5*time.Millisecond); err != nil {
		return false, fmt.Errorf("process %d has not stopped (%w); it is safe to kill it", running.PID, err)
	}
	return true, lock.Unlock()
}
