package landing

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"delta/agent/runner/git"
	"delta/agent/runner/workspace"
)

const (
	journalName = "landing.journal"
	// movePatience is how long a move that outlived its runner has to finish.
	movePatience = 5 * time.Second
	// staleLock is the age at which a lock that a move took counts as left behind.
	staleLock = time.Minute
)

// move is an update of the person's checkout that has begun.
type move struct {
	Dir string `json:"dir"`
	Ref string `json:"ref"`
	Old string `json:"old"`
	New string `json:"new"`
}

// recoverMove undoes a move that stopped halfway, whose files would otherwise pass for the person's edits.
func recoverMove(ctx context.Context, r *workspace.Repository) error {
	journal := r.Own(journalName)
	info, err := os.Stat(journal)
	for err == nil && time.Since(info.ModTime()).Abs() < movePatience && ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
		info, err = os.Stat(journal)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	content, err := os.ReadFile(journal)
	if err != nil {
		return err
	}
	var begun move
	if err := json.Unmarshal(content, &begun); err != nil {
		return fmt.Errorf("%s is damaged, and may be deleted: %w", journal, err)
	}

	folder := r.Store.FolderOf(begun.Dir)
	for _, lock := range []string{filepath.Join(folder, "index.lock"), filepath.Join(folder, "HEAD.lock"), filepath.Join(r.GitDir, begun.Ref+".lock")} {
		lockInfo, err := os.Stat(lock)
		if err != nil {
			continue
		}
		afterBeginning := lockInfo.ModTime().Sub(info.ModTime())
		isTheMoves := afterBeginning >= 0 && afterBeginning < staleLock
		if !isTheMoves || time.Since(lockInfo.ModTime()) < staleLock {
			return fmt.Errorf("an earlier landing was interrupted, and git is still at work or has left %s", lock)
		}
		if err := os.Remove(lock); err != nil {
			return err
		}
	}
	return begun.undo(ctx, r)
}

// undo restores the files that the move wrote, and ends its journal. It leaves those that the person has edited since.
func (m move) undo(ctx context.Context, r *workspace.Repository) error {
	checkout, err := git.At(m.Dir).WithEnv("GIT_LITERAL_PATHSPECS=1").WithoutFilters(ctx)
	state := ""
	if err == nil {
		state, _ = checkout.Run(ctx, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if state != m.Old+"\n"+m.Ref {
		return os.Remove(r.Own(journalName)) // the move finished, or the person has gone on
	}
	written, err := m.written(ctx, r, checkout)
	if err != nil {
		return err
	}
	if len(written) > 0 {
		// The index must know an added file before git will remove it.
		files := git.Terminated(written, "\x00")
		if _, err := checkout.Feed(ctx, files, "reset", "--quiet", m.New, "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
			return err
		}
		_, err = checkout.Feed(ctx, files, "restore", "--source="+m.Old, "--staged", "--worktree", "--ignore-skip-worktree-bits", "--pathspec-from-file=-", "--pathspec-file-nul")
		if err != nil {
			return err
		}
	}
	return os.Remove(r.Own(journalName))
}

// written lists the move's files that are as it would leave them, or that it had only got as far as emptying.
func (m move) written(ctx context.Context, r *workspace.Repository, checkout git.Git) ([]string, error) {
	changed, err := changedFiles(ctx, r.Store, m.Old, m.New)
	if err != nil {
		return nil, err
	}
	index := r.Own("landing.index")
	_ = os.Remove(index + ".lock")
	defer os.Remove(index)
	scratch := checkout.WithEnv("GIT_INDEX_FILE="+index).WithSettings("core.splitIndex=false", "core.sparseCheckout=false", "index.sparse=false")
	if err := scratch.Do(ctx, "read-tree", m.New); err != nil {
		return nil, err
	}
	if err := scratch.Do(ctx, "update-index", "-q", "--refresh"); err != nil {
		return nil, err
	}
	out, err := scratch.Run(ctx, "diff-files", "--name-only", "-z", "--ignore-submodules=all")
	if err != nil {
		return nil, err
	}
	unlikeNew := git.Fields(out)

	var written []string
	for file, how := range changed {
		info, err := os.Lstat(filepath.Join(m.Dir, file))
		switch {
		case err != nil:
			written = append(written, file)
		case how == "D":
			if info.IsDir() && !slices.ContainsFunc(unlikeNew, func(other string) bool { return strings.HasPrefix(other, file+"/") }) {
				written = append(written, file)
			}
		case info.Size() == 0:
			written = append(written, file)
		default:
			if _, differs := slices.BinarySearch(unlikeNew, file); !differs {
				written = append(written, file)
			}
		}
	}
	return written, nil
}
