package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// WriteNewFile makes a file that only its owner can read. It appears once it is whole and on disk, and replaces nothing.
func WriteNewFile(path string, fill func(draft *os.File) error) error {
	if err := RefuseExisting(path); err != nil {
		return err
	}
	return writeFile(path, fill)
}

// RefuseExisting fails if there is a file at the path.
func RefuseExisting(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already; remove it, or choose another name", path)
	}
	return nil
}

func writeFile(path string, fill func(draft *os.File) error) error {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	draft, err := os.CreateTemp(folder.Name(), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }() // gone already, unless something failed
	if err := fill(draft); err != nil {
		return errors.Join(err, draft.Close())
	}
	if err := draft.Sync(); err != nil {
		return errors.Join(err, draft.Close())
	}
	if err := draft.Close(); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	_ = folder.Sync() // Windows cannot flush a folder
	return nil
}
