package landing

import (
	"context"
	"math"
	"time"

	"delta/daemon/duty"
	"delta/daemon/evidence"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

const (
	firstPause   = 10 * time.Second
	longestPause = 2 * time.Minute
	// quietFailures is how often in a row GitHub may fail to answer about an open pull request before a person is told.
	quietFailures = 2
)

// follower opens a pull request for each change that a runner has pushed, and watches it until it is settled.
type follower struct {
	db      *store.DB
	checker *evidence.Checker
	polls   map[pushed]poll
}

// pushed names a change as a runner pushed it.
type pushed struct {
	task   int64
	run    int
	commit string
}

type poll struct {
	due      protocol.Time
	pause    time.Duration
	failures int
}

// FollowPullRequests asks GitHub only while a change waits for a pull request.
func FollowPullRequests(db *store.DB, checker *evidence.Checker) duty.Loop {
	f := &follower{db: db, checker: checker}
	return duty.Loop{
		Name:    "pull requests",
		WakesOn: func(e *store.Event) bool { return e.Type == protocol.LandingChanged },
		Step:    f.pollDue,
	}
}

func (f *follower) pollDue(ctx context.Context) (protocol.Time, error) {
	landings, err := store.Reading(ctx, f.db, func(r *store.Reader) ([]store.Landing, error) {
		return r.Landings(store.LandingQuery{Pending: true, Status: protocol.LandingProposed, Limit: math.MaxInt32})
	})
	if err != nil {
		return 0, err
	}
	var next protocol.Time
	polls := map[pushed]poll{}
	for _, landing := range landings {
		key := pushed{task: landing.Task, run: landing.Run, commit: landing.Commit}
		p := f.polls[key]
		if now := f.db.Clock.Now(); p.due <= now {
			p.pause = min(max(firstPause, 2*p.pause), longestPause)
			p.due = now.Add(p.pause)
			p.failures, err = f.follow(ctx, landing, p.failures)
			if err != nil {
				return 0, err
			}
		}
		polls[key] = p
		if next == 0 || p.due < next {
			next = p.due
		}
	}
	f.polls = polls
	return next, nil
}

// follow looks at one pull request. It returns how often in a row GitHub has now failed, and the database's error.
func (f *follower) follow(ctx context.Context, landing store.Landing, failures int) (int, error) {
	p, err := store.Reading(ctx, f.db, func(r *store.Reader) (proposal, error) { return readProposal(r, landing) })
	if err != nil {
		return failures, err
	}
	found, askErr := p.ask(ctx, f.checker)
	if ctx.Err() != nil {
		return failures, ctx.Err()
	}
	if askErr == nil {
		return 0, f.record(ctx, landing, found)
	}
	if landing.PullRequest != "" && failures < quietFailures {
		return failures + 1, nil
	}
	return failures + 1, f.record(ctx, landing, p.waiting(found.address, evidence.Explain(askErr)))
}

func (f *follower) record(ctx context.Context, seen store.Landing, found news) error {
	sameState := found.Status == seen.Status && found.Reason == seen.Reason
	if sameState && found.address == seen.PullRequest {
		return nil
	}
	return f.db.Write(ctx, func(tx *store.Tx) error {
		landing, err := tx.Landing(seen.Task, seen.Run)
		if err != nil || landing == nil || landing.Status != protocol.LandingProposed || landing.Commit != seen.Commit {
			return err // a person took the acceptance back while GitHub was being asked
		}
		landing.PullRequest = found.address
		if sameState {
			return work.SaveLanding(tx, tx.Actor(store.Daemon), landing)
		}
		return Settle(tx, tx.Actor(store.Daemon), landing, found.LandingReport)
	})
}
