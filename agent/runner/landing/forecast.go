package landing

import (
	"context"
	"slices"

	"delta/agent/runner/workspace"
)

// Prospect lists the files in which a change would conflict.
type Prospect struct {
	Base   []string
	Others map[int64][]string // by task, for those that it conflicts with
}

// Forecast says whether a change would merge cleanly with the base as last fetched, and with each of some others. Of a
// change it needs only Task, Base, Head and Fetch. It moves nothing.
func Forecast(ctx context.Context, r *workspace.Repository, change Change, others []Change) (Prospect, error) {
	store := r.Store
	tip, err := r.KnownStart(ctx)
	if err != nil {
		return Prospect{}, err
	}
	if err := obtain(ctx, r, change); err != nil {
		return Prospect{}, err
	}
	applied, err := apply(ctx, store, tip, change)
	if err != nil {
		return Prospect{}, err
	}
	merged, err := store.Objects.CommitTree(ctx, applied.tree, "A trial merge", tip)
	if err != nil {
		return Prospect{}, err
	}

	prospect := Prospect{Base: applied.conflicts, Others: map[int64][]string{}}
	for _, other := range others {
		if err := obtain(ctx, r, other); err != nil {
			return Prospect{}, err
		}
		together, err := apply(ctx, store, merged, other)
		if err != nil {
			return Prospect{}, err
		}
		if len(together.conflicts) == 0 {
			continue
		}
		// What the other has against the base is no matter of this change's.
		alone, err := apply(ctx, store, tip, other)
		if err != nil {
			return Prospect{}, err
		}
		files := slices.DeleteFunc(together.conflicts, func(file string) bool { return slices.Contains(alone.conflicts, file) })
		if len(files) > 0 {
			prospect.Others[other.Task] = files
		}
	}
	return prospect, nil
}
