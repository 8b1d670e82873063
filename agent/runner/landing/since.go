package landing

import (
	"context"
	"io"

	"delta/agent/runner/workspace"
)

// WriteSince writes the diff from a change that was reviewed to a later one of the same task. The earlier is first moved
// onto the later one's base, so what the base has gained meanwhile does not show, and how a conflict was resolved does.
func WriteSince(ctx context.Context, r *workspace.Repository, reviewed Change, base, head string, out io.Writer) error {
	if err := obtain(ctx, r, reviewed); err != nil {
		return err
	}
	moved, err := apply(ctx, r.Store, base, reviewed)
	if err != nil {
		return err
	}
	return r.Diff(ctx, moved.tree, head, out)
}
