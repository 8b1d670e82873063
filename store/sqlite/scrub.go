package sqlite

import (
	"context"
	"errors"
	"fmt"
	"time"

	"delta/store/engine"
)

const (
	scrubAttempts = 30
	// Writes wait while an attempt waits for readers.
	scrubPatience = 20 * time.Millisecond
	scrubInterval = 100 * time.Millisecond
)

var errLongRead = errors.New("a backup, an export or another long read is using them; the first write after it finishes the job")

// Scrub empties the write-ahead log, which no read may be using.
func (e *Engine) Scrub(ctx context.Context) error {
	e.checking.Lock()
	defer e.checking.Unlock()
	for range scrubAttempts {
		if err := e.Checkpoint(); err != nil {
			return err
		}
		e.writing.Lock()
		err := e.emptyLog(scrubPatience)
		e.writing.Unlock()
		if !errors.Is(err, errLongRead) {
			return err
		}
		engine.Sleep(ctx, scrubInterval)
	}
	return errLongRead
}

// Checkpoint copies the write-ahead log to the database while writes go on. A job that writes much calls it between its
// steps, or the commit that fills the log would do the copying, with every other write waiting.
func (e *Engine) Checkpoint() error {
	const copyLog = "PRAGMA wal_checkpoint(PASSIVE)"
	c := e.newConn()
	defer c.release()
	if err := c.Exec(copyLog); err != nil {
		return err
	}
	// The log starts over only if all of it has been copied, so writes wait while the little that they added meanwhile is.
	e.writing.Lock()
	defer e.writing.Unlock()
	return c.Exec(copyLog)
}

func (e *Engine) emptyLog(patience time.Duration) error {
	e.scrubOwed = true
	if err := e.writer.setBusyTimeout(patience); err != nil {
		return err
	}
	var busy, logged, moved int
	checkpointErr := e.writer.Query("PRAGMA wal_checkpoint(TRUNCATE)", nil, func(row engine.Row) error {
		return row.Scan(&busy, &logged, &moved)
	})
	if err := e.writer.setBusyTimeout(busyTimeout); err != nil {
		return err
	}
	if checkpointErr != nil {
		return checkpointErr
	}
	if busy != 0 {
		return errLongRead
	}
	e.scrubOwed = false
	return nil
}

func (c *Conn) setBusyTimeout(length time.Duration) error {
	c.fatal = nil
	return c.Exec(fmt.Sprint("PRAGMA busy_timeout = ", length.Milliseconds()))
}
