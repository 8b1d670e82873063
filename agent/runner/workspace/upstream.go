package workspace

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
)

const (
	// fetchPatience is how long a claim waits for a fetch, which then goes on in the background.
	fetchPatience = 3 * time.Second
	fetchLimit    = 2 * time.Minute
)

// Upstream is the remote branch that the base follows.
type Upstream struct {
	Remote   string // such as origin
	Ref      string // its name there, such as refs/heads/main
	Tracking string // its name here, such as refs/remotes/origin/main
}

func (u Upstream) String() string { return strings.TrimPrefix(u.Tracking, "refs/remotes/") }

func (r *Repository) findUpstream(ctx context.Context) error {
	if remoteBranch, isRemote := strings.CutPrefix(r.BaseRef, "refs/remotes/"); isRemote {
		remote, branch, _ := strings.Cut(remoteBranch, "/")
		r.Upstream = Upstream{Remote: remote, Ref: "refs/heads/" + branch, Tracking: r.BaseRef}
		return nil
	}
	line, err := r.Git().Run(ctx, "for-each-ref", "--format=%(upstream:remotename) %(upstream:remoteref) %(upstream)", r.BaseRef)
	if err != nil {
		return err
	}
	fields := strings.Fields(line)
	if len(fields) == 3 && strings.HasPrefix(fields[2], "refs/remotes/") {
		r.Upstream = Upstream{Remote: fields[0], Ref: fields[1], Tracking: fields[2]}
	}
	return nil
}

// fetcher lets claims share one fetch.
type fetcher struct {
	sync.Mutex
	latest *fetch
}

type fetch struct {
	started time.Time
	hopeful bool // false when the fetch before it hung and failed, so that a dead upstream delays one claim, not each
	cancel  context.CancelFunc
	done    chan struct{}
	err     error
	hung    bool
}

func (f *fetch) finished() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// startFetch returns the fetch that is under way, or starts one. It returns nil if there is no upstream.
func (r *Repository) startFetch() *fetch {
	if r.Upstream.Remote == "" {
		return nil
	}
	r.fetcher.Lock()
	defer r.fetcher.Unlock()
	last := r.fetcher.latest
	if last != nil && !last.finished() {
		return last
	}
	ctx, cancel := context.WithTimeout(context.Background(), fetchLimit)
	f := &fetch{started: time.Now(), hopeful: last == nil || !last.hung, cancel: cancel, done: make(chan struct{})}
	r.fetcher.latest = f
	go func() {
		defer close(f.done)
		defer cancel()
		f.err = r.Git().Do(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules",
			"--", r.Upstream.Remote, "+"+r.Upstream.Ref+":"+r.Upstream.Tracking)
		f.hung = f.err != nil && time.Since(f.started) > fetchPatience
	}()
	return f
}

func (f *fetch) waitBriefly(ctx context.Context) {
	if f == nil || !f.hopeful {
		return
	}
	select {
	case <-f.done:
	case <-ctx.Done():
	case <-time.After(time.Until(f.started.Add(fetchPatience))):
	}
}

// Fetch brings the base's upstream up to date, if it has one.
func (r *Repository) Fetch(ctx context.Context) error {
	f := r.startFetch()
	if f == nil {
		return nil
	}
	select {
	case <-f.done:
		return f.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close ends a fetch that is still under way.
func (r *Repository) Close() {
	r.fetcher.Lock()
	defer r.fetcher.Unlock()
	if f := r.fetcher.latest; f != nil {
		f.cancel()
		<-f.done
	}
}

// Start returns the commit that work starts from: the base's, or its upstream's where a fetch finds that strictly ahead.
func (r *Repository) Start(ctx context.Context) (string, error) {
	r.startFetch().waitBriefly(ctx)
	return r.KnownStart(ctx)
}

// KnownStart is Start without the fetch.
func (r *Repository) KnownStart(ctx context.Context) (string, error) {
	commits, err := r.Store.Resolve(ctx, r.BaseRef, r.Upstream.Tracking)
	if err != nil {
		return "", err
	}
	local, upstream := commits[0], commits[1]
	if local == "" {
		return "", fmt.Errorf("the base branch %q no longer exists", r.Base)
	}
	if upstream == "" {
		return local, nil
	}
	ahead, err := r.Store.Contains(ctx, upstream, local)
	if ahead {
		return upstream, nil
	}
	return local, err
}
