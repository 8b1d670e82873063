package runner

import (
	"context"
	"path/filepath"

	"delta/agent/runner/landing"
	"delta/agent/runner/workspace"
	"delta/protocol"
)

// Origin says where a line of code came from.
type Origin struct {
	Commit   string              `json:"commit"` // that wrote the line
	Task     protocol.TaskDetail `json:"task"`   // with its questions and comments
	Run      protocol.Run        `json:"run"`
	Landing  protocol.Landing    `json:"landing"`
	Memories []protocol.Memory   `json:"memories"` // that the task read
}

// Trace follows a line of a checked-out file to the task that landed it. The commit's own word counts only if the
// daemon's record agrees.
func Trace(ctx context.Context, daemon protocol.Invoker, file string, number int) (Origin, error) {
	file, err := filepath.Abs(file)
	if err == nil {
		file, err = filepath.EvalSymlinks(file)
	}
	if err != nil {
		return Origin{}, err
	}
	identity, err := Identify(ctx, filepath.Dir(file))
	if err != nil {
		return Origin{}, err
	}
	project, err := FindProject(ctx, daemon, identity, "")
	if err != nil {
		return Origin{}, err
	}
	repository, err := workspace.Open(ctx, filepath.Dir(file), project.Base)
	if err != nil {
		return Origin{}, err
	}
	defer repository.Close()
	found, err := landing.Origin(ctx, repository, file, number)
	if err != nil {
		return Origin{}, err
	}
	landed, err := findLanding(ctx, daemon, project.ID, found)
	if err != nil {
		return Origin{}, err
	}
	origin := Origin{Commit: found.Commit, Landing: landed}
	origin.Task, err = protocol.TasksGet.Call(ctx, daemon, protocol.ByID{ID: landed.TaskID})
	if err != nil {
		return Origin{}, err
	}
	origin.Run, err = protocol.RunsGet.Call(ctx, daemon, protocol.AwaitRun{RunRef: protocol.RunRef{ID: landed.TaskID, Run: landed.Run}})
	if err != nil {
		return Origin{}, err
	}
	origin.Memories, err = protocol.MemoriesList.Call(ctx, daemon, protocol.MemoryFilter{ReadBy: landed.TaskID, Paging: protocol.Paging{Limit: protocol.MaxPage}})
	return origin, err
}

func findLanding(ctx context.Context, daemon protocol.Invoker, project protocol.ID, found landing.Provenance) (protocol.Landing, error) {
	for _, commit := range []string{found.Landing, found.Arrival, found.Commit} {
		if commit == "" {
			continue
		}
		landings, err := protocol.LandingsList.Call(ctx, daemon, protocol.LandingFilter{ProjectID: project, Commit: commit})
		if err != nil {
			return protocol.Landing{}, err
		}
		if len(landings) > 0 {
			return landings[0], nil
		}
	}
	return protocol.Landing{}, protocol.NotFound.Errorf("that line is from commit %.12s, which Delta did not land", found.Commit)
}
