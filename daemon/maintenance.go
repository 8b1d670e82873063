package daemon

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"delta/daemon/access"
	"delta/daemon/data"
	"delta/daemon/history"
	"delta/protocol"
	"delta/store"
)

// Verify checks the chain of events and the counts in the database itself. It only reads, so a daemon may be serving meanwhile.
func Verify(ctx context.Context, config Config, anchor string) (protocol.Verification, error) {
	config = config.withDefaults()
	if !store.IsPostgres(config.DB) {
		if _, err := os.Stat(config.DB); err != nil {
			return protocol.Verification{}, fmt.Errorf("there is no history to check: %w", err)
		}
	}
	db, err := store.Open(ctx, store.Options{Location: config.DB, Clock: config.Clock})
	if err != nil {
		return protocol.Verification{}, err
	}
	defer func() { _ = db.Close() }() // nothing was written
	return history.Verify(ctx, db, anchor)
}

// Recount corrects the counts of a database that no daemon serves.
func Recount(ctx context.Context, config Config) (protocol.Recounted, error) {
	var result protocol.Recounted
	err := Offline(ctx, config, func(db *store.DB) error {
		var err error
		result, err = history.RepairOffline(ctx, db)
		return err
	})
	return result, err
}

// Backup copies a SQLite database to a new file. A daemon may be serving meanwhile.
func Backup(ctx context.Context, config Config, to string, progress store.Progress) error {
	return store.Backup(ctx, config.Database(), to, progress)
}

// Export writes all the data of a database that no daemon serves.
func Export(ctx context.Context, config Config, withSecrets bool, to io.Writer) error {
	// A URL of another kind is left for the store to refuse, as its password must not be shown.
	if location := config.Database(); !store.IsPostgres(location) && config.DatabaseName() == location {
		if _, err := os.Stat(location); err != nil {
			return fmt.Errorf("there is no database to export: %w", err)
		}
	}
	return Offline(ctx, config, func(db *store.DB) error { return data.Export(ctx, db, withSecrets, to) })
}

// SaveExport makes a private file of what export writes. It appears once it is whole, and replaces nothing.
func SaveExport(path string, export func(io.Writer) error) error {
	return store.WriteNewFile(path, func(draft *os.File) error { return export(draft) })
}

// Import fills an empty database that no daemon serves from an export.
func Import(ctx context.Context, config Config, file *os.File, progress store.Progress) (protocol.ExportHeader, error) {
	var header protocol.ExportHeader
	err := Offline(ctx, config, func(db *store.DB) error {
		var err error
		header, err = data.Import(ctx, db, file, progress)
		return err
	})
	return header, err
}

// ResetPassphrase replaces an operator's passphrase while no daemon serves. It asks for the new one only once it has the database.
func ResetPassphrase(ctx context.Context, config Config, operator string, ask func() (string, error)) error {
	return Offline(ctx, config, func(db *store.DB) error {
		passphrase, err := ask()
		if err != nil {
			return err
		}
		return access.ResetPassphrase(ctx, db, operator, passphrase)
	})
}

// Restore replaces a SQLite database that no daemon serves with a backup. It returns where the old one has gone.
func Restore(ctx context.Context, config Config, from string, progress store.Progress) (string, error) {
	unlock, err := LockHome(config.Home)
	if err != nil {
		return "", err
	}
	replaced, err := store.Restore(ctx, config.Database(), from, progress)
	unlock()
	if err != nil {
		return "", err
	}
	err = Offline(ctx, config, func(db *store.DB) error {
		return db.Write(ctx, func(tx *store.Tx) error {
			tx.Emit(store.Daemon, protocol.DatabaseRestored, 0, protocol.Subject{Name: filepath.Base(from)})
			return nil
		})
	})
	return replaced, err
}

// Salvage saves what survives of a damaged SQLite database that no daemon serves.
func Salvage(ctx context.Context, config Config, to string, progress store.Progress) (data.Salvaged, error) {
	unlock, err := LockHome(config.Home)
	if err != nil {
		return data.Salvaged{}, err
	}
	defer unlock()
	return data.Salvage(ctx, config.Database(), to, progress)
}
