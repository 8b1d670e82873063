package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"delta/agent/runner/sandbox"
	"delta/agent/runner/workspace"
	"delta/protocol"
	"delta/protocol/client"
)

// place is where a job's command runs: a workspace, a checkout that it shares, or a folder outside git.
type place struct {
	policy sandbox.Policy
	state  string // the harness's
	branch string // empty without a workspace
	notes  []string
	// finished says that the workspace holds the task's result already, as after a revert that met no conflict.
	finished bool

	// Both are nil outside git.
	save    func(context.Context) (workspace.Change, error)
	history history
	// measure is nil without a workspace.
	measure func(context.Context) (workspace.Change, error)

	cleanups []func()
}

func (p *place) leave() {
	for _, cleanup := range slices.Backward(p.cleanups) {
		cleanup()
	}
}

func (j *job) name() string { return protocol.WorkspaceName(j.task.Number, j.task.ID) }

// enter readies all that the command needs.
func (j *job) enter(ctx context.Context) (*place, error) {
	p := &place{}
	err := j.furnish(ctx, p)
	if err != nil {
		p.leave()
		return nil, err
	}
	return p, nil
}

func (j *job) furnish(ctx context.Context, p *place) error {
	var err error
	j.project, err = j.site.settings(ctx, j.task.ProjectID)
	if err != nil {
		return err
	}
	j.ground, err = protocol.ChangesGroundwork.Call(ctx, j.site.patient, j.held.Fence())
	if err != nil {
		return err
	}
	p.policy, err = j.site.policy(j.project, runCache)
	if err != nil {
		return err
	}
	port, release, err := reservePort()
	if err != nil {
		return err
	}
	p.cleanups = append(p.cleanups, release)
	p.policy.Env = append(p.policy.Env, fmt.Sprint("PORT=", port))
	if j.site.repository != nil {
		err = j.enterWorkspace(ctx, p)
	} else {
		err = j.enterFolder(ctx, p)
	}
	if err != nil {
		return err
	}
	j.progress.Restarted = j.ground.Restart
	return j.connect(ctx, p)
}

// connect gives the command its way to Delta.
func (j *job) connect(ctx context.Context, p *place) error {
	socket, err := j.site.serveRunSocket(ctx, j.task)
	if err != nil {
		return err
	}
	p.cleanups = append(p.cleanups, socket.close)
	p.policy.Write = append(p.policy.Write, string(socket.home))
	p.policy.Sockets = append(p.policy.Sockets, socket.home.Socket())
	p.policy.Env = append(p.policy.Env,
		fmt.Sprint(client.EnvHome, "=", socket.home),
		fmt.Sprint(client.EnvRun, "=", j.progress.Run),
		fmt.Sprint(client.EnvTaskID, "=", j.task.ID),
		fmt.Sprint(client.EnvGeneration, "=", j.task.ClaimGeneration),
	)
	return nil
}

func (j *job) enterFolder(ctx context.Context, p *place) error {
	p.policy.Dir = j.site.Dir
	p.state = filepath.Join(j.site.taskState(j.name()), "harness")
	if err := os.MkdirAll(p.state, 0o700); err != nil {
		return err
	}
	if j.site.identity.GitDir == "" {
		return nil
	}
	shared, err := workspace.InPlace(ctx, j.site.Dir, fmt.Sprintf("delta %s claim %d", j.name(), j.task.ClaimGeneration))
	if err != nil {
		return err
	}
	p.policy.Env = append(p.policy.Env, shared.Env...)
	p.save, p.history = shared.Save, shared
	return nil
}

func (j *job) enterWorkspace(ctx context.Context, p *place) error {
	request := j.workspaceRequest(ctx, p)
	space, err := j.site.repository.Enter(ctx, request)
	if err != nil {
		return err
	}
	p.cleanups = append(p.cleanups, space.Leave)
	p.policy, p.state, p.branch = space.Policy, space.State, space.Branch
	p.notes = append(p.notes, space.Notes...)
	p.save, p.history, p.measure = space.Save, j.site.repository, space.Measure
	if request.Restart {
		p.notes = append(p.notes, "A person has had the task started again, so this is a clean workspace.")
	}
	p.finished = request.Revert != "" && request.Earlier == nil && !request.Restart && len(space.Conflicts) == 0
	if !space.Fresh {
		return nil
	}
	if j.project.Setup == "" {
		return space.NeedsNoSetup(ctx)
	}
	err = j.site.setUp(ctx, j.project, space.Policy, j.log)
	switch {
	case err == nil:
		return space.SetupDone(ctx)
	case ctx.Err() == nil && (request.Earlier != nil && !request.Restart || len(request.Requires) > 0):
		// The work that it starts from may be the cause, and then only an agent can mend it.
		p.notes = append(p.notes, fmt.Sprintf("%v. The command is: %s", err, j.project.Setup))
		return nil
	}
	return err
}

func (j *job) workspaceRequest(ctx context.Context, p *place) workspace.Request {
	request := workspace.Request{Name: j.name(), Policy: p.policy, Revert: string(j.ground.Revert), Restart: j.ground.Restart}
	if earlier := j.ground.Earlier; earlier != nil && !earlier.Empty() {
		request.Earlier = new(j.site.workOf(*earlier, ""))
	}
	// The last hand-in met a base that has moved on, or is itself in that base.
	if reviewed := j.ground.Reviewed; reviewed != nil && reviewed.Landing != nil && reviewed.Landing.Status != protocol.LandingWithdrawn {
		request.MergeBase = j.project.Land == protocol.LandLocal
		request.MergeUpstream = j.project.Land == protocol.LandPush || j.project.Land == protocol.LandPR
	}
	for _, required := range j.ground.Required {
		work, note := j.requiredWork(ctx, required)
		request.Requires = append(request.Requires, work...)
		if note != "" {
			p.notes = append(p.notes, fmt.Sprintf("The work of task %d, which this one waited for, %s.", required.TaskNumber, note))
		}
	}
	return request
}

// requiredWork says what the workspace must hold of a finished task, or else why it holds nothing.
func (j *job) requiredWork(ctx context.Context, required protocol.RequiredWork) (work []workspace.Work, note string) {
	sameProject := required.ProjectID == j.task.ProjectID
	onBranch := workspace.Work{Task: required.TaskNumber, Branch: protocol.TaskBranch(required.TaskNumber, required.TaskID)}
	switch change := required.Change; {
	case required.Discarded && (len(required.Cited) == 0 || !sameProject):
		return nil, "was never handed in, so it is not here; it stays on the branch " + onBranch.Branch
	case change == nil && !required.Discarded && j.site.repository.HasBranch(ctx, onBranch.Branch):
		return []workspace.Work{onBranch}, ""
	case change == nil && sameProject:
		for _, commit := range required.Cited {
			onBranch.Commit = commit
			work = append(work, onBranch)
		}
		return work, ""
	case change == nil, change.Empty():
		return nil, ""
	case !sameProject && !change.Repository.Matches(j.site.identity):
		return nil, "is in another repository"
	case change.Landing != nil && change.Landing.Status == protocol.Landed && change.Landing.Commit != "":
		onBranch.Commit = string(change.Landing.Commit)
		return []workspace.Work{onBranch}, ""
	}
	return []workspace.Work{j.site.workOf(*required.Change, j.task.ID)}, ""
}

// save takes what the command left to the task's branch and to the daemon.
func (j *job) save(ctx context.Context) error {
	if j.place.save == nil {
		return nil
	}
	// Git's part goes on whatever becomes of the daemon.
	change, err := j.place.save(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	j.saved = change
	j.progress.Size = new(sizeOf(change))
	if change.Head == "" || j.place.branch == "" && change.Base == change.Head {
		return nil // a shared checkout has no one range that is the task's
	}
	stored, err := j.storeChange(ctx, change)
	if err != nil {
		return err
	}
	j.stored = &stored
	return nil
}
