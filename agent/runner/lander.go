package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"delta/agent/runner/landing"
	"delta/protocol"
)

const longestLandingCheck = 2 * time.Hour

// Lander lands the accepted changes of a site's project.
type Lander struct {
	site   *Site
	report func(protocol.Landing)
	holder string
	// verdicts spare a change that waits another run of the check on the same files, at each try.
	verdicts map[checkedTree]datedVerdict
	// forecasted names the work and the base that the forecasts were last made for.
	forecasted string
}

type checkedTree struct{ tree, setup, check string }

type datedVerdict struct {
	landing.Verdict
	at time.Time
}

func cannotLand(format string, values ...any) error {
	return fmt.Errorf("nothing can be landed from here: "+format, values...)
}

// Lander returns the site's. report is told whenever a change lands, is returned or waits for a new reason.
func (s *Site) Lander(report func(protocol.Landing)) (*Lander, error) {
	if s.project.ID == "" {
		return nil, cannotLand("this is not the repository of a project; make it one with: deltad init")
	}
	if !slices.Contains(s.project.Runners, s.agent) {
		return nil, cannotLand("%s is not one of the project's runners; make it one with: deltad init --runner %[1]s", s.agent)
	}
	machine, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	return &Lander{site: s, report: report, holder: line(machine+":"+s.identity.GitDir, protocol.MaxURL), verdicts: map[checkedTree]datedVerdict{}}, nil
}

// LandAll tries once each change that is accepted now, and returns those that have yet to land.
func (l *Lander) LandAll(ctx context.Context) ([]protocol.Landing, error) {
	tried := map[protocol.RunRef]bool{}
	for {
		work, err := l.work(ctx, "", 0)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(work.Accepted, func(c protocol.Change) bool { return !tried[runOf(c)] }) {
			return landingsOf(work.Accepted), l.forecast(ctx, work)
		}
		project, err := l.site.settings(ctx, l.site.project.ID)
		if err != nil {
			return nil, err
		}
		err = l.land(ctx, project, work.Accepted)
		switch protocol.CodeOf(err) {
		case protocol.Held: // a runner elsewhere is at it, or died at it
			if _, err := l.work(ctx, work.Version, 1); err != nil {
				return nil, err
			}
			continue
		case protocol.Conflict: // one has been settled or taken back meanwhile
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, change := range work.Accepted {
			tried[runOf(change)] = true
		}
	}
}

func runOf(change protocol.Change) protocol.RunRef {
	return protocol.RunRef{ID: change.TaskID, Run: change.Run}
}

// notYetProposed leaves out the changes that wait for a pull request, which the daemon follows.
func notYetProposed(changes []protocol.Change) []protocol.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c protocol.Change) bool { return c.Landing.Status == protocol.LandingProposed })
}

func landingsOf(changes []protocol.Change) []protocol.Landing {
	var landings []protocol.Landing
	for _, change := range changes {
		landings = append(landings, *change.Landing)
	}
	return landings
}

// Serve lands changes as they are accepted, and keeps the forecasts of those in review current, until ctx ends.
func (l *Lander) Serve(ctx context.Context) {
	var seen string
	var retry retries
	for wait := 0.0; ctx.Err() == nil; {
		work, err := l.work(ctx, seen, wait)
		if err == nil {
			if work.Version != seen {
				retry = retries{}
			}
			seen = work.Version
			err = l.step(ctx, work, &retry)
		}
		wait = protocol.MaxWaitSeconds
		if len(work.Accepted) > 0 {
			wait = protocol.LandingRetry.Seconds()
		}
		if err == nil || ctx.Err() != nil || protocol.CodeOf(err) == protocol.Held || protocol.CodeOf(err) == protocol.Conflict {
			continue
		}
		l.site.Log.Warn("landing failed, and will be tried again", "error", err)
		select {
		case <-time.After(protocol.LandingRetry):
		case <-ctx.Done():
		}
		wait = 0
	}
}

// retries spaces out the tries that ask a remote, which may refuse all night.
type retries struct {
	next  time.Time
	pause time.Duration
}

func (l *Lander) step(ctx context.Context, work protocol.LandingWork, retry *retries) error {
	if len(notYetProposed(work.Accepted)) == 0 {
		return l.forecast(ctx, work)
	}
	if time.Now().Before(retry.next) {
		// The lease alone shows that a runner is still up.
		return l.leased(ctx, work.Accepted, func(context.Context) error { return nil })
	}
	project, err := l.site.settings(ctx, l.site.project.ID)
	if err != nil {
		return err
	}
	if err := l.land(ctx, project, work.Accepted); err != nil {
		return err
	}
	if project.Land != protocol.LandLocal {
		retry.next = time.Now().Add(retry.pause)
		retry.pause = min(2*retry.pause+protocol.LandingRetry, longestOutageGap)
	}
	return l.forecast(ctx, work)
}

func (l *Lander) work(ctx context.Context, seen string, wait float64) (protocol.LandingWork, error) {
	return protocol.LandingsWork.Call(ctx, l.site.patient, protocol.AwaitLandingWork{ID: l.site.project.ID, Seen: seen, Wait: wait})
}

func (l *Lander) lease(changes []protocol.Change) protocol.LandingLease {
	lease := protocol.LandingLease{ID: l.site.project.ID, Holder: l.holder}
	for _, change := range changes {
		lease.Taking = append(lease.Taking, runOf(change))
	}
	return lease
}

// leased runs do under the project's lease on landing. Runners in one clone share its name as the holder, so that one
// can take over at once from another that was killed. The file lock keeps those apart.
func (l *Lander) leased(ctx context.Context, changes []protocol.Change, do func(context.Context) error) error {
	lock := flock.New(l.site.repository.Own("lander.lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := protocol.LandingsLease.Call(ctx, l.site.patient, l.lease(changes)); err != nil {
		return err
	}
	held, stop := context.WithCancelCause(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() { stop(l.renew(held)) })
	err := do(held)
	if err != nil && held.Err() != nil {
		err = context.Cause(held)
	}
	stop(nil)
	renewing.Wait()

	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	release := l.lease(nil)
	release.Release = true
	_, _ = protocol.LandingsLease.Call(last, l.site.Daemon, release) // or else it expires
	return err
}

func (l *Lander) renew(ctx context.Context) error {
	for {
		select {
		case <-time.After(protocol.LandingLeaseLength / 4):
		case <-ctx.Done():
			return nil
		}
		if _, err := protocol.LandingsLease.Call(ctx, l.site.patient, l.lease(nil)); err != nil {
			return err
		}
	}
}

func (l *Lander) land(ctx context.Context, project protocol.ProjectSettings, changes []protocol.Change) error {
	changes = notYetProposed(changes)
	if len(changes) == 0 {
		return nil
	}
	if project.Base != l.site.repository.Base {
		return fmt.Errorf("the project's base is now %s; start this runner again", project.Base)
	}
	if project.Land == protocol.LandLocal && project.Repository.GitDir != l.site.identity.GitDir {
		return cannotLand("the project lands on the local branch of the clone at %s", project.Repository.GitDir)
	}
	return l.leased(ctx, changes, func(ctx context.Context) error {
		results, err := l.merge(ctx, project, changes)
		// What has reached the base is reported even if the runner is stopping.
		reporting, cancel := context.WithTimeout(context.WithoutCancel(ctx), hurriedSaving)
		defer cancel()
		for i, result := range results {
			if err == nil || result.Outcome == landing.Landed {
				err = errors.Join(err, l.settle(reporting, changes[i], result))
			}
		}
		return err
	})
}

func (l *Lander) merge(ctx context.Context, project protocol.ProjectSettings, changes []protocol.Change) ([]landing.Result, error) {
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	lander := landing.Lander{Repository: l.site.repository, Way: landing.Way(project.Land), Squash: project.Squash}
	lander.Check = func(ctx context.Context, commit string) (landing.Verdict, error) {
		verdict, err := l.check(ctx, project, commit)
		if err != nil || !verdict.Passed {
			return verdict, err
		}
		final := l.lease(changes)
		final.Final = true
		if _, err := protocol.LandingsLease.Call(ctx, l.site.patient, final); err != nil {
			abandon(err)
			return landing.Verdict{}, err
		}
		return verdict, nil
	}
	var accepted []landing.Change
	for _, change := range changes {
		accepted = append(accepted, l.site.forLanding(change))
	}
	results, err := lander.Land(ctx, accepted)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return results, err
}

func (s *Site) forLanding(change protocol.Change) landing.Change {
	converted := landing.Change{
		Task: change.TaskNumber, Run: change.Run, Branch: protocol.TaskBranch(change.TaskNumber, change.TaskID),
		Base: change.Base, Head: change.Head, Digest: change.DiffDigest, Fetch: s.workOf(change, "").Fetch,
	}
	if accepted := change.Landing; accepted != nil {
		converted.Agent, converted.AcceptedBy = accepted.Agent, accepted.AcceptedBy
		if !accepted.Untrusted { // outside text in a commit's subject would lose its mark
			converted.Title = accepted.Title
		}
	}
	return converted
}

func (l *Lander) check(ctx context.Context, project protocol.ProjectSettings, commit string) (landing.Verdict, error) {
	const passHolds, failureHolds = time.Hour, 5 * time.Minute
	if project.Check == "" {
		return landing.Verdict{Passed: true}, nil
	}
	tree, err := l.site.repository.Store.Objects.Run(ctx, "rev-parse", commit+"^{tree}")
	if err != nil {
		return landing.Verdict{}, err
	}
	maps.DeleteFunc(l.verdicts, func(_ checkedTree, known datedVerdict) bool {
		return time.Since(known.at) > passHolds || !known.Passed && time.Since(known.at) > failureHolds
	})
	key := checkedTree{tree, project.Setup, project.Check}
	if known, ok := l.verdicts[key]; ok {
		return known.Verdict, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, longestLandingCheck, fmt.Errorf("the check took more than %s", longestLandingCheck))
	defer cancel()
	result, err := l.site.verdict(ctx, project, commit, landingCache, io.Discard)
	if err != nil {
		return landing.Verdict{}, err
	}
	verdict := landing.Verdict{Passed: result.Passed, Log: result.Log}
	l.verdicts[key] = datedVerdict{verdict, time.Now()}
	return verdict, nil
}

func (l *Lander) settle(ctx context.Context, change protocol.Change, result landing.Result) error {
	report := protocol.LandingReport{RunRef: runOf(change), Commit: result.Commit, Reason: line(result.Reason, protocol.MaxContent)}
	switch result.Outcome {
	case landing.Landed:
		report.Status, report.Reason = protocol.Landed, ""
	case landing.Pushed:
		report.Status = protocol.LandingProposed
	case landing.Waits:
		report.Status = protocol.LandingWaits
	default:
		report.Status = protocol.LandingReturned
		report.Log = lastCharacters(strings.TrimSpace(result.Log), protocol.MaxCheckLog)
		clear(l.verdicts) // the same files may be accepted again, to give a flaky check another chance
	}
	settled, err := protocol.LandingsReport.Call(ctx, l.site.patient, report)
	if protocol.CodeOf(err) == protocol.Conflict { // a person took the acceptance back
		return nil
	}
	if err != nil {
		return err
	}
	if settled.Status != protocol.LandingWaits || !strings.HasPrefix(string(change.Landing.Reason), report.Reason) {
		l.report(settled)
	}
	return nil
}
