package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"delta/protocol"
)

// Lists build their SQL from their filters, so the number of distinct statements needs a bound.
const maxPrepared = 400

// sqliteConn is one connection, opened on first use. Transactions are begun by hand, because database/sql's own
// start a goroutine for every query.
type sqliteConn struct {
	pool     *sql.DB
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	// fatal is an error after which SQLite may have ended the transaction. A further statement would commit alone.
	fatal error
}

func (c *sqliteConn) note(err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code()&0xff != sqlite3.SQLITE_CONSTRAINT && failure.Code() != sqlite3.SQLITE_ERROR {
		c.fatal = err
	}
	return err
}

func (c *sqliteConn) transact(begin string, body func() error) error {
	c.fatal = nil
	if err := c.exec(begin); err != nil {
		return explainSQLite(err)
	}
	committed := false
	defer func() {
		if !committed {
			c.fatal = nil
			_ = c.exec("ROLLBACK") // fails where SQLite has already rolled back
		}
	}()
	err := body()
	if err == nil {
		err = c.exec("COMMIT")
	}
	committed = err == nil
	return explainSQLite(err)
}

func (c *sqliteConn) prepare(query string) (statement *sql.Stmt, err error) {
	if statement = c.prepared[query]; statement != nil || c.fatal != nil {
		return statement, c.fatal
	}
	if c.conn == nil {
		if c.conn, err = c.pool.Conn(context.Background()); err != nil {
			return nil, err
		}
	}
	if c.prepared == nil || len(c.prepared) >= maxPrepared {
		c.forgetPrepared()
	}
	if statement, err = c.conn.PrepareContext(context.Background(), query); err != nil {
		return nil, fmt.Errorf("preparing %s: %w", query, err)
	}
	c.prepared[query] = statement
	return statement, nil
}

func (c *sqliteConn) forgetPrepared() {
	for _, statement := range c.prepared {
		_ = statement.Close()
	}
	c.prepared = map[string]*sql.Stmt{}
}

func (c *sqliteConn) exec(query string, args ...any) error {
	statement, err := c.prepare(query)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return c.note(err)
}

func (c *sqliteConn) query(query string, args []any, each func(row) error) error {
	statement, err := c.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return c.note(err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return c.note(rows.Err())
}

func (c *sqliteConn) close() {
	if c.conn != nil {
		c.forgetPrepared()
		_ = c.conn.Close()
	}
}

func explainSQLite(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch failure.Code() & 0xff {
	case sqlite3.SQLITE_FULL:
		return protocol.DiskFull.Errorf("the daemon's disk is full, so nothing was changed; make room and try again")
	case sqlite3.SQLITE_IOERR:
		return protocol.DiskFull.Errorf("the daemon cannot use its disk (%v); make room or repair it, and try again", failure)
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return protocol.Internal.Errorf("the database is damaged (%v); stop the daemon and restore a backup", failure)
	}
	return err
}
