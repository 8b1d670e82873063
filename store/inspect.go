package store

import (
	"context"
	"os"
)

// Inspect says why a SQLite file could not be opened, if so. It changes nothing.
func Inspect(ctx context.Context, path string) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	return prepareSQLiteFile(ctx, path)
}
