package landing

import (
	"context"
	"crypto/sha256"
	"fmt"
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
	landings, err := r.Landings(store.LandingQuery{Project: project, Pending: true, Limit: protocol.DefaultPage})
	if err != nil {
		return found, err
	}
	for _, landing := range landings {
		change, err := outline(r, landing.Task, landing.Run)
		if err != nil {
			return found, err
		}
		found.Accepted = append(found.Accepted, *change)
		fmt.Fprintln(version, "accepted", landing.Task, landing.Run)
	}
	inReview, err := r.Tasks(store.TaskQuery{Stages: []task.Stage{task.InReview}, Project: project, Limit: protocol.DefaultPage})
	if err != nil {
		return found, err
	}
	for _, t := range inReview {
		change, err := outline(r, t.Number, 0)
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

// outline returns a change, or nil, without the long parts that a runner has no use for.
func outline(r *store.Reader, number int64, run int) (*protocol.Change, error) {
	t, err := r.Task(number)
	if err != nil {
		return nil, err
	}
	change, err := r.Change(number, run)
	if err != nil || change == nil {
		return nil, err
	}
	change.Commits, change.Check = nil, nil
	return runs.ViewChange(r, t, change)
}
