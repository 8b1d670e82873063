package runner

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"delta/agent/runner/sandbox"
	"delta/agent/runner/workspace"
)

// cacheKind keeps apart the caches of commands that must not be able to poison each other's.
type cacheKind string

const (
	runCache     cacheKind = "runs"
	landingCache cacheKind = "landings" // only accepted code runs with these
	// checkCache is for a hand-in, whose code no person has read. It is a copy of landingCache that lasts for one check.
	checkCache cacheKind = "checks"
)

const (
	lockRetry = 20 * time.Millisecond
	// A hand-in waits this long for a landing to be done with the caches, and then does without them.
	cachePatience = 2 * time.Minute
)

// giveCache gives a checkout its caches, from the folder that has those of accepted code.
func giveCache(ctx context.Context, checkout *workspace.Checkout, kind cacheKind, accepted string) (release func(), err error) {
	// A copy that was made while they change could fail a good hand-in.
	lock := flock.New(accepted + ".lock")
	release = func() { _ = lock.Close() }
	if checkout.Policy.Off {
		return release, nil
	}
	if kind == landingCache {
		checkout.Policy.Cache = accepted
		_, err := lock.TryLockContext(ctx, lockRetry)
		return release, err
	}
	defer release()
	waiting, cancel := context.WithTimeout(ctx, cachePatience)
	defer cancel()
	own := checkout.Scratch("cache")
	_, err = lock.TryRLockContext(waiting, lockRetry)
	if err == nil {
		err = copyCache(ctx, checkout.Policy, accepted, own)
	}
	if err != nil {
		own = checkout.Scratch("empty-cache")
	}
	checkout.Policy.Cache = own
	checkout.Policy.Read = slices.Concat(checkout.Policy.Read, []string{accepted}) // some tools link to their caches' full paths
	return release, context.Cause(ctx)
}

// copyCache leaves the copying to cp, which shares the blocks where the file system can.
func copyCache(ctx context.Context, policy sandbox.Policy, from, to string) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	policy = policy.WithoutHome("cp")
	policy.Read = []string{from}
	policy.Write = []string{to}
	return policy.Run(ctx, sandbox.Command{Args: []string{"cp", "-pPR", from + "/.", to}})
}
