package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"slices"

	"delta/agent/runner/sandbox"
)

const checkoutPrefix = "check-"

// Checkout is a clean copy of one commit, of which nothing is saved.
type Checkout struct {
	Dir    string
	Policy sandbox.Policy
	// Notes name the submodules that could not be checked out.
	Notes []string

	space *Workspace
}

// Checkout checks out a commit with its submodules and the files that .worktreeinclude names.
func (r *Repository) Checkout(ctx context.Context, commit string, policy sandbox.Policy) (*Checkout, error) {
	if err := checkHashes(commit); err != nil {
		return nil, err
	}
	name := checkoutPrefix + rand.Text()[:10]
	lock, err := r.hold(ctx, name)
	if err != nil {
		return nil, err
	}
	w, err := r.load(ctx, name, lock, policy)
	if err != nil {
		_ = lock.Unlock()
		return nil, err
	}
	w.Branch = ""
	w.Policy.Write = slices.Clone(policy.Write)
	checkout := &Checkout{Dir: w.Dir, space: w}
	if err := w.checkOut(ctx, commit); err != nil {
		return nil, errors.Join(err, checkout.Remove())
	}
	checkout.Policy, checkout.Notes = w.Policy, w.Notes
	return checkout, nil
}

func (w *Workspace) checkOut(ctx context.Context, commit string) error {
	if err := w.readStart(ctx); err != nil {
		return err
	}
	if err := w.borrow(ctx, commit); err != nil {
		return err
	}
	if err := w.create(ctx, commit); err != nil {
		return err
	}
	if err := w.furnish(ctx, commit); err != nil {
		return err
	}
	return w.writeRecord()
}

// Scratch names a folder outside the checkout that is deleted with it.
func (c *Checkout) Scratch(name string) string { return filepath.Join(c.space.beside(), name) }

// Remove deletes the checkout. Sweep deletes one that a killed runner left.
func (c *Checkout) Remove() error {
	defer c.space.Leave()
	return c.space.remove(context.Background())
}
