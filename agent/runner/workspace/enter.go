package workspace

import (
	"context"
	"fmt"
	"os"
	"slices"

	"delta/agent/runner/git"
	"delta/agent/runner/sandbox"
)

// Request says which workspace is wanted, and what must be in it.
type Request struct {
	Name     string // such as 41-XXXXXXXX
	Requires []Work // of the task's dependencies and children
	Earlier  *Work  // the task's last hand-in
	// MergeBase asks for the current base to be merged in, as after a failed landing.
	MergeBase bool
	// MergeUpstream asks the same for its upstream, where changes land there. The two differ if each has commits of its own.
	MergeUpstream bool
	// Restart asks for a clean workspace. The old work is kept.
	Restart bool
	// Revert is a landed commit to revert, once.
	Revert string
	Policy sandbox.Policy
}

// Enter returns a task's workspace as its last holder left it, once that holder has left.
func (r *Repository) Enter(ctx context.Context, request Request) (*Workspace, error) {
	lock, err := r.hold(ctx, request.Name)
	if err != nil {
		return nil, err
	}
	w, err := r.load(ctx, request.Name, lock, request.Policy)
	if err == nil {
		err = w.prepare(ctx, request)
	}
	if err != nil {
		_ = lock.Unlock()
		return nil, err
	}
	return w, nil
}

func (w *Workspace) prepare(ctx context.Context, request Request) error {
	// The fetch runs beside the checkout, and what it brings is merged afterwards.
	fetching := w.repository.startFetch()
	dependencies, err := w.obtainDependencies(ctx, request.Requires)
	if err != nil {
		return err
	}
	if err := w.readStart(ctx); err != nil {
		return err
	}
	if err := w.takeOver(ctx); err != nil {
		return err
	}
	if request.Restart {
		if err := w.setAside(ctx, request.Earlier); err != nil {
			return err
		}
	}
	own, err := w.ownWork(ctx, request.Earlier)
	if err != nil {
		return err
	}
	head, err := w.openAt(ctx, own)
	if err != nil {
		return err
	}

	if fetching != nil {
		fetching.waitBriefly(ctx)
		if err := w.readStart(ctx); err != nil {
			return err
		}
	}
	if err := w.showBase(ctx, head); err != nil {
		return err
	}
	bases, err := w.basesToMerge(ctx, request)
	if err != nil {
		return err
	}
	head, err = w.bringIn(ctx, head, own, append(bases, dependencies...))
	if err != nil {
		return err
	}
	head, err = w.revert(ctx, head, request.Revert)
	if err != nil {
		return err
	}
	if err := w.furnish(ctx, head); err != nil {
		return err
	}
	for _, kept := range w.record.Kept {
		w.note("Kept from an earlier run, and not on this branch: %s.", kept)
	}
	w.Fresh = !w.record.SetUp
	return w.writeRecord()
}

func (w *Workspace) obtainDependencies(ctx context.Context, works []Work) ([]requirement, error) {
	var dependencies []requirement
	for _, work := range works {
		commit, err := w.repository.Obtain(ctx, work)
		if err != nil {
			return nil, err
		}
		if err := w.borrow(ctx, commit); err != nil {
			return nil, err
		}
		dependencies = append(dependencies, requirement{What: fmt.Sprintf("the work of task #%d", work.Task), Commit: commit})
	}
	return dependencies, nil
}

func (w *Workspace) readStart(ctx context.Context) error {
	start, err := w.repository.KnownStart(ctx)
	if err != nil {
		return err
	}
	w.record.Start = start
	return w.borrow(ctx, start)
}

// borrow pins a commit that is not the task's own.
func (w *Workspace) borrow(ctx context.Context, commit string) error {
	w.record.Foreign = including(w.record.Foreign, commit)
	return w.repository.Store.Pin(ctx, w.pins(), commit)
}

// ownWork finds the commits of this task that were not saved from this workspace: those that a person put on its branch,
// and a hand-in from another machine.
func (w *Workspace) ownWork(ctx context.Context, earlier *Work) ([]requirement, error) {
	store := w.repository.Store
	var own []requirement
	tip, err := store.Commit(ctx, "refs/heads/"+w.Branch)
	if err != nil {
		return nil, err
	}
	if tip != "" && !slices.Contains(w.record.Saved, tip) {
		own = append(own, requirement{What: "the commits on the branch " + w.Branch, Commit: tip})
	}
	handedIn := earlier != nil && !slices.Contains(w.record.Saved, earlier.Commit)
	if handedIn && (earlier.Commit != "" || len(w.record.Saved) == 0) {
		commit, err := w.repository.Obtain(ctx, *earlier)
		if err != nil {
			return nil, err
		}
		own = append(own, requirement{What: "this task's last hand-in", Commit: commit})
	}
	for _, work := range own {
		if err := store.Pin(ctx, w.pins(), work.Commit); err != nil {
			return nil, err
		}
	}
	return own, nil
}

// used reports whether a run may have left something in the workspace.
func (w *Workspace) used() bool { return exists(w.Dir) && !w.record.Creating }

// openAt resumes the workspace, or creates it at the task's latest work. It returns the commit that is checked out.
func (w *Workspace) openAt(ctx context.Context, own []requirement) (string, error) {
	if w.used() {
		return w.resume(ctx)
	}
	candidates := []string{w.record.lastSaved()}
	for _, work := range own {
		candidates = append(candidates, work.Commit)
	}
	head := w.record.Start
	if slices.ContainsFunc(candidates, git.IsHash) {
		existing, err := w.repository.Store.Existing(ctx, append(candidates, head)...)
		if err != nil {
			return "", err
		}
		head = existing[0]
	}
	if head != w.record.Start {
		w.noteEarlierWork()
	}
	return head, w.create(ctx, head)
}

// showBase puts the base under its usual name, where the workspace does not have it there already.
func (w *Workspace) showBase(ctx context.Context, head string) error {
	if git.IsHash(w.repository.BaseRef) || (w.record.Creating && head == w.record.Start) {
		return nil
	}
	return w.inside(".").Do(ctx, "update-ref", "--no-deref", w.repository.BaseRef, w.record.Start)
}

// furnish adds what a checkout lacks.
func (w *Workspace) furnish(ctx context.Context, head string) error {
	if err := w.updateSubmodules(ctx, head); err != nil {
		return err
	}
	if !w.record.Creating {
		return nil
	}
	if err := w.copyIncluded(ctx); err != nil {
		return err
	}
	w.record.Creating = false
	return nil
}

// setAside keeps the task's work so far, and moves its workspace out of the way.
func (w *Workspace) setAside(ctx context.Context, earlier *Work) error {
	if w.used() {
		// A workspace that cannot be saved is a reason to start again, and its folder is kept whole.
		_, saveErr := w.Save(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		aside, err := os.MkdirTemp(w.beside(), "before-restart-")
		if err != nil {
			return err
		}
		if saveErr != nil {
			w.record.Kept = append(w.record.Kept, Kept{What: "a workspace that could not be saved", Where: aside, Unsaved: true})
		}
		if err := os.Rename(w.Dir, aside+"/workspace"); err != nil {
			return err
		}
	}
	store := w.repository.Store
	names := []string{w.record.lastSaved(), "refs/heads/" + w.Branch}
	if earlier != nil {
		names = append(names, earlier.Commit)
		w.record.Saved = including(w.record.Saved, earlier.Commit)
	}
	old, err := store.Existing(ctx, names...)
	if err != nil {
		return err
	}
	for _, commit := range old {
		if _, err := w.keep(ctx, store, "the work from before the task was started again", commit); err != nil {
			return err
		}
	}
	w.record.Saved = append(including(w.record.Saved, old...), w.record.Start)
	w.record.Reverted = ""
	w.record.Conflicted = nil
	return w.writeRecord()
}
