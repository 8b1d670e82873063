package landing

import (
	"context"
	"fmt"
	"slices"

	"delta/agent/runner/git"
	"delta/agent/runner/workspace"
)

// pins holds the commits of the landing that is under way.
const pins = "refs/delta/landing/"

// entry is a change on its way to a result.
type entry struct {
	Change
	result    Result
	confirmed bool
}

func (e *entry) decide(result Result) {
	result.Task = e.Task
	e.result = result
}

func (e *entry) wait(reason string) { e.decide(Result{Outcome: Waits, Reason: reason}) }

// layer is a change merged onto the base and the layers below it.
type layer struct {
	*entry
	commit string
}

type batch struct {
	Lander
	base     target
	entries  []*entry
	tip      string
	verdicts map[string]Verdict // by commit
}

func newBatch(lander Lander, base target, changes []Change) *batch {
	b := &batch{Lander: lander, base: base, verdicts: map[string]Verdict{}}
	for _, change := range changes {
		b.entries = append(b.entries, &entry{Change: change})
	}
	return b
}

func (b *batch) undecided() []*entry {
	return slices.DeleteFunc(slices.Clone(b.entries), func(e *entry) bool { return e.result.Outcome != "" })
}

// land decides every change, unless it fails.
func (b *batch) land(ctx context.Context) error {
	var err error
	b.tip, err = b.base.read(ctx)
	if err != nil {
		return err
	}
	for _, e := range b.undecided() {
		if err := b.examine(ctx, e); err != nil {
			e.wait(err.Error())
		}
	}
	if b.Way == PullRequest {
		b.proposeEach(ctx)
		return nil
	}
	for len(b.undecided()) > 0 {
		layers, err := b.stack(ctx, b.undecided())
		if err != nil {
			return err
		}
		if len(layers) == 0 {
			continue
		}
		if err := b.checkAndMove(ctx, layers); err != nil {
			return err
		}
	}
	return nil
}

// examine decides a change that is not what was accepted, or that has landed already.
func (b *batch) examine(ctx context.Context, e *entry) error {
	if e.Digest == "" {
		return b.examineUnreviewable(ctx, e)
	}
	if !e.confirmed {
		result, err := confirm(ctx, b.Repository, e.Change)
		if err != nil {
			return err
		}
		if result.Outcome != "" {
			e.decide(result)
			return nil
		}
		e.confirmed = true
		if err := b.Repository.Store.Pin(ctx, pins, e.Base, e.Head); err != nil {
			return err
		}
	}
	commit, err := landedAs(ctx, b.Repository.Store, b.tip, e.Change)
	if commit != "" {
		e.decide(Result{Outcome: Landed, Commit: commit})
	}
	return err
}

// examineUnreviewable leaves a change whose diff was too large to store to a person. No agent could mend that.
func (b *batch) examineUnreviewable(ctx context.Context, e *entry) error {
	if err := obtain(ctx, b.Repository, e.Change); err != nil {
		return err
	}
	commit, err := landedAs(ctx, b.Repository.Store, b.tip, e.Change)
	if err != nil {
		return err
	}
	if commit == "" {
		e.wait(fmt.Sprintf("its diff was too large to show in the review; merge %s into %s yourself, or send the task back", git.Short(e.Head), b.base.name()))
		return nil
	}
	e.decide(Result{Outcome: Landed, Commit: commit})
	return nil
}

// stack merges changes onto the tip, one upon another. One that does not go onto other changes stays undecided, since
// those may yet fail.
func (b *batch) stack(ctx context.Context, entries []*entry) ([]layer, error) {
	var layers []layer
	top := b.tip
	for _, e := range entries {
		if twin := b.twinOf(e); twin != nil {
			if twin.result.Outcome != "" {
				e.decide(twin.result)
			}
			continue
		}
		commit, refusal, err := b.mergeOnto(ctx, top, e.Change)
		if err != nil {
			return nil, err
		}
		if commit != "" {
			layers = append(layers, layer{entry: e, commit: commit})
			top = commit
		} else if len(layers) == 0 {
			e.decide(refusal)
		}
	}
	return layers, b.Repository.Store.Pin(ctx, pins, top)
}

// twinOf finds an earlier entry for the same change, which must land once however often it is given.
func (b *batch) twinOf(e *entry) *entry {
	first := b.entries[slices.IndexFunc(b.entries, func(other *entry) bool {
		return other.Base == e.Base && other.Head == e.Head && other.Digest == e.Digest
	})]
	if first == e {
		return nil
	}
	return first
}

// mergeOnto returns the commit that would land a change, or else why there can be none.
func (b *batch) mergeOnto(ctx context.Context, top string, change Change) (string, Result, error) {
	store := b.Repository.Store
	applied, err := apply(ctx, store, top, change)
	if err != nil {
		return "", Result{}, err
	}
	if len(applied.conflicts) > 0 {
		refusal, err := conflictResult(ctx, store, top, b.base.name(), change, applied)
		return "", refusal, err
	}
	inTheWay, err := b.base.obstacles(ctx, applied.tree)
	if err != nil {
		return "", Result{}, err
	}
	if len(inTheWay) > 0 {
		return "", Result{Outcome: Waits, Files: inTheWay, Reason: overwriteError(inTheWay).Error()}, nil
	}
	parents := []string{top}
	if !b.Squash && applied.ownHistory {
		parents = append(parents, change.Head)
	}
	commit, err := commitAsPerson(ctx, b.Repository, applied.tree, message(change), parents...)
	return commit, Result{}, err
}

func conflictResult(ctx context.Context, store *git.Store, tip, name string, change Change, applied application) (Result, error) {
	upToDate, err := store.Contains(ctx, change.Head, tip)
	if upToDate {
		// An agent would find nothing to merge.
		reason := fmt.Sprintf("it builds on commits that are not on %s, in %s", name, workspace.Named(applied.conflicts))
		return Result{Outcome: Waits, Files: applied.conflicts, Reason: reason}, nil
	}
	reason := fmt.Sprintf("it conflicts with %s in %s", name, workspace.Named(applied.conflicts))
	return Result{Outcome: Conflict, Files: applied.conflicts, Reason: reason}, err
}

// checkAndMove lands all the layers, or halves them until it finds the first that fails, and lands those below it.
func (b *batch) checkAndMove(ctx context.Context, layers []layer) error {
	// The lowest `good` layers pass together, and the lowest `bad` do not.
	good, bad := 0, len(layers)+1
	for count := len(layers); bad-good > 1; count = (good + bad) / 2 {
		verdict, err := b.check(ctx, layers[count-1].commit)
		if err != nil {
			return err
		}
		if verdict.Passed {
			good = count
		} else {
			bad = count
		}
	}
	if good > 0 {
		if err := b.move(ctx, layers[:good]); err != nil {
			return err
		}
	}
	if good == len(layers) {
		return nil
	}
	before, err := b.check(ctx, b.tip)
	if err != nil {
		return err
	}
	if !before.Passed {
		return b.findRemedy(ctx, layers[0], before)
	}
	culprit := layers[good]
	culprit.decide(b.failed(b.verdicts[culprit.commit]))
	return nil
}

func (b *batch) failed(verdict Verdict) Result {
	return Result{Outcome: Failed, Reason: "the check fails once it is merged with " + b.base.name(), Log: verdict.Log}
}

func (b *batch) baseIsBroken(verdict Verdict) Result {
	return Result{Outcome: Waits, Reason: b.base.name() + " fails the check even without this change", Log: verdict.Log}
}

// findRemedy is for a base that fails the check by itself. No change is to blame, and one may be what mends it.
func (b *batch) findRemedy(ctx context.Context, tried layer, failure Verdict) error {
	for _, e := range b.undecided() {
		if e == tried.entry {
			continue
		}
		layers, err := b.stack(ctx, []*entry{e})
		if err != nil {
			return err
		}
		if len(layers) == 0 {
			continue
		}
		verdict, err := b.check(ctx, layers[0].commit)
		if err != nil {
			return err
		}
		if verdict.Passed {
			return b.move(ctx, layers)
		}
	}
	for _, e := range b.undecided() {
		e.decide(b.baseIsBroken(failure))
	}
	return nil
}

func (b *batch) check(ctx context.Context, commit string) (Verdict, error) {
	if b.Check == nil {
		return Verdict{Passed: true}, nil
	}
	if verdict, isKnown := b.verdicts[commit]; isKnown {
		return verdict, nil
	}
	verdict, err := b.Check(ctx, commit)
	if err == nil {
		err = ctx.Err() // a check that was stopped has not failed
	}
	if err != nil {
		return Verdict{}, fmt.Errorf("the check could not run: %w", err)
	}
	b.verdicts[commit] = verdict
	return verdict, nil
}

func (b *batch) move(ctx context.Context, layers []layer) error {
	top := layers[len(layers)-1].commit
	if err := b.base.move(ctx, top); err != nil {
		return err
	}
	b.tip = top
	for _, landed := range layers {
		landed.decide(Result{Outcome: Landed, Commit: landed.commit, Log: b.verdicts[top].Log})
	}
	return nil
}
