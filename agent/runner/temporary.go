package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// temporaryFolder is a run's. Its lock is in the runner's state, where it shows the next sweep what a killed runner left.
type temporaryFolder struct {
	path string
	lock *flock.Flock
}

func (s *Site) temporaryLocks() string { return filepath.Join(s.StateDir, "temporary") }

func (s *Site) temporaryFolder(name string) temporaryFolder {
	// Not TMPDIR: a socket's path must be short, and /tmp is the one place that other runs cannot see into.
	parent := "/tmp"
	if runtime.GOOS == "windows" {
		parent = os.TempDir()
	}
	return temporaryFolder{path: filepath.Join(parent, "delta-run-"+name), lock: flock.New(filepath.Join(s.temporaryLocks(), name))}
}

func (s *Site) makeTemporaryFolder(ctx context.Context) (temporaryFolder, error) {
	if err := os.MkdirAll(s.temporaryLocks(), 0o700); err != nil {
		return temporaryFolder{}, err
	}
	folder := s.temporaryFolder(rand.Text()[:16])
	if _, err := folder.lock.TryLockContext(ctx, lockRetry); err != nil {
		return temporaryFolder{}, err
	}
	if err := os.Mkdir(folder.path, 0o700); err != nil {
		return temporaryFolder{}, errors.Join(err, folder.lock.Close())
	}
	return folder, nil
}

// remove leaves to the next sweep what it cannot delete.
func (f temporaryFolder) remove() {
	err := os.RemoveAll(f.path)
	_ = f.lock.Close()
	if err == nil {
		_ = os.Remove(f.lock.Path())
	}
}

func (s *Site) sweepTemporaryFolders() {
	locks, _ := os.ReadDir(s.temporaryLocks()) // there is none before the first run
	for _, lock := range locks {
		folder := s.temporaryFolder(lock.Name())
		abandoned, _ := folder.lock.TryLock()
		if abandoned {
			folder.remove()
		}
	}
}
