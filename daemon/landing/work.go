package landing

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"delta/daemon/api"
	"delta/daemon/runs"
	"delta/protocol"
	"delta/store"
	"delta/task"
)

// newsForRunners are the events that can change a project's landing work.
var newsForRunners = []protocol.EventType{
	protocol.RunFinished, protocol.TaskAccepted, protocol.TaskRejected, protocol.TaskReopened, protocol.TaskDeleted,
	protocol.LandingChanged, protocol.ProjectConfigured,
}

func awaitWork(ctx context.Context, call *api.Call, in protocol.AwaitLandingWork) (protocol.LandingWork, error) {
	changed := make(chan struct{}, 1)
	defer call.DB().Observe(func(e *store.Event) {
		if slices.Contains(newsForRunners, e.Type) {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	})()
	return api.Await(ctx, call, in.Wait, changed, func(r *store.Reader) (protocol.LandingWork, bool, error) {
		project, err := runnersProject(r, call.By, in.ID)
		if err != nil {
			return protocol.LandingWork{}, false, err
		}
		found, err := workOf(r, project)
		return found, found.Version != in.Seen, err
	})
}

func workOf(r *store.Reader, project protocol.ID) (protocol.LandingWork, error) {
	var found protocol.LandingWork
	version := sha256.New()
	landings, err := r.Landings(store.LandingQuery{Project: project, Pending: true, Limit: math.MaxInt32})
	if err != nil {
		return found, err
	}
	// The version covers them all, so that it stays the same while stuck ones take turns.
	for _, landing := range landings {
		fmt.Fprintln(version, "accepted", landing.Task, landing.Run)
	}
	for _, landing := range nextToTry(landings) {
		t, err := r.Task(landing.Task)
		if err != nil {
			return found, err
		}
		change, err := outline(r, t, landing.Run)
		if err != nil {
			return found, err
		}
		found.Accepted = append(found.Accepted, *change)
	}
	inReview, err := r.Tasks(store.TaskQuery{Stages: []task.Stage{task.InReview}, Project: project, Limit: protocol.DefaultPage})
	if err != nil {
		return found, err
	}
	for _, t := range inReview {
		change, err := outline(r, t, 0)
		if err != nil {
			return found, err
		}
		if change != nil && change.HandedIn && !change.Empty() {
			found.InReview = append(found.InReview, *change)
			fmt.Fprintln(version, "in review", t.Number, change.Run)
		}
	}
	found.Version = fmt.Sprintf("%x", version.Sum(nil)[:8])
	return found, nil
}

// nextToTry picks a page of the pending landings, in the order of their acceptance. Those that are stuck give way to the
// others, and take turns among themselves.
func nextToTry(pending []store.Landing) []store.Landing {
	slices.SortStableFunc(pending, func(a, b store.Landing) int { return cmp.Compare(placeInLine(a), placeInLine(b)) })
	page := pending[:min(len(pending), protocol.DefaultPage)]
	slices.SortFunc(page, func(a, b store.Landing) int {
		return cmp.Or(cmp.Compare(a.AcceptedAt, b.AcceptedAt), cmp.Compare(a.Task, b.Task))
	})
	return page
}

func placeInLine(landing store.Landing) protocol.Time {
	switch {
	case landing.Status == protocol.LandingProposed: // a runner has nothing more to do for it
		return math.MaxInt64
	case landing.Reason != "": // it is stuck, and each try updates it
		return landing.UpdatedAt
	default:
		return 0
	}
}

// outline returns a change, or nil, without the long parts that a runner has no use for.
func outline(r *store.Reader, t *store.Task, run int) (*protocol.Change, error) {
	change, err := r.Change(t.Number, run)
	if err != nil || change == nil {
		return nil, err
	}
	change.Commits, change.Check = nil, nil
	return runs.ViewChange(r, t, change)
}
