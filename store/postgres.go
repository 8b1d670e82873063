package store

import (
	"cmp"
	"context"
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
)

const postgresReaders = 8

// The advisory locks. Each is combined with the schema's name, so that one database can hold several Deltas.
const (
	writeLock = iota + 1
	leadLock
)

// postgresEngine lets any number of daemons share a database. They take turns to write, under one advisory lock, so
// the rules see the same serial history as on SQLite, and events are numbered and chained in the order of their commits.
type postgresEngine struct {
	db      *DB
	config  *pgx.ConnConfig
	clock   *serverClock
	space   uint32 // a hash of the schema's name
	readers *puddle.Pool[*postgresConn]
	calls   *inFlight
	news    news
	latest  atomic.Pointer[Event]

	scrubbing sync.Mutex

	writer   *postgresConn
	lastTurn int64
	// writerPID is the server process of the writer, while the outcome of each of its commits is known.
	writerPID atomic.Uint32
}

func openPostgres(ctx context.Context, db *DB, location string) (engine, error) {
	config, err := parsePostgresURL(location)
	if err != nil {
		return nil, err
	}
	e := &postgresEngine{db: db, config: config, clock: &serverClock{local: db.Clock}, calls: newInFlight()}
	if _, driven := db.Clock.(*clock.Driven); !driven {
		db.Clock = e.clock
	}
	if err := e.prepareSchema(ctx); err != nil {
		return nil, fmt.Errorf("opening the PostgreSQL database: %w", err)
	}
	e.writer = e.checkedConn(writerSettings...)
	e.readers, err = puddle.NewPool(&puddle.Config[*postgresConn]{
		Constructor: func(context.Context) (*postgresConn, error) { return e.checkedConn(), nil },
		Destructor:  (*postgresConn).close,
		MaxSize:     postgresReaders,
	})
	e.news.prepare()
	return e, err
}

var writerSettings = []string{
	// A daemon that freezes or is cut off in a write must not hold up the others.
	"SET idle_in_transaction_session_timeout = '4s'",
	// A reply follows the flush, whatever the server's default. A stricter one stays.
	"SELECT set_config('synchronous_commit', 'on', FALSE) WHERE current_setting('synchronous_commit') = 'off'",
}

func (e *postgresEngine) lock(purpose int64) int64 { return purpose<<32 | int64(e.space) }

// prepareSchema migrates while it holds the write lock, so daemons that start together do so one after another.
func (e *postgresEngine) prepareSchema(ctx context.Context) error {
	c := newPostgresConn(&e.config.Config)
	defer c.close()
	c.ctx = ctx
	if err := c.connect(); err != nil {
		return err
	}
	r := &Reader{conn: c}
	var schema, encoding string
	_, err := r.one("SELECT coalesce(current_schema(), ''), current_setting('server_encoding')", nil, &schema, &encoding)
	switch {
	case err != nil:
		return err
	case schema == "":
		return errors.New("no schema on its search_path exists; create one")
	case encoding != "UTF8":
		return fmt.Errorf("its encoding is %s; create it with: createdb --encoding UTF8 --template template0", encoding)
	}
	e.space = crc32.ChecksumIEEE([]byte(schema))
	if err := c.exec("SELECT pg_advisory_lock(?)", e.lock(writeLock)); err != nil {
		return err
	}
	if _, err := e.ask(c, "0"); err != nil {
		return err
	}
	pool := stdlib.OpenDB(*e.config)
	if err := errors.Join(migrate(ctx, pool, postgresDialect), pool.Close()); err != nil {
		return err
	}
	return e.watchHistory(r)
}

// ask evaluates an expression, and sets the clock by the same round trip.
func (e *postgresEngine) ask(c *postgresConn, expression string, args ...any) (answer int64, err error) {
	var now time.Time
	sent := e.clock.local.Now()
	if _, err = (&Reader{conn: c}).one("SELECT "+expression+", clock_timestamp()", args, &answer, &now); err == nil {
		e.clock.set(protocol.At(now), sent, e.clock.local.Now())
	}
	return answer, err
}

func (e *postgresEngine) read(ctx context.Context, look func(conn) error) error {
	calls := e.calls.context()
	held, err := e.readers.Acquire(ctx)
	if errors.Is(err, puddle.ErrClosedPool) {
		return errClosed
	} else if err != nil {
		return err
	}
	defer held.Release()
	c := held.Value()
	return c.transact(calls, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", func() error { return look(c) })
}

func (e *postgresEngine) write(change func(conn, bool) error) error {
	c, committing := e.writer, false
	var turn int64
	err := c.transact(e.calls.context(), "BEGIN ISOLATION LEVEL READ COMMITTED", func() (err error) {
		if err := c.exec("SELECT pg_advisory_xact_lock(?)", e.lock(writeLock)); err != nil {
			return err
		}
		if turn, err = e.ask(c, "nextval('write_turns')"); err != nil {
			return err
		}
		// A sequence can step back in a crash, but a connection does not outlive one.
		disturbed := turn != e.lastTurn+1 || c.transactions == 0
		c.changed = false
		e.writerPID.Store(c.pg.PID())
		if err := change(c, disturbed); err != nil || !c.changed {
			return err
		}
		committing = true
		return c.exec("SELECT pg_notify(?, '')", e.channel(commitChannel))
	})
	switch {
	case err == nil:
		e.lastTurn = turn
	case errors.Is(err, errAway):
		// The commit may have gone through, or still may. Its events are then learned like another daemon's.
		e.writerPID.Store(0)
		nudge(e.news.behind)
	case committing:
		return errors.Join(errNeedsCare, err) // one of the queued statements failed
	}
	return err
}

// scrub frees the old versions of rows. The server's log and its backups are beyond reach.
// Scrubs take turns: each needs a connection, and would pass over the table that another is vacuuming.
func (e *postgresEngine) scrub(ctx context.Context) error {
	e.scrubbing.Lock()
	defer e.scrubbing.Unlock()
	c := newPostgresConn(&e.config.Config)
	defer c.close()
	c.ctx = ctx
	tables, err := column[string](&Reader{conn: c}, postgresDialect.tablesQuery())
	for _, table := range tables {
		err = cmp.Or(err, c.script("VACUUM (SKIP_LOCKED, TRUNCATE FALSE) "+quoteName(table)))
	}
	return err
}

func (e *postgresEngine) dialect() dialect { return postgresDialect }

func (e *postgresEngine) close() error {
	e.news.stop()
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
