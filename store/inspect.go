package store

import (
	"context"

	"delta/store/sqlite"
)

// Inspect reads all of a SQLite file, and says what is wrong with it, if anything. It changes nothing.
func Inspect(path string) error { return sqlite.Inspect(path, sqliteSchema()) }

// Check looks for damage in the open database's file while other calls go on. A PostgreSQL server looks after its own.
func (db *DB) Check(ctx context.Context) error {
	if db.file == nil {
		return nil
	}
	return db.file.Check(ctx)
}

// Damage returns the damage that [DB.Check] or any other call has met, or nil.
func (db *DB) Damage() error {
	if db.file == nil {
		return nil
	}
	return db.file.Damage()
}
