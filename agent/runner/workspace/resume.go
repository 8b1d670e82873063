package workspace

import (
	"context"
	"strings"
)

// abortScript ends whatever git was in the middle of. The later lines are for a state too damaged for git to abort.
const abortScript = `
git rebase --abort || git am --abort || git merge --abort || git cherry-pick --abort || git revert --abort || true
if [ -f .git/BISECT_START ]; then git reset --quiet --hard; git bisect reset || true; fi
rm -rf .git/BISECT_* .git/rebase-merge .git/rebase-apply .git/sequencer .git/MERGE_HEAD .git/CHERRY_PICK_HEAD .git/REVERT_HEAD
if [ -n "$(git ls-files --unmerged)" ]; then git reset --quiet --merge || git reset --quiet --hard; fi`

// resume saves what the last run left, in case it was killed, and puts the workspace on the task's branch.
func (w *Workspace) resume(ctx context.Context) (string, error) {
	found, err := w.capture(ctx)
	if err != nil {
		return "", err
	}
	if found.unfinished != "" && w.record.Resolving {
		w.leaveConflicts("A "+found.unfinished+" is under way", found.unresolved)
		return found.parent, nil
	}
	if found.unfinished != "" {
		found, err = w.abort(ctx, found)
		if err != nil {
			return "", err
		}
	}
	if found.parent != found.head || found.branch != w.Branch {
		_, err = w.script(ctx, ".", "returning to the task's branch", `git checkout --quiet -B "$branch" "$head" --`,
			map[string]string{"branch": w.Branch, "head": found.head})
		if err != nil {
			return "", err
		}
	}
	if _, _, err := w.publish(ctx, found.head); err != nil {
		return "", err
	}
	if !setOf(w.record.Foreign)[found.head] {
		w.noteEarlierWork()
	}
	if strings.HasPrefix(found.subject, leftoversSubject) {
		w.note("Its last commit holds the files that were left uncommitted.")
	}
	return found.head, nil
}

func (w *Workspace) abort(ctx context.Context, found snapshot) (snapshot, error) {
	if _, err := w.keep(ctx, w.repository.Store, "the files of an unfinished "+found.unfinished, found.head); err != nil {
		return snapshot{}, err
	}
	if err := w.writeRecord(); err != nil {
		return snapshot{}, err
	}
	if _, err := w.script(ctx, ".", "aborting a "+found.unfinished, abortScript, nil); err != nil {
		return snapshot{}, err
	}
	w.note("An earlier run stopped in the middle of a %s, which has been aborted.", found.unfinished)
	return w.capture(ctx)
}

func (w *Workspace) noteEarlierWork() {
	w.note("This branch has work from an earlier run. Go on from it; `git log %s..` lists it.", w.repository.Base)
}
