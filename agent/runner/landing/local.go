package landing

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"delta/agent/runner/git"
	"delta/agent/runner/workspace"
)

// localBase is the base branch in the person's repository.
type localBase struct {
	repository *workspace.Repository
	at         string
	checkout   *checkout // nil while the branch is checked out nowhere
}

func (l *localBase) name() string { return l.repository.Base }

func (l *localBase) read(ctx context.Context) (string, error) {
	r := l.repository
	if !strings.HasPrefix(r.BaseRef, "refs/heads/") {
		return "", fmt.Errorf("the base %s is not a local branch", r.Base)
	}
	if err := recoverMove(ctx, r); err != nil {
		return "", err
	}
	start, err := r.Start(ctx)
	if err != nil {
		return "", err
	}
	l.at, err = r.Store.Commit(ctx, r.BaseRef)
	if err != nil {
		return "", err
	}
	l.checkout, err = findCheckout(ctx, r)
	if err != nil {
		return "", err
	}

	// It catches up with its upstream where it can.
	ahead, err := r.Store.Contains(ctx, start, l.at)
	if err != nil || !ahead || start == l.at {
		return l.at, err
	}
	inTheWay, err := l.obstacles(ctx, start)
	if len(inTheWay) > 0 {
		return l.at, nil
	}
	return start, err
}

func (l *localBase) obstacles(ctx context.Context, commit string) ([]string, error) {
	if l.checkout == nil {
		return nil, nil
	}
	return l.checkout.obstacles(ctx, l.at, commit)
}

// moveScript updates a checkout and then its branch. It is one process, in a session of its own, so that it runs to its
// end even if the runner is killed. The journal is for when the machine stops.
const moveScript = `
if [ "$(git symbolic-ref --quiet HEAD)" != "$ref" ] || [ "$(git rev-parse HEAD)" != "$old" ]; then
	rm -f "$journal"
	exit 1
fi
git update-index -q --ignore-submodules --refresh >/dev/null || true
git read-tree -m -u --no-recurse-submodules "$old" "$new"
git update-ref -m "delta: land" "$ref" "$new" "$old"
rm -f "$journal"`

func (l *localBase) move(ctx context.Context, commit string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	r := l.repository
	err := l.tryMove(ctx, commit)
	now, readErr := r.Store.Commit(ctx, r.BaseRef)
	if err == nil || now == commit {
		l.at = commit
		return nil
	}
	if readErr == nil && now != l.at {
		return errMoved
	}
	return err
}

func (l *localBase) tryMove(ctx context.Context, commit string) error {
	r := l.repository
	// The person has had the length of a check in which to edit files, or to switch branches.
	var err error
	l.checkout, err = findCheckout(ctx, r)
	if err != nil {
		return err
	}
	if l.checkout == nil {
		return r.Store.Refs.Do(ctx, "update-ref", "-m", "delta: land", r.BaseRef, commit, l.at)
	}
	inTheWay, err := l.obstacles(ctx, commit)
	if err != nil {
		return err
	}
	if len(inTheWay) > 0 {
		// Starting over lets the changes land that touch none of those files.
		return startOver{overwriteError(inTheWay)}
	}

	begun := move{Dir: l.checkout.dir, Ref: r.BaseRef, Old: l.at, New: commit}
	content, err := json.Marshal(begun)
	if err != nil {
		return err
	}
	journal := r.Own(journalName)
	if err := git.WriteFile(journal, string(content)); err != nil {
		return err
	}
	_, err = l.checkout.git.Script(ctx, "updating "+begun.Dir, moveScript, map[string]string{"ref": begun.Ref, "old": begun.Old, "new": begun.New, "journal": journal})
	if _, statErr := os.Stat(journal); err != nil && statErr == nil {
		return errors.Join(err, begun.undo(ctx, r))
	}
	return err
}

// startOver is a cause that is treated as a moved base.
type startOver struct{ error }

func (startOver) Is(target error) bool { return target == errMoved }

func overwriteError(files []string) error {
	return fmt.Errorf("it would overwrite your uncommitted %s: commit, stash or move that", workspace.Named(files))
}
