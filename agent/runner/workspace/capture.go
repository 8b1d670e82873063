package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"delta/agent/runner/git"
)

// Kept is work that a run left and that is not in its change.
type Kept struct {
	What   string `json:"what"`
	Commit string `json:"commit,omitempty"`
	// Where is a ref of the person's repository, followed by the git folder if that is a submodule's.
	Where string `json:"where"`
	// Unsaved means that Where is a folder, which is the only copy.
	Unsaved bool `json:"unsaved,omitempty"`
}

func (k Kept) String() string { return k.What + ", at " + k.Where }

// adoptScript makes a snapshot the workspace's HEAD, and its index the real one.
const adoptScript = `
git update-ref -m "delta: save" HEAD "$head" "$parent"
mv -f .git/delta-index .git/index
rm -f .git/MERGE_HEAD .git/MERGE_MSG .git/MERGE_MODE .git/CHERRY_PICK_HEAD .git/REVERT_HEAD`

// maxNesting bounds the search for repositories within repositories.
const maxNesting = 8

// capture brings all that is in the workspace into the person's repository. The snapshot's head is the task's work, and
// the rest is kept.
func (w *Workspace) capture(ctx context.Context) (snapshot, error) {
	store := w.repository.Store
	found, err := w.mendAndSnapshot(ctx)
	if err != nil {
		// A run can take away its own right to read a file.
		_, _ = w.script(ctx, ".", "chmod", "chmod -R u+rwX .", nil)
		found, err = w.mendAndSnapshot(ctx)
	}
	if err != nil {
		return snapshot{}, err
	}
	known, err := w.known(ctx)
	if err != nil {
		return snapshot{}, err
	}
	if err := w.receive(ctx, ".", store, []string{found.head}, known); err != nil {
		return snapshot{}, err
	}
	w.record.Conflicted = including(w.record.Conflicted, found.unresolved...)
	if found.unfinished == "" {
		w.record.Resolving = false
		found, err = w.settle(ctx, found)
		if err != nil {
			return snapshot{}, err
		}
	}

	w.record.Kept = slices.DeleteFunc(w.record.Kept, func(kept Kept) bool { return kept.Unsaved && strings.HasPrefix(kept.Where, w.Dir) })
	if err := w.keepTips(ctx, ".", store, found.tips, append(known, found.head)); err != nil {
		return snapshot{}, err
	}
	for _, nested := range found.nested {
		w.keepNested(ctx, nested, 1)
	}
	return found, ctx.Err()
}

func (w *Workspace) mendAndSnapshot(ctx context.Context) (snapshot, error) {
	if err := w.mend(ctx); err != nil {
		return snapshot{}, err
	}
	return w.snapshot(ctx, ".")
}

// settle decides which commit is the task's work, and commits the uncommitted files in the workspace too.
func (w *Workspace) settle(ctx context.Context, found snapshot) (snapshot, error) {
	store := w.repository.Store
	foreign, err := w.foreign(ctx)
	if err != nil {
		return snapshot{}, err
	}
	shared, err := store.MergeBases(ctx, found.head, foreign...)
	if err != nil {
		return snapshot{}, err
	}
	if len(shared) == 0 {
		// The run made a new repository, or an orphan branch. Its files go on top of the work so far.
		if _, err := w.keep(ctx, store, "a history that is unrelated to the base", found.head); err != nil {
			return snapshot{}, err
		}
		found.head, err = store.Objects.As(w.repository.Author).CommitTree(ctx, found.head+"^{tree}", leftoversSubject, w.latest())
		if err != nil {
			return snapshot{}, err
		}
		if err := store.Pin(ctx, w.pins(), found.head); err != nil {
			return snapshot{}, err
		}
	}
	if found.head != found.parent {
		_, err = w.script(ctx, ".", "committing what was left", adoptScript, map[string]string{"head": found.head, "parent": found.parent})
		return found, err
	}

	// An agent that ends by looking at the base, or at an older commit, has not given up its branch.
	onBranch := slices.IndexFunc(found.tips, func(t tip) bool { return t.what == "the branch "+w.Branch })
	if found.branch == w.Branch || onBranch < 0 {
		return found, nil
	}
	branchTip := found.tips[onBranch].commit
	if err := w.receive(ctx, ".", store, []string{branchTip}, append(foreign, found.head)); err != nil {
		return snapshot{}, err
	}
	older, err := store.Contains(ctx, branchTip, found.head)
	if older || slices.Contains(shared, found.head) {
		found.head = branchTip
	}
	return found, err
}

// latest is the last commit that the workspace is known to have had.
func (w *Workspace) latest() string {
	if saved := w.record.lastSaved(); saved != "" {
		return saved
	}
	return w.record.Start
}

// foreign lists the commits whose history is not the task's own work.
func (w *Workspace) foreign(ctx context.Context) ([]string, error) {
	r := w.repository
	return r.Store.Existing(ctx, slices.Concat(w.record.Foreign, []string{r.BaseRef, r.Upstream.Tracking})...)
}

// known lists commits that the person's repository has whole.
func (w *Workspace) known(ctx context.Context) ([]string, error) {
	return w.repository.Store.Existing(ctx, slices.Concat(w.record.Foreign, w.record.Saved)...)
}

// receive carries commits out of the sandbox as a pack, checks them and pins them.
func (w *Workspace) receive(ctx context.Context, at string, store *git.Store, tips, known []string) error {
	if i := slices.IndexFunc(tips, func(commit string) bool { return !git.IsHash(commit) }); i >= 0 {
		return fmt.Errorf("the workspace gave %.80q for a commit", tips[i])
	}
	if store.CheckWhole(ctx, tips...) != nil {
		reader, writer := io.Pipe()
		packed := make(chan error, 1)
		go func() {
			err := w.inside(at).Pack(ctx, tips, known, writer)
			_ = writer.Close()
			packed <- err
		}()
		err := store.Receive(ctx, reader, tips)
		_ = reader.Close()
		packErr := <-packed
		if err != nil {
			return fmt.Errorf("the commits in %s were refused, and stay there: %w", filepath.Join(w.Dir, at), errors.Join(err, packErr))
		}
	}
	return store.Pin(ctx, w.pins(), tips...)
}

// keep gives a commit a ref that Delta never deletes.
func (w *Workspace) keep(ctx context.Context, store *git.Store, what, commit string) (Kept, error) {
	prefix := "refs/delta/kept/" + w.name + "/"
	kept := Kept{What: what, Commit: commit, Where: prefix + commit}
	if store.GitDir != w.repository.GitDir {
		kept.Where += " in " + store.GitDir
	}
	if err := store.Pin(ctx, prefix, commit); err != nil {
		return Kept{}, err
	}
	if !slices.ContainsFunc(w.record.Kept, func(other Kept) bool { return other.Where == kept.Where }) {
		w.record.Kept = append(w.record.Kept, kept)
	}
	return kept, nil
}

// keepTips keeps those tips that the known commits do not contain.
func (w *Workspace) keepTips(ctx context.Context, at string, store *git.Store, tips []tip, known []string) error {
	tips = slices.DeleteFunc(slices.Clone(tips), func(t tip) bool { return slices.Contains(known, t.commit) })
	if len(tips) == 0 {
		return nil
	}
	var revisions strings.Builder
	for _, t := range tips {
		revisions.WriteString(t.commit + "\n")
	}
	for _, commit := range known {
		revisions.WriteString("^" + commit + "\n")
	}
	out, err := w.inside(at).Feed(ctx, revisions.String(), "rev-list", "--ignore-missing", "--stdin")
	if err != nil {
		return err
	}
	own := setOf(strings.Fields(out))
	// A nested clone's remote branches are known, but the store lacks them, and so takes the history too.
	shared, err := store.Existing(ctx, known...)
	if err != nil {
		return err
	}
	for _, t := range tips {
		if !own[t.commit] {
			continue
		}
		if at != "." {
			t.what += " of the repository in " + at
		}
		if w.receive(ctx, at, store, []string{t.commit}, shared) != nil {
			w.keepInPlace(t.what, at)
			continue
		}
		if _, err := w.keep(ctx, store, t.what, t.commit); err != nil {
			return err
		}
	}
	return nil
}

// keepInPlace names what cannot be brought out. The workspace is then never swept.
func (w *Workspace) keepInPlace(what, at string) {
	w.record.Kept = append(w.record.Kept, Kept{What: what, Where: filepath.Join(w.Dir, at), Unsaved: true})
}

// keepNested keeps the work in a submodule, or in a repository that a run made or cloned.
func (w *Workspace) keepNested(ctx context.Context, at string, depth int) {
	if depth > maxNesting || !filepath.IsLocal(at) || w.saveNested(ctx, at, depth) != nil {
		w.keepInPlace("the repository in "+at, ".")
	}
}

func (w *Workspace) saveNested(ctx context.Context, at string, depth int) error {
	found, err := w.snapshot(ctx, at)
	if err != nil {
		return err
	}
	store := w.repository.Store
	known := found.remotes
	if module, isSubmodule := w.record.Submodules[at]; isSubmodule {
		store, err = git.OpenStore(ctx, module.GitDir)
		if err != nil {
			return err
		}
		known = append(known, module.Commit)
	}
	what := "the commits"
	if found.head != found.parent {
		what = "the files"
	}
	tips := append([]tip{{commit: found.head, what: what}}, found.tips...)
	tips = slices.DeleteFunc(tips, func(t tip) bool { return t.commit == found.parent && t.what != what })
	if err := w.keepTips(ctx, at, store, tips, known); err != nil {
		return err
	}
	for _, nested := range found.nested {
		w.keepNested(ctx, path.Join(at, nested), depth+1)
	}
	return nil
}
