// Package daemontest runs a real daemon, on a real database and a driven clock, for black-box tests.
package daemontest

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"delta/daemon"
	"delta/protocol"
	"delta/protocol/client"
	"delta/store"
	"delta/store/clock"
)

// The first operator of every test daemon.
const (
	OperatorName = "boss"
	Passphrase   = "correct horse battery"
)

// Epoch is where the driven clock starts: a Wednesday.
var Epoch = time.Date(2026, time.June, 10, 12, 0, 0, 0, time.UTC)

// Daemon is a running daemon with a signed-in operator. It stops when the test ends.
type Daemon struct {
	*daemon.Daemon
	T        testing.TB
	Home     client.Home
	Config   daemon.Config
	Clock    *clock.Driven // nil with [RealClock]
	Operator *Caller

	rest bool
	log  lockedBuffer
}

// Option changes how a daemon is started.
type Option func(*Daemon)

// OverREST makes callers use REST over TCP instead of the websocket over the unix socket.
func OverREST(d *Daemon) { d.rest = true }

// UsesREST reports whether the daemon was started with [OverREST].
func (d *Daemon) UsesREST() bool { return d.rest }

// RealClock runs the daemon on the system's clock.
func RealClock(d *Daemon) {
	d.Clock = nil
	d.Config.Clock = &clock.System{}
}

// Configure changes settings.
func Configure(change func(*daemon.Config)) Option { return func(d *Daemon) { change(&d.Config) } }

// NewHome returns an empty home folder, with a path short enough for a socket.
func NewHome(t testing.TB) client.Home {
	t.Helper()
	folder, err := os.MkdirTemp("", "delta") //nolint:usetesting // t.TempDir can be too long for a socket
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return client.Home(folder)
}

// Start starts a daemon.
func Start(t testing.TB, options ...Option) *Daemon {
	t.Helper()
	d := &Daemon{T: t, Home: NewHome(t), Clock: clock.NewDriven(Epoch)}
	d.Config = daemon.Config{
		Home: d.Home, Listen: "127.0.0.1:0", DB: database(t), Timezone: "UTC", Clock: d.Clock,
		GitHubAPI: "http://github.invalid", Log: slog.New(slog.NewTextHandler(&d.log, nil)),
	}
	for _, option := range options {
		option(d)
	}
	d.Resume()
	t.Cleanup(func() {
		d.Stop()
		if t.Failed() {
			t.Logf("the daemon's log:\n%s", d.Log())
		}
	})
	local := client.New(client.Options{Socket: d.Home.Socket(), Retry: -1})
	defer local.Close()
	_, err := protocol.Setup.Call(t.Context(), local, protocol.Credentials{Name: OperatorName, Passphrase: Passphrase})
	Must(t, err)
	d.Operator = d.SignIn(OperatorName, Passphrase)
	return d
}

// EachTransport runs a test twice, in parallel: over the websocket and over REST.
func EachTransport(t *testing.T, test func(*testing.T, *Daemon), options ...Option) {
	t.Helper()
	t.Parallel()
	for name, transport := range map[string]Option{"websocket": func(*Daemon) {}, "rest": OverREST} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, Start(t, append([]Option{transport}, options...)...))
		})
	}
}

// Stop stops the daemon, and keeps its data.
func (d *Daemon) Stop() {
	d.T.Helper()
	if d.Daemon != nil {
		Must(d.T, d.Close())
		d.Daemon = nil
	}
}

// Resume starts a stopped daemon at the same addresses.
func (d *Daemon) Resume() {
	d.T.Helper()
	var err error
	d.Daemon, err = daemon.Start(context.Background(), d.Config)
	Must(d.T, err)
	_, d.Config.Listen, _ = strings.Cut(d.URL, "://")
}

// Restart is Stop and Resume.
func (d *Daemon) Restart() {
	d.T.Helper()
	d.Stop()
	d.Resume()
}

// FillLog adds events that are about no task. It restarts the daemon, to write them all at once.
func (d *Daemon) FillLog(events int) {
	d.T.Helper()
	d.Seed(func(tx *store.Tx) error {
		for range events {
			tx.Emit(store.Daemon, protocol.MemoryRead, 0, protocol.None{})
		}
		return nil
	})
}

// Advance lets time pass. Leases that end meanwhile have ended when it returns, and the operator stays signed in.
func (d *Daemon) Advance(by time.Duration) {
	d.T.Helper()
	// A write settles any grace that is owed, before the time that it should not cover.
	d.settle()
	d.Clock.Advance(by)
	d.settle()
}

// Jump is [Daemon.Advance] for a laptop's sleep or a reset of the clock.
func (d *Daemon) Jump(by time.Duration) {
	d.T.Helper()
	d.Clock.Jump(by)
	d.settle()
}

func (d *Daemon) settle() {
	d.T.Helper()
	// Any write will do, even one that is refused.
	_, err := protocol.TasksUnpark.Call(d.T.Context(), d.Operator, protocol.ByID{ID: "0"})
	if protocol.CodeOf(err) == protocol.Unauthenticated {
		*d.Operator = *d.SignIn(OperatorName, Passphrase)
	}
}

// Now is the daemon's time.
func (d *Daemon) Now() protocol.Time { return d.Config.Clock.Now() }

// Log returns all that the daemon has logged.
func (d *Daemon) Log() string { return d.log.String() }

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
