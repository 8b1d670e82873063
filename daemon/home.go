package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/gofrs/flock"

	"delta/protocol"
	"delta/protocol/client"
	"delta/store"
)

const lockFile = "deltad.lock"

// ErrRunning is wrapped by the error for a home folder that a daemon already serves.
var ErrRunning = protocol.Conflict.Errorf("a daemon is already running")

// LockHome takes the lock that admits one daemon, or one offline command, to a home folder. The system drops it when
// the process ends, however it ends.
func LockHome(home client.Home) (unlock func(), err error) {
	if err := makeHome(home); err != nil {
		return nil, err
	}
	lock := flock.New(home.Path(lockFile))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	if !locked {
		return nil, fmt.Errorf("%w in %s; stop it with: deltad stop", ErrRunning, home)
	}
	return func() { _ = lock.Unlock() }, nil
}

func makeHome(home client.Home) error {
	if err := os.MkdirAll(string(home), 0o700); err != nil {
		return fmt.Errorf("making the home folder: %w", err)
	}
	return nil
}

// Offline opens the database while no daemon serves it, and closes it once use returns.
func Offline(ctx context.Context, config Config, use func(*store.DB) error) error {
	config = config.withDefaults()
	unlock, err := LockHome(config.Home)
	if err != nil {
		return err
	}
	defer unlock()
	db, err := store.Open(ctx, store.Options{Location: config.DB, Clock: config.Clock})
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}
