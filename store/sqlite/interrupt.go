package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
	"time"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// The driver's own cancellation starts a goroutine for every query, and stops a query only until its first row. A scan
// that finds one row and then nothing for minutes would run on, so reads call sqlite3_interrupt themselves.

const interruptInterval = 10 * time.Millisecond

// handleOf returns the connection's sqlite3 pointer, which the driver does not export.
func handleOf(conn *sql.Conn) (uintptr, error) {
	var handle uintptr
	err := conn.Raw(func(driverConn any) error {
		field := reflect.Indirect(reflect.ValueOf(driverConn)).FieldByName("db")
		if field.Kind() != reflect.Uintptr {
			return errors.New("this version of the SQLite driver keeps its handle elsewhere")
		}
		handle = uintptr(field.Uint())
		return nil
	})
	return handle, err
}

// interruptWhenDone stops the connection's statements once ctx ends. No interrupt comes after stop has returned.
func (c *Conn) interruptWhenDone(ctx context.Context) (stop func()) {
	if ctx.Done() == nil {
		return func() {}
	}
	finished := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		tls := libc.NewTLS()
		defer tls.Close()
		// SQLite forgets an interrupt that comes just before a statement starts, so it is repeated.
		for {
			sqlite3.Xsqlite3_interrupt(tls, c.handle)
			select {
			case <-finished:
				return
			case <-time.After(interruptInterval):
			}
		}
	})
	return func() {
		if !cancel() {
			finished <- struct{}{}
		}
	}
}
