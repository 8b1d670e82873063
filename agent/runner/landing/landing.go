// Package landing puts accepted changes on the base branch. What lands is the accepted diff and nothing else, and the
// base moves only to a commit that passed the check.
package landing

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gofrs/flock"

	"delta/agent/runner/workspace"
)

// Change is one that a person accepted.
type Change struct {
	Task       int64
	Run        int
	Title      string
	Agent      string
	AcceptedBy string
	Branch     string // the task's, such as delta/41-XXXXXXXX

	Base, Head string
	// Digest is the SHA-256, in hex, of the accepted diff as [workspace.Repository.Diff] writes it.
	Digest string
	// Fetch writes the change's bundle, and may be nil.
	Fetch func(context.Context, io.Writer) error
}

// Way says which copy of the base branch moves.
type Way string

// The ways of landing.
const (
	Local Way = "local" // the person's own
	Push  Way = "push"  // the upstream's
	// PullRequest moves neither. Each change is checked by itself, and pushed as its task's branch.
	PullRequest Way = "pr"
)

// Outcome is what became of a change.
type Outcome string

// The outcomes.
const (
	Landed   Outcome = "landed"
	Pushed   Outcome = "pushed"   // as a branch, for a pull request
	Conflict Outcome = "conflict" // with the base: work for an agent
	Failed   Outcome = "failed"   // the check, once merged: work for an agent
	Waits    Outcome = "waits"    // through no fault of its own: try again later
	Mismatch Outcome = "mismatch" // its commit does not give the accepted diff
)

// Result is what became of one change.
type Result struct {
	Task    int64
	Outcome Outcome
	// Commit is the one that it landed or was pushed as. It is empty for a change that changes nothing.
	Commit string
	// Files are those that conflict, or the person's that are in the way.
	Files  []string
	Reason string
	// Log is the output of the check that decided it.
	Log string
}

// Verdict is the result of a check that ran.
type Verdict struct {
	Passed bool
	Log    string
}

// Lander lands changes in one repository.
type Lander struct {
	Repository *workspace.Repository
	Way        Way
	Squash     bool
	// Check runs the project's check on a commit. An error means that it could not run. Without one, all passes.
	Check func(ctx context.Context, commit string) (Verdict, error)
}

// maxRounds is how often landing starts over because somebody else moved the base.
const maxRounds = 3

// errMoved means that the base is no longer where it was read.
var errMoved = errors.New("the base branch keeps moving")

// Land lands the changes in order, and returns a result for each. It may be given a change that has landed, as after a
// crash, and then finds the commit. Its error is the context's or a bad Way's; any other trouble makes changes wait.
func (l Lander) Land(ctx context.Context, changes []Change) ([]Result, error) {
	var base target
	switch l.Way {
	case Local:
		base = &localBase{repository: l.Repository}
	case Push, PullRequest:
		base = &upstreamBase{repository: l.Repository}
	default:
		return nil, fmt.Errorf("%q is not a way of landing", l.Way)
	}
	if len(changes) == 0 {
		return nil, nil
	}
	lock := flock.New(l.Repository.Own("landing.lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	defer func() { _ = lock.Unlock() }()
	defer func() { _ = l.Repository.Store.Unpin(context.WithoutCancel(ctx), pins) }()

	b := newBatch(l, base, changes)
	err := errMoved
	for round := 0; round < maxRounds && errors.Is(err, errMoved); round++ {
		err = b.land(ctx)
	}
	for _, left := range b.undecided() {
		left.wait(err.Error())
	}
	results := make([]Result, len(changes))
	for i, entry := range b.entries {
		results[i] = entry.result
	}
	return results, ctx.Err()
}

// target is the branch that changes land on.
type target interface {
	// read returns the commit to build on.
	read(ctx context.Context) (string, error)
	// obstacles lists the person's files that a move to a commit would overwrite.
	obstacles(ctx context.Context, commit string) ([]string, error)
	// move fails with errMoved if the branch is no longer as it was read.
	move(ctx context.Context, commit string) error
	name() string
}
