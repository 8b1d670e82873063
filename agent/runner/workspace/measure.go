package workspace

import (
	"context"
	"fmt"
	"regexp"
	"strings"
)

// measureScript counts new files too. It works on a copy of the index, so that the command's own git meets no lock.
const measureScript = `
index=$(mktemp)
trap 'rm -f "$index"' EXIT
cp -p .git/index "$index"
export GIT_INDEX_FILE="$index"
git add --intent-to-add --ignore-errors . || true
git diff --numstat --find-renames=50% --no-ext-diff --no-textconv --ignore-submodules=dirty "$base" --`

var commitHash = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// Measure returns the size of the work so far, uncommitted files included, while the command runs. It saves nothing, and
// the result holds only the counts.
func (w *Workspace) Measure(ctx context.Context) (Change, error) {
	w.busy.Lock()
	defer w.busy.Unlock()
	foreign, err := w.foreign(ctx)
	if err != nil {
		return Change{}, err
	}
	found, err := w.inside(".").Run(ctx, append([]string{"merge-base", "--all", "HEAD"}, foreign...)...)
	if err != nil {
		return Change{}, err
	}
	sides := strings.Fields(found)
	if len(sides) == 0 || len(sides) > len(foreign) {
		return Change{}, fmt.Errorf("the workspace has %d bases", len(sides))
	}
	for _, side := range sides {
		if !commitHash.MatchString(side) {
			return Change{}, fmt.Errorf("the workspace gave %.64q for a commit", side)
		}
	}
	base, err := w.combine(ctx, sides)
	if err != nil {
		return Change{}, err
	}
	counts, err := w.script(ctx, ".", "measure", measureScript, map[string]string{"base": base})
	return Change{}.withCounts(counts), err
}
