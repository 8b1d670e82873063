package workspace

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"delta/agent/runner/git"
)

// SetupDone records that the workspace is set up. The files that the setup made or changed are not a run's work.
func (w *Workspace) SetupDone(ctx context.Context) error { return w.markSetUp(ctx, true) }

// NeedsNoSetup is [Workspace.SetupDone] where no command ran. It spares reading every file of a new checkout.
func (w *Workspace) NeedsNoSetup(ctx context.Context) error { return w.markSetUp(ctx, false) }

func (w *Workspace) markSetUp(ctx context.Context, commandRan bool) error {
	w.busy.Lock()
	defer w.busy.Unlock()
	ignored, err := w.listIgnored(ctx)
	if err != nil {
		return err
	}
	if err := git.WriteFile(w.setupList(), ignored); err != nil {
		return err
	}
	// Only while a conflict is left over from an earlier run can an untracked file be that run's.
	if commandRan && (!w.record.Resolving || len(w.record.Saved) == 0) {
		if err := w.noteSetupFiles(ctx); err != nil {
			return err
		}
	}
	w.Fresh = false
	w.record.SetUp = true
	return w.writeRecord()
}

// setupIndex lists the files that the setup made or changed, so that git can tell which of them have changed since.
func (w *Workspace) setupIndex() git.Git {
	return w.inside(".").WithEnv("GIT_INDEX_FILE=" + filepath.Join(w.Dir, ".git", "delta-setup"))
}

func (w *Workspace) noteSetupFiles(ctx context.Context) error {
	query := []string{"ls-files", "-z", "--others", "--exclude-standard"}
	if !w.record.Resolving { // else the files in conflict would be among them
		query = append(query, "--modified")
	}
	listing, err := w.inside(".").Run(ctx, query...)
	if err != nil {
		return err
	}
	files := slices.DeleteFunc(git.Fields(listing), func(file string) bool {
		_, isSubmodule := w.record.Submodules[file]
		return isSubmodule || strings.HasSuffix(file, "/")
	})
	w.record.SetupLeftFiles = len(files) > 0
	return updateIndex(ctx, w.setupIndex(), files, "--add", "--remove", "--info-only")
}

// asSetupLeft returns the files that the setup made or changed in the repository at a path, and that have not changed since.
func (w *Workspace) asSetupLeft(ctx context.Context, at string) (map[string]bool, error) {
	if at != "." || !w.record.SetupLeftFiles {
		return nil, nil
	}
	listing, err := w.setupIndex().Run(ctx, "ls-files", "-z", "-t", "--cached", "--modified")
	if err != nil {
		return nil, ctx.Err() // without the list they are saved, which loses nothing
	}
	unchanged := map[string]bool{}
	for _, entry := range git.Fields(listing) {
		// A file that has changed is listed twice: as cached, and then as changed.
		tag, file, _ := strings.Cut(entry, " ")
		unchanged[file] = tag == "H"
	}
	return unchanged, nil
}

// makeWayFor undoes what the setup did to the files in which a commit differs from head, since git would refuse to
// merge it over them.
func (w *Workspace) makeWayFor(ctx context.Context, head, commit string) error {
	fromSetup, err := w.asSetupLeft(ctx, ".")
	if err != nil || len(fromSetup) == 0 {
		return err
	}
	incoming, err := w.repository.Store.Objects.Run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", head, commit)
	if err != nil {
		return err
	}
	inTheWay := slices.DeleteFunc(git.Fields(incoming), func(file string) bool { return !fromSetup[file] })
	inside := w.inside(".").WithEnv("GIT_LITERAL_PATHSPECS=1")
	for files := range slices.Chunk(inTheWay, 100) {
		// Unlike rm, this spares one that the task has committed.
		if err := inside.Do(ctx, slices.Concat([]string{"clean", "--quiet", "--force", "--"}, files)...); err != nil {
			return err
		}
		tracked, err := inside.Run(ctx, slices.Concat([]string{"ls-files", "-z", "--"}, files)...)
		if err != nil {
			return err
		}
		if _, err := inside.Feed(ctx, tracked, "checkout-index", "--force", "--index", "-z", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}
