package clustertest

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/store"
	"delta/store/clock"
)

func open(t *testing.T, location string) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), store.Options{Location: location, Clock: &clock.System{}})
	Must(t, err)
	t.Cleanup(func() { Must(t, db.Close()) })
	return db
}

func receive[T any](t *testing.T, what string, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(Patience):
		t.Fatalf("%s never came", what)
		panic("unreachable")
	}
}

// With numbers from a sequence, the slow write would take 1 and commit after 2, and a cursor at 2 would miss it.
func TestAcknowledgedMeansKept_ASlowCommitIsNotOvertaken(t *testing.T) {
	t.Parallel()
	location, name := Postgres(t), string(protocol.NewID())
	slow, quick, reader := open(t, location), open(t, location+"&application_name="+name), open(t, location)
	inserted, release := make(chan struct{}), make(chan struct{})
	tell := sync.OnceFunc(func() { close(inserted) })
	var writes errgroup.Group
	writes.Go(func() error {
		return slow.Write(t.Context(), func(tx *store.Tx) error {
			tx.Emit(store.Daemon, "test.slow", 0, protocol.Subject{})
			err := tx.NumberEvents()
			// The query takes the event's row to the server, and each repeat shows that this daemon is alive.
			for waiting := true; waiting && err == nil; tell() {
				_, err = tx.Setting("any")
				select {
				case <-release:
					waiting = false
				case <-time.After(10 * time.Millisecond):
				}
			}
			return err
		})
	})
	receive(t, "the slow write", inserted)
	writes.Go(func() error {
		return quick.Write(t.Context(), func(tx *store.Tx) error {
			tx.Emit(store.Daemon, "test.quick", 0, protocol.Subject{})
			return nil
		})
	})
	err := Script(location, `DO $$ BEGIN
		WHILE NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = '`+name+`' AND wait_event = 'advisory') LOOP
			PERFORM pg_sleep(0.005), pg_stat_clear_snapshot();
		END LOOP; END $$`)
	synced, seen := reader.Sync(t.Context()), reader.Head()
	close(release)
	Must(t, writes.Wait())
	Equal(t, "while the slow write is open", fmt.Sprint(err, synced, seen), "<nil> <nil> 0")

	var types []protocol.EventType
	for len(types) < 2 {
		events, err := reader.NextEvents(t.Context(), int64(len(types)))
		Must(t, err)
		types = append(types, events[0].Type)
	}
	Equal(t, "what a cursor reads", types, []protocol.EventType{"test.slow", "test.quick"})
	chain, err := store.Reading(t.Context(), reader, func(r *store.Reader) (protocol.Verification, error) { return r.Verify("") })
	Must(t, err)
	Equal(t, "the chain", chain.Intact, true)
}

func TestDaemonsThatStartTogetherMigrateOnce(t *testing.T) {
	t.Parallel()
	location, ids := Postgres(t), make([]protocol.ID, 4)
	var starts errgroup.Group
	for i := range ids {
		starts.Go(func() error {
			db, err := store.Open(t.Context(), store.Options{Location: location, Clock: &clock.System{}})
			if err != nil {
				return err
			}
			ids[i] = db.Directory().TaskID(1)
			return db.Close()
		})
	}
	Must(t, starts.Wait())
	Equal(t, "the first task's id on each", ids[1:], ids[:3])

	Must(t, Script(location, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)"))
	_, err := store.Open(t.Context(), store.Options{Location: location, Clock: &clock.System{}})
	Contains(t, fmt.Sprint(err), "newer version of Delta")
}

func TestLongSignalsReachOtherDaemonsWhole(t *testing.T) {
	t.Parallel()
	location := Postgres(t)
	sender, listener := open(t, location), open(t, location)
	signals, stop := listener.Signals()
	defer stop()
	// Signals from before a daemon listens are lost, and the first commit that it hears of shows that it does.
	Must(t, sender.Write(t.Context(), func(tx *store.Tx) error {
		tx.Emit(store.Daemon, "test.ready", 0, protocol.Subject{})
		return nil
	}))
	_, err := listener.NextEvents(t.Context(), 0)
	Must(t, err)
	for _, text := range []string{"short", strings.Repeat("日本語", 5000)} {
		sender.Signal(protocol.LeaseRenewed, 1, text)
		Equal(t, "the signal", string(receive(t, "a signal", signals).Data), `"`+text+`"`)
	}
}

// through returns the location of the same database behind a proxy.
func through(t *testing.T, location string) (*proxy, string) {
	config, err := pgconn.ParseConfig(location)
	Must(t, err)
	network, address := pgconn.NetworkAddress(config.Host, config.Port)
	p := newProxy(t, network, address)
	parsed, err := url.Parse(location)
	Must(t, err)
	host, port, err := net.SplitHostPort(p.Addr().String())
	Must(t, err)
	query := parsed.Query()
	query.Set("host", host)
	query.Set("port", port)
	query.Set("connect_timeout", "2")
	parsed.RawQuery = query.Encode()
	return p, parsed.String()
}

func TestADaemonThatIsCutOffLosesTheLeadAndComesBack(t *testing.T) {
	t.Parallel()
	location := Postgres(t)
	cable, behindCable := through(t, location)
	first, second := open(t, behindCable), open(t, location)
	news := make(chan string, 100)
	lead := func(name string, db *store.DB) (resign func()) {
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() {
			db.Lead(ctx, func(ctx context.Context) {
				news <- name + " leads"
				<-ctx.Done()
				news <- name + " stops"
			})
		})
		t.Cleanup(running.Wait)
		return cancel
	}
	next := func() string { return receive(t, "a change of lead", news) }
	lead("first", first)
	Equal(t, "at the start", next(), "first leads")
	resign := lead("second", second)

	// The cable goes in the middle of a write, which holds the lock that all writes need.
	cut, pull := make(chan error), sync.OnceFunc(cable.silence.Lock)
	go func() {
		cut <- first.Write(t.Context(), func(tx *store.Tx) error {
			pull()
			return tx.SaveSetting("winner", "first")
		})
	}()
	changes := next() + ", " + next()
	written := second.Write(t.Context(), func(tx *store.Tx) error { return tx.SaveSetting("winner", "second") })
	refused := receive(t, "the answer to the write that was cut off", cut)
	cable.silence.Unlock()
	Contains(t, changes, "first stops", "second leads")
	Must(t, written)
	Equal(t, "the write that was cut off", protocol.CodeOf(refused), protocol.Unavailable)

	resign()
	Equal(t, "afterwards", next()+", "+next(), "second stops, first leads")
	winner, err := store.Reading(t.Context(), first, func(r *store.Reader) (string, error) { return r.Setting("winner") })
	Must(t, err)
	Equal(t, "the setting", winner, "second")
}

func TestSecretsStayOut_OfErrorsAboutTheDatabasesURL(t *testing.T) {
	t.Parallel()
	nowhere := "?host=" + t.TempDir()
	for location, want := range map[string]string{
		"postgres://delta:hunter2@/delta" + nowhere:               "failed to connect",
		"postgres:///delta" + nowhere + "&password=hunter2":       "failed to connect",
		"postgres://delta:hunter2@/delta" + nowhere + "&port=bad": "malformed",
		"postgres://delta:%zzhunter2@/delta" + nowhere:            "malformed",
		"postgres://delta:12/hunter2@db/delta" + nowhere:          "malformed",
		"postgress://delta:hunter2@db/delta":                      "begins postgres://",
		"host=db password=hunter2":                                "begins postgres://",
	} {
		_, err := store.Open(t.Context(), store.Options{Location: location, Clock: &clock.System{}})
		Contains(t, fmt.Sprint(err), want)
		Lacks(t, err.Error(), "hunter2")
	}
}
