package sqlite

import (
	"context"
	"errors"
	"fmt"

	driver "modernc.org/sqlite"

	"delta/protocol"
)

const pagesPerStep = 2048

// ErrUnsound is wrapped by the error for a file that cannot be copied because of what it holds.
var ErrUnsound = errors.New("the file is damaged, or is not a Delta database")

// Copy copies one moment of a database, which a daemon may be serving, to an empty file, and checks the copy.
func Copy(ctx context.Context, from, to string, schema Schema, progress func(done, total int64)) error {
	source, err := Connect(from, ReadOnly)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }() // nothing was written
	// Without a snapshot, the copy would start again at each write by the daemon.
	err = source.transact("BEGIN", func() error {
		version, err := schema.Version(source)
		if err != nil {
			return fmt.Errorf("%w (%w)", ErrUnsound, err)
		}
		if err := schema.CheckVersion(from, version); err != nil {
			return err
		}
		return source.conn.Raw(func(conn any) error { return copyPages(ctx, conn.(backupSource), to, progress) })
	})
	if protocol.CodeOf(err) == protocol.Internal {
		return ErrUnsound // the advice that comes with that error is for a daemon's own database
	}
	if err != nil {
		return err
	}
	return finishCopy(to)
}

func finishCopy(path string) error {
	c, err := Connect(path, ReadWrite)
	if err != nil {
		return err
	}
	if err := c.check("quick_check(1)"); err != nil {
		return errors.Join(fmt.Errorf("%w (%w)", ErrUnsound, err), c.Close())
	}
	// The copy is then one file, even while it is read.
	err = c.Exec("PRAGMA journal_mode = DELETE")
	return errors.Join(err, c.Close())
}

type backupSource interface {
	NewBackup(uri string) (*driver.Backup, error)
}

func copyPages(ctx context.Context, source backupSource, to string, progress func(done, total int64)) error {
	backup, err := source.NewBackup(dataSource(to, ReadWrite))
	if err != nil {
		return err
	}
	for ctx.Err() == nil {
		more, err := backup.Step(pagesPerStep)
		if err != nil {
			return errors.Join(err, backup.Finish())
		}
		total := int64(backup.PageCount())
		progress(total-int64(backup.Remaining()), total)
		if !more {
			break
		}
	}
	return errors.Join(ctx.Err(), backup.Finish())
}
