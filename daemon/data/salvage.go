package data

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"delta/store"
	"delta/store/clock"
)

// Salvaged says what [Salvage] has saved.
type Salvaged struct {
	File    string   `json:"file"`
	Rows    int64    `json:"rows"`
	Damaged []string `json:"damaged_tables"` // those that have lost rows
}

// Salvage writes all that can still be read of a damaged SQLite database to a new file, which is a sound backup. Nothing
// may be writing to the database meanwhile.
func Salvage(ctx context.Context, location, to string, progress store.Progress) (Salvaged, error) {
	if _, err := os.Stat(location); err != nil {
		return Salvaged{}, err
	}
	if err := store.RefuseExisting(to); err != nil {
		return Salvaged{}, err
	}
	rows, damaged, err := store.Salvage(ctx, location)
	if err != nil {
		return Salvaged{}, err
	}
	defer func() { _ = rows.Close() }() // it holds nothing that is still needed

	folder, err := os.MkdirTemp(filepath.Dir(to), ".salvage")
	if err != nil {
		return Salvaged{}, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	draft := filepath.Join(folder, "delta.db")
	db, err := store.Open(ctx, store.Options{Location: draft, Clock: &clock.System{}})
	if err != nil {
		return Salvaged{}, err
	}
	result := Salvaged{File: to, Damaged: damaged}
	err = writeOnce(ctx, db, func(tx *store.Tx) error {
		l := loader{ctx: ctx, tx: tx, upgrade: rows}
		err := l.loadSalvaged(damaged)
		result.Rows = l.stored
		return err
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return Salvaged{}, err
	}
	return result, store.Backup(ctx, draft, to, progress)
}

func (l *loader) loadSalvaged(damaged []string) error {
	if err := l.begin(); err != nil {
		return err
	}
	if err := l.storeUpgraded(); err != nil {
		return err
	}
	if err := l.tx.FillGaps(damaged); err != nil {
		return err
	}
	return l.tx.FinishLoad(l.tables)
}
