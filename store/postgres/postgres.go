// Package postgres runs the store on a PostgreSQL database, which any number of daemons may share. They take turns to
// write, under one advisory lock, so the rules see the same serial history as on SQLite, and events are numbered and
// chained in the order of their commits.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jackc/puddle/v2"

	"delta/protocol"
	"delta/store/clock"
	"delta/store/engine"
)

const pooledReaders = 8

// The advisory locks. Each is combined with the schema's name, so that one database can hold several Deltas.
const (
	writeLock = iota + 1
	leadLock
)

// Options are what the engine needs from the store.
type Options struct {
	URL   string
	Clock clock.Clock // this machine's
	// Migrate brings the database up to date.
	Migrate func(context.Context, *sql.DB) error
	// Sync learns of what other daemons have committed.
	Sync func(context.Context) error
	// Deliver takes a signal from another daemon.
	Deliver func(protocol.Signal)
}

// Engine implements [engine.Engine].
type Engine struct {
	options       Options
	config        *pgx.ConnConfig
	clock         *serverClock
	schemaHash    uint32
	readers       *puddle.Pool[*conn]
	calls         *inFlight
	notifications notifications
	latest        atomic.Pointer[EventStamp]

	scrubbing sync.Mutex

	writer   *conn
	lastTurn int64
	// writerPID is the server process of the writer, while the outcome of each of its commits is known.
	writerPID atomic.Uint32
}

var writerSettings = []string{
	// A daemon that freezes or is cut off in a write must not hold up the others.
	"SET idle_in_transaction_session_timeout = '4s'",
	// A reply follows the flush, whatever the server's default. A stricter one stays.
	"SELECT set_config('synchronous_commit', 'on', FALSE) WHERE current_setting('synchronous_commit') = 'off'",
}

// Open connects, and creates or migrates the tables as needed.
func Open(ctx context.Context, options Options) (*Engine, error) {
	config, err := parseURL(options.URL)
	if err != nil {
		return nil, err
	}
	e := &Engine{options: options, config: config, clock: &serverClock{local: options.Clock}, calls: newInFlight()}
	if err := e.prepareSchema(ctx); err != nil {
		return nil, fmt.Errorf("opening the PostgreSQL database: %w", err)
	}
	e.writer = e.checkedConn(writerSettings...)
	e.readers, err = puddle.NewPool(&puddle.Config[*conn]{
		Constructor: func(context.Context) (*conn, error) { return e.checkedConn(), nil },
		Destructor:  (*conn).close,
		MaxSize:     pooledReaders,
	})
	if err != nil {
		return nil, err
	}
	e.notifications.prepare()
	return e, nil
}

// Clock tells the server's time.
func (e *Engine) Clock() clock.Clock { return e.clock }

func (e *Engine) lock(purpose int64) int64 { return purpose<<32 | int64(e.schemaHash) }

// prepareSchema migrates while it holds the write lock, so daemons that start together do so one after another.
func (e *Engine) prepareSchema(ctx context.Context) error {
	c := &conn{config: e.config, ctx: ctx}
	defer c.close()
	if err := c.connect(); err != nil {
		return err
	}
	var schema, encoding string
	err := c.Query("SELECT coalesce(current_schema(), ''), current_setting('server_encoding')", nil, func(row engine.Row) error {
		return row.Scan(&schema, &encoding)
	})
	switch {
	case err != nil:
		return err
	case schema == "":
		return errors.New("no schema on its search_path exists; create one")
	case encoding != "UTF8":
		return fmt.Errorf("its encoding is %s; create it with: createdb --encoding UTF8 --template template0", encoding)
	}
	e.schemaHash = crc32.ChecksumIEEE([]byte(schema))
	if err := c.Exec("SELECT pg_advisory_lock(?)", e.lock(writeLock)); err != nil {
		return err
	}
	if _, err := e.evaluate(c, "0"); err != nil {
		return err
	}
	pool := stdlib.OpenDB(*e.config)
	defer func() { _ = pool.Close() }() // each migration has committed by then
	if err := e.options.Migrate(ctx, pool); err != nil {
		return err
	}
	return e.loadLatestEvent(c)
}

// evaluate returns the value of an expression, and sets the clock by the same round trip.
func (e *Engine) evaluate(c *conn, expression string, args ...any) (int64, error) {
	var value int64
	var now time.Time
	sent := e.clock.local.Now()
	err := c.Query("SELECT "+expression+", clock_timestamp()", args, func(row engine.Row) error { return row.Scan(&value, &now) })
	if err != nil {
		return 0, err
	}
	e.clock.set(protocol.At(now), sent, e.clock.local.Now())
	return value, nil
}

// Read implements [engine.Engine].
func (e *Engine) Read(ctx context.Context, look func(engine.Conn) error) error {
	calls := e.calls.context()
	held, err := e.readers.Acquire(ctx)
	if errors.Is(err, puddle.ErrClosedPool) {
		return engine.ErrClosed
	}
	if err != nil {
		return err
	}
	defer held.Release()
	return snapshot(ctx, calls, held.Value(), look)
}

// ReadLong implements [engine.Engine].
func (e *Engine) ReadLong(ctx context.Context, look func(engine.Conn) error) error {
	c := e.checkedConn()
	defer c.close()
	return snapshot(ctx, e.calls.context(), c, look)
}

// snapshot stops when the caller gives up, or when the daemon gives up on all its calls to the server.
func snapshot(caller, calls context.Context, c *conn, look func(engine.Conn) error) error {
	ctx, cancel := context.WithCancel(caller)
	defer cancel()
	stop := context.AfterFunc(calls, cancel)
	defer stop()
	err := c.transact(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", func() error { return look(c) })
	if errors.Is(err, errUnreachable) && caller.Err() != nil {
		return caller.Err()
	}
	return err
}

// Write implements [engine.Engine].
func (e *Engine) Write(change func(engine.Conn, bool) error) error {
	c := e.writer
	var turn int64
	committing := false
	err := c.transact(e.calls.context(), "BEGIN ISOLATION LEVEL READ COMMITTED", func() error {
		var err error
		turn, err = e.takeTurn(c)
		if err != nil {
			return err
		}
		// A sequence can step back in a crash, but a connection does not outlive one.
		othersWrote := turn != e.lastTurn+1 || c.transactions == 0
		c.changed = false
		e.writerPID.Store(c.pg.PgConn().PID())
		if err := change(c, othersWrote); err != nil {
			return err
		}
		if !c.changed {
			return nil
		}
		committing = true
		return c.Exec("SELECT pg_notify(?, '')", e.channel(commitChannel))
	})
	switch {
	case err == nil:
		e.lastTurn = turn
	case errors.Is(err, errUnreachable):
		// The commit may have gone through, or still may. Its events are then learned like another daemon's.
		e.writerPID.Store(0)
		e.notifications.markBehind()
	case committing:
		return errors.Join(engine.ErrStatementFailed, err)
	}
	return err
}

func (e *Engine) takeTurn(c *conn) (int64, error) {
	if err := c.Exec("SELECT pg_advisory_xact_lock(?)", e.lock(writeLock)); err != nil {
		return 0, err
	}
	return e.evaluate(c, "nextval('write_turns')")
}

// Scrub frees the old versions of rows. The server's log and its backups are beyond reach.
// Scrubs take turns: each needs a connection, and would pass over the table that another is vacuuming.
func (e *Engine) Scrub(ctx context.Context) error {
	e.scrubbing.Lock()
	defer e.scrubbing.Unlock()
	c := &conn{config: e.config, ctx: ctx}
	defer c.close()
	tables, err := engine.Column[string](c, "SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = current_schema()")
	if err != nil {
		return err
	}
	for _, table := range tables {
		if err := c.script("VACUUM (SKIP_LOCKED, TRUNCATE FALSE) " + table); err != nil {
			return err
		}
	}
	return nil
}

// Incarnation changes with a restart, which recovery and failover need, and with the tasks' file, which pg_restore replaces.
func (e *Engine) Incarnation(c engine.Conn) (string, error) {
	var incarnation string
	err := c.Query("SELECT extract(epoch FROM pg_postmaster_start_time()) || ' ' || pg_relation_filenode('tasks')", nil,
		func(row engine.Row) error { return row.Scan(&incarnation) })
	return incarnation, err
}

// Close implements [engine.Engine].
func (e *Engine) Close() error {
	e.notifications.stop()
	e.readers.Close()
	e.writer.close()
	return nil
}

// inFlight is the context of the statements that are running. A server that vanishes without a word would leave them
// waiting for minutes.
type inFlight struct {
	mu     sync.Mutex
	ctx    context.Context
	cancel context.CancelFunc
}

func newInFlight() *inFlight {
	f := &inFlight{}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	return f
}

func (f *inFlight) context() context.Context {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.ctx
}

func (f *inFlight) abandon() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cancel()
	f.ctx, f.cancel = context.WithCancel(context.Background())
}
