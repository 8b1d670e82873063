package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"delta/agent/runner/git"
	"delta/agent/runner/sandbox"
)

// Retention is how long a workspace outlasts its task.
const Retention = 7 * 24 * time.Hour

// Sweep removes the workspaces of tasks that finished more than a week ago, once it has saved them. Their branches and
// what was kept stay. finishedAt says when the task of a workspace finished, if it has.
func (r *Repository) Sweep(ctx context.Context, policy sandbox.Policy, finishedAt func(name string) (time.Time, bool)) error {
	var failures []error
	for _, name := range r.names() {
		if !strings.HasPrefix(name, checkoutPrefix) {
			at, finished := finishedAt(name)
			if !finished || time.Since(at) < Retention {
				continue
			}
		}
		if err := r.sweep(ctx, name, policy); err != nil {
			failures = append(failures, fmt.Errorf("the workspace %s stays: %w", name, err))
		}
	}
	return errors.Join(failures...)
}

func (r *Repository) names() []string {
	var names []string
	folders, _ := os.ReadDir(r.folder())
	for _, folder := range folders {
		// A folder of the person's own may be called check-anything.
		if !strings.HasPrefix(folder.Name(), checkoutPrefix) {
			names = append(names, folder.Name())
		}
	}
	files, _ := os.ReadDir(r.Own(""))
	for _, file := range files {
		if name, isRecord := strings.CutSuffix(file.Name(), recordSuffix); isRecord {
			names = append(names, name)
		}
		// A checkout's lock is the first thing that it has.
		if name, isLock := strings.CutSuffix(file.Name(), ".lock"); isLock && strings.HasPrefix(name, checkoutPrefix) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !validName.MatchString(name) })
}

func (r *Repository) sweep(ctx context.Context, name string, policy sandbox.Policy) error {
	lock := r.lockOf(name)
	free, err := lock.TryLock()
	if err != nil || !free {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	w, err := r.load(ctx, name, lock, policy)
	if err != nil {
		return err
	}
	if w.used() && !strings.HasPrefix(name, checkoutPrefix) {
		if err := w.saveLast(ctx); err != nil {
			return err
		}
	}
	if i := slices.IndexFunc(w.record.Kept, func(kept Kept) bool { return kept.Unsaved && exists(kept.Where) }); i >= 0 {
		return fmt.Errorf("it has the only copy of %s", w.record.Kept[i])
	}
	return w.remove(ctx)
}

// saveLast keeps what came after the last save. It leaves the branch alone, which a person may have deleted by now.
func (w *Workspace) saveLast(ctx context.Context) error {
	if err := w.readStart(ctx); err != nil {
		return err
	}
	if err := w.takeOver(ctx); err != nil {
		return err
	}
	found, err := w.capture(ctx)
	if err != nil {
		return err
	}
	tip, err := w.repository.Store.Commit(ctx, "refs/heads/"+w.Branch)
	if err != nil || found.head == tip || (tip == "" && found.head == w.record.lastSaved()) || slices.Contains(w.record.Foreign, found.head) {
		return err
	}
	_, err = w.keep(ctx, w.repository.Store, "what the workspace held when it was removed", found.head)
	return err
}

func (w *Workspace) remove(ctx context.Context) error {
	// From here on, what is left of the folder is nobody's work. A checkout never was, and must go even from a full disk.
	isCheckout := strings.HasPrefix(w.name, checkoutPrefix)
	if !isCheckout {
		w.record.Creating = true
		if err := w.writeRecord(); err != nil {
			return err
		}
	}
	if err := errors.Join(removeAll(w.Dir), removeAll(w.beside())); err != nil {
		return err
	}
	for _, m := range w.record.Submodules {
		if store, err := git.OpenStore(ctx, m.GitDir); err == nil {
			_ = store.Unpin(ctx, w.pins())
		}
	}
	if err := w.repository.Store.Unpin(ctx, w.pins()); err != nil {
		return err
	}
	// A task's lock file stays: a runner may be waiting on it.
	if isCheckout {
		_ = os.Remove(w.lock.Path())
	}
	return os.RemoveAll(w.repository.Own(w.name + recordSuffix))
}
