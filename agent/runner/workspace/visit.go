package workspace

import (
	"context"
	"errors"
	"fmt"

	"delta/agent/runner/sandbox"
)

// Why a workspace cannot be visited.
var (
	ErrNoWorkspace = errors.New("there is no such workspace")
	ErrInUse       = errors.New("the workspace is in use")
)

// Visit returns a workspace just as it was left, without waiting. No run enters it until Leave.
func (r *Repository) Visit(ctx context.Context, name string, policy sandbox.Policy) (*Workspace, error) {
	if !validName.MatchString(name) {
		return nil, fmt.Errorf("%q cannot name a workspace", name)
	}
	known, err := r.readRecord(name)
	if err != nil {
		return nil, err
	}
	if known.Dir == "" || !exists(known.Dir) {
		return nil, ErrNoWorkspace
	}
	lock := r.lockOf(name)
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, ErrInUse
	}
	w, err := r.load(ctx, name, lock, policy)
	if err != nil {
		_ = lock.Unlock()
		return nil, err
	}
	return w, nil
}
