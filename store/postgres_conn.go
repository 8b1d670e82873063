package store

import (
	"context"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"delta/protocol"
)

const (
	maxQueuedStatements = 512
	maxQueuedBytes      = 1 << 20
)

var (
	errAway = protocol.Unavailable.Errorf("the daemon cannot reach its database; try again in a moment")

	allBinary = []int16{pgtype.BinaryFormatCode}
)

// postgresConn is one connection, opened on first use and again after it is lost. Statements that return nothing wait
// in a queue and travel with the next query or the commit, so that a batch of writes takes few round trips.
type postgresConn struct {
	config   *pgconn.Config
	settings []string
	admit    func() error // if set, it may refuse each new connection
	types    *pgtype.Map
	ctx      context.Context

	pg           *pgconn.PgConn
	prepared     map[statementKey]*pgconn.StatementDescription
	transactions int // begun and ended on pg

	queue       []queuedStatement
	queuedBytes int
	begun       bool  // the server has seen the current transaction
	changed     bool  // exec has been called
	failed      error // the server has aborted the transaction, or the connection is lost
}

// statementKey includes the parameters' types. They are declared from the Go values, as SQLite takes them, and not
// inferred by the server, which would refuse a bare "?" in many places.
type statementKey struct{ query, types string }

type queuedStatement struct {
	statementKey
	values [][]byte
}

func newPostgresConn(config *pgconn.Config, settings ...string) *postgresConn {
	return &postgresConn{config: config, settings: settings, types: pgtype.NewMap()}
}

func (c *postgresConn) connect() (err error) {
	c.close()
	if c.pg, err = pgconn.ConnectConfig(c.ctx, c.config); err != nil {
		return err
	}
	c.prepared, c.transactions = map[statementKey]*pgconn.StatementDescription{}, 0
	if len(c.settings) > 0 {
		err = c.script(strings.Join(c.settings, ";"))
	}
	if err == nil && c.admit != nil {
		err = c.admit()
	}
	if err != nil {
		c.close()
	}
	return err
}

func (c *postgresConn) connected() bool { return c.pg != nil && !c.pg.IsClosed() }

func (c *postgresConn) close() {
	if c.connected() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = c.pg.Close(ctx) // the socket is closed in any case
	}
}

// script runs statements at once, unprepared.
func (c *postgresConn) script(statements string) error { return c.pg.Exec(c.ctx, statements).Close() }

func (c *postgresConn) transact(ctx context.Context, begin string, body func() error) error {
	if len(c.prepared) >= maxPrepared {
		c.close()
	}
	c.ctx, c.begun = ctx, false
	defer func() {
		if c.connected() && c.pg.TxStatus() != 'I' && c.script("ROLLBACK") != nil {
			c.close()
		}
		if c.dropQueue(); c.begun {
			c.transactions++
		}
		c.failed = nil
	}()
	if err := c.enqueue(begin, nil); err != nil {
		return err
	}
	if err := body(); err != nil {
		return err
	}
	return c.query("COMMIT", nil, nil)
}

func (c *postgresConn) exec(query string, args ...any) error {
	c.changed = true
	// Savepoints are not queued, so that a failure is charged to the request that caused it.
	switch verb, _, _ := strings.Cut(query, " "); verb {
	case "ROLLBACK":
		if c.dropQueue(); c.connected() {
			c.failed = nil
		}
		fallthrough
	case "SAVEPOINT", "RELEASE":
		return c.query(query, args, nil)
	}
	if len(c.queue) >= maxQueuedStatements || c.queuedBytes >= maxQueuedBytes {
		return c.query(query, args, nil)
	}
	return c.enqueue(query, args)
}

func (c *postgresConn) query(query string, args []any, each func(row) error) error {
	if err := c.enqueue(query, args); err != nil {
		return err
	}
	defer c.dropQueue()
	var results *pgconn.MultiResultReader
	// Nothing has happened yet in a transaction that has not begun, so a connection that died while idle is replaced.
	if c.begun || c.connected() {
		results, c.failed = c.send()
	}
	if !c.begun && !c.connected() {
		if c.failed = c.connect(); c.failed == nil {
			results, c.failed = c.send()
		}
	}
	c.begun = true
	var stopped error
	if c.failed == nil {
		stopped, c.failed = c.receive(results, each)
	}
	if c.failed != nil {
		c.failed = c.explain(c.failed)
		return c.failed
	}
	return stopped
}

// send returns with the first statement's result at hand.
func (c *postgresConn) send() (*pgconn.MultiResultReader, error) {
	var batch pgconn.Batch
	for _, s := range c.queue {
		statement, err := c.prepare(s.statementKey)
		if err != nil {
			return nil, err
		}
		batch.ExecStatement(statement, s.values, allBinary, allBinary)
	}
	results := c.pg.ExecBatch(c.ctx, &batch)
	if !results.NextResult() {
		return nil, results.Close()
	}
	return results, nil
}

// receive passes the last statement's rows to each. stopped is an error of each's own.
func (c *postgresConn) receive(results *pgconn.MultiResultReader, each func(row) error) (stopped, failure error) {
	defer func() { failure = results.Close() }()
	for range len(c.queue) - 1 {
		if _, err := results.ResultReader().Close(); err != nil || !results.NextResult() {
			return nil, err
		}
	}
	rows := pgx.RowsFromResultReader(c.types, results.ResultReader())
	defer rows.Close()
	for each != nil && stopped == nil && rows.Next() {
		stopped = each(rows)
	}
	return stopped, nil
}

func (c *postgresConn) dropQueue() {
	clear(c.queue)
	c.queue, c.queuedBytes = c.queue[:0], 0
}

func (c *postgresConn) enqueue(query string, args []any) error {
	if c.failed != nil {
		return c.failed
	}
	types, values := make([]byte, len(args)), make([][]byte, len(args))
	encoded := make([]byte, 0, 8*len(args))
	for i, arg := range args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return err
		}
		start := len(encoded)
		switch value := value.(type) {
		case nil:
			continue
		case int64:
			types[i], encoded = 'i', binary.BigEndian.AppendUint64(encoded, uint64(value))
		case float64:
			types[i], encoded = 'f', binary.BigEndian.AppendUint64(encoded, math.Float64bits(value))
		case bool:
			if types[i], encoded = 'b', append(encoded, 0); value {
				encoded[start] = 1
			}
		case string:
			types[i], encoded = 't', append(encoded, storableText(value)...)
		case []byte:
			if types[i], encoded = 'x', append(encoded, value...); value == nil {
				continue
			}
		default:
			return fmt.Errorf("a %T cannot be a parameter", arg)
		}
		values[i] = encoded[start:]
	}
	c.queue, c.queuedBytes = append(c.queue, queuedStatement{statementKey{query, string(types)}, values}), c.queuedBytes+len(encoded)
	return nil
}

// storableText replaces what PostgreSQL's text cannot hold. Callers' text is refused for it earlier; this is for what the
// daemon notes of other programs, such as an error's message.
func storableText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}

var parameterTypes = [...]uint32{'i': pgtype.Int8OID, 'f': pgtype.Float8OID, 'b': pgtype.BoolOID, 't': pgtype.TextOID, 'x': pgtype.ByteaOID}

func (c *postgresConn) prepare(key statementKey) (*pgconn.StatementDescription, error) {
	if statement := c.prepared[key]; statement != nil {
		return statement, nil
	}
	types := make([]uint32, len(key.types))
	for i := range types {
		types[i] = parameterTypes[key.types[i]]
	}
	statement, err := c.pg.Prepare(c.ctx, "s"+strconv.Itoa(len(c.prepared)), numberParameters(key.query), types)
	if err != nil {
		return nil, fmt.Errorf("preparing %s: %w", key.query, err)
	}
	c.prepared[key] = statement
	return statement, nil
}

// numberParameters turns each "?" outside quotes into $1, $2 and so on.
func numberParameters(query string) string {
	var numbered strings.Builder
	count, quoted := 0, false
	for _, r := range query {
		if quoted = quoted != (r == '\''); r == '?' && !quoted {
			count++
			numbered.WriteString("$" + strconv.Itoa(count))
		} else {
			numbered.WriteRune(r)
		}
	}
	return numbered.String()
}

// The codes are those of PostgreSQL's manual, under "PostgreSQL Error Codes".
const (
	diskFull         = "53100"
	readOnly         = "25006" // as a failover can leave a server
	cannotConnectNow = "57P03" // it is starting, stopping or recovering
)

// serverCode is empty for an error that did not come from the server.
func serverCode(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

func (c *postgresConn) explain(err error) error {
	switch code := serverCode(err); {
	case errors.Is(err, errRewound):
	case code == diskFull:
		return protocol.DiskFull.Errorf("the database's disk is full, so nothing was changed; make room and try again")
	case !c.connected(), code == readOnly:
		c.close()
		return fmt.Errorf("%w (%v)", errAway, err) //nolint:errorlint // a cancelled statement is no cancelled call
	}
	return err
}
