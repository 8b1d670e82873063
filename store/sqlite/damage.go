package sqlite

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"delta/protocol"
	"delta/store/engine"
)

// Remedy is the advice that goes with a report of damage.
const Remedy = "restore a backup, or save what survives with: deltad salvage FILE"

// ErrDamaged is wrapped by the error of a check that has found damage.
var ErrDamaged = errors.New("SQLite's check failed")

func damageError(cause error) error {
	return protocol.Internal.Errorf("the database is damaged (%v); stop the daemon, and %s", cause, Remedy)
}

func (e *Engine) noteDamage(cause error) {
	damage := damageError(cause)
	e.damage.CompareAndSwap(nil, &damage)
}

// Damage returns the first damage that a statement or a check has met, or nil.
func (e *Engine) Damage() error {
	if damage := e.damage.Load(); damage != nil {
		return *damage
	}
	return nil
}

// Check reads every page of the tables and their indexes. It takes a snapshot for each table, since a long one makes
// the write-ahead log grow. [Engine.Damage] then tells what it found.
func (e *Engine) Check(ctx context.Context) error {
	if e.justChecked.Swap(false) {
		return nil
	}
	c := e.newConn()
	defer c.release()
	tables, err := c.tables()
	if err != nil {
		return explain(err)
	}
	for _, table := range tables {
		e.checking.Lock()
		err := c.Snapshot(ctx, func() error { return c.check("quick_check(" + quote(table) + ")") })
		e.checking.Unlock()
		if errors.Is(err, ErrDamaged) {
			e.noteDamage(err)
			return e.Damage()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tables includes those in which the text indexes keep their pages.
func (c *Conn) tables() ([]string, error) {
	return engine.Column[string](c, "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0")
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// check runs one of SQLite's checks, and returns the first fault that it names.
func (c *Conn) check(pragma string) error {
	return c.Query("PRAGMA "+pragma, nil, func(row engine.Row) error {
		var verdict string
		if err := row.Scan(&verdict); err != nil {
			return err
		}
		if verdict == "ok" {
			return nil
		}
		fault, _, _ := strings.Cut(strings.TrimPrefix(verdict, "*** in database main ***\n"), "\n")
		return fmt.Errorf("%w: %s", ErrDamaged, fault)
	})
}
