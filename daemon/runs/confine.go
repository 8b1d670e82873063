package runs

import (
	"cmp"
	"context"
	"slices"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// What a run's command may call. An operation that is in neither list is refused, so a new one is closed until it is
// added here.
var (
	// openToRuns are the reads that any worker may make, and what concerns only the agent's own memory.
	openToRuns = []*protocol.Spec{
		protocol.HealthCheck.Spec, protocol.ReadyCheck.Spec, protocol.AgentsMe.Spec, protocol.ClaimsStatus.Spec,
		protocol.ProjectsList.Spec, protocol.ProjectsGet.Spec, protocol.EventsList.Spec,
		protocol.TasksGet.Spec, protocol.PlansGet.Spec, protocol.TasksList.Spec, protocol.TasksChain.Spec, protocol.TasksChildren.Spec, protocol.TasksDedup.Spec,
		protocol.CommentsList.Spec, protocol.LinksList.Spec, protocol.ReservationsList.Spec, protocol.WorkflowsGet.Spec,
		protocol.ContextGet.Spec, protocol.ContextFacts.Spec, protocol.ContextHistory.Spec, protocol.ContextSearch.Spec,
		protocol.DecisionsGet.Spec, protocol.DecisionsList.Spec,
		protocol.MemoriesReads.Spec, protocol.MemoriesForget.Spec, protocol.CommitsReads.Spec,
	}
	// onOwnClaim name a task, which must be the run's. See [pinToClaim].
	onOwnClaim = []*protocol.Spec{
		protocol.TasksCreate.Spec, protocol.TasksCreateMany.Spec, protocol.PlansCreate.Spec,
		protocol.TasksUpdate.Spec, protocol.TasksDelegate.Spec, protocol.TasksComplete.Spec, protocol.TasksBriefing.Spec,
		protocol.TasksHeartbeat.Spec, protocol.TasksState.Spec, protocol.TasksRelease.Spec, protocol.LeasesAwait.Spec, protocol.OutputShow.Spec,
		protocol.CommentsCreate.Spec, protocol.LinksCreate.Spec, protocol.LinksDelete.Spec,
		protocol.ReservationsAdd.Spec, protocol.ReservationsRemove.Spec,
		protocol.ContextWrite.Spec, protocol.ContextSupersede.Spec, protocol.ContextDispute.Spec,
		protocol.DecisionsAsk.Spec, protocol.DecisionsWithdraw.Spec, protocol.WordsUnheard.Spec, protocol.WordsHeard.Spec,
		protocol.MemoriesCreate.Spec, protocol.MemoriesRecall.Spec, protocol.MemoriesList.Spec, protocol.CommitsCreate.Spec, protocol.CommitsSearch.Spec,
		protocol.WorkflowsStart.Spec, protocol.WorkflowsCheckpoint.Spec, protocol.WorkflowsClose.Spec,
	}
)

// confine implements [api.Confiner].
func confine(ctx context.Context, call *api.Call, handle func() (any, error)) (any, error) {
	if slices.Contains(openToRuns, call.Op) {
		return handle()
	}
	if !slices.Contains(onOwnClaim, call.Op) {
		return nil, protocol.Forbidden.Errorf("a command under deltad run may only work on its own task, so it may not call %s", call.Op.Name)
	}
	err := call.DB().Read(ctx, func(r *store.Reader) error { return pinToClaim(r, *call.Run, call.Input) })
	if err != nil {
		return nil, err
	}
	switch in := call.Input.(type) {
	case *protocol.Completion:
		return askHandIn(ctx, call, *in)
	case *protocol.WorkflowClosing:
		return askHandIn(ctx, call, in.Completion)
	}
	return handle()
}

// pinToClaim refuses an input that names another task or claim, and makes any other name the run's own. The key alone
// would not do: all of a runner's jobs share it.
func pinToClaim(r *store.Reader, claim protocol.Fence, input any) error {
	t, err := work.Lookup(r, claim.ID)
	if err != nil {
		return err
	}
	p := pin{r: r, task: t, claim: claim}
	switch in := input.(type) {
	case *protocol.NewTask:
		in.Under = &claim
		return p.newTask(&in.TaskFields, &in.Draft)
	case *protocol.NewTasks:
		in.Under = &claim
		for i := range in.Tasks {
			if err := p.newTask(&in.Tasks[i], &in.Draft); err != nil {
				return err
			}
		}
		return nil
	case *protocol.NewPlan:
		in.Under = &claim
		in.ProjectID = cmp.Or(in.ProjectID, t.Project)
		return nil
	case *protocol.TaskEdit:
		if in.ProjectID.Set || in.DependsOn.Set {
			return protocol.Forbidden.Errorf("a command under deltad run may not change its task's project or dependencies; delegate a part, or ask a person")
		}
		return p.fence(&in.Fence)
	case *protocol.Withdrawal:
		return p.withdrawal(in)
	case *protocol.BriefingRequest:
		return p.id(&in.ID)
	case *protocol.NewMemory:
		return p.id(&in.TaskID)
	case *protocol.Recall:
		return p.id(&in.TaskID)
	case *protocol.MemoryFilter:
		return p.id(&in.TaskID)
	case *protocol.NewCommit:
		return p.id(&in.TaskID)
	case *protocol.CommitFilter:
		return p.id(&in.TaskID)
	case interface{ Fenced() *protocol.Fence }:
		return p.fence(in.Fenced())
	}
	return p.refusal()
}

type pin struct {
	r     *store.Reader
	task  *store.Task
	claim protocol.Fence
}

func (p pin) refusal() error {
	return protocol.Forbidden.Errorf("this command runs for claim %d on task %d, and may act on no other", *p.claim.Generation, p.task.Number)
}

// newTask gives a task the run's project unless it names one. It sets draft where a project with settings is involved:
// the one that is named, the run's, or one that the run's task was delegated from.
func (p pin) newTask(fields *protocol.TaskFields, draft *bool) error {
	fields.ProjectID = cmp.Or(fields.ProjectID, p.task.Project)
	ancestors, err := p.r.Ancestors(p.task)
	if err != nil {
		return err
	}
	projects := []protocol.ID{p.task.Project}
	for _, ancestor := range ancestors {
		projects = append(projects, ancestor.Project)
	}
	if named := p.r.FindProject(fields.ProjectID); named != nil {
		projects = append(projects, named.ID)
	}
	for _, project := range projects {
		settings, err := p.r.ProjectSettings(project)
		if err != nil {
			return err
		}
		if settings != nil {
			*draft = true
		}
	}
	return nil
}

func (p pin) id(id *protocol.ID) error {
	if *id != "" && p.r.TaskNumber(*id) != p.task.Number {
		return p.refusal()
	}
	*id = p.claim.ID
	return nil
}

func (p pin) generation(generation **int64) error {
	named := *generation
	if named != nil && *named != protocol.NoClaim && *named != *p.claim.Generation {
		return p.refusal()
	}
	*generation = p.claim.Generation
	return nil
}

func (p pin) fence(fence *protocol.Fence) error {
	if err := p.id(&fence.ID); err != nil {
		return err
	}
	return p.generation(&fence.Generation)
}

func (p pin) withdrawal(in *protocol.Withdrawal) error {
	decision, err := p.r.Decision(in.ID)
	if err != nil {
		return err
	}
	if decision != nil && decision.Task != p.task.Number {
		return p.refusal()
	}
	return p.generation(&in.Generation)
}

// askHandIn stands in for a completion. Only the runner hands in, once the command has exited and its work is saved.
func askHandIn(ctx context.Context, call *api.Call, in protocol.Completion) (any, error) {
	task, err := api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (protocol.Task, error) {
		t, err := work.Held(&tx.Reader, by, in.Fence)
		if err != nil {
			return protocol.Task{}, err
		}
		if err := work.CheckSettled(&tx.Reader, t, in); err != nil {
			return protocol.Task{}, err
		}
		run, err := runOf(&tx.Reader, t, 0)
		if err != nil {
			return protocol.Task{}, err
		}
		run.HandIn = &protocol.HandInRequest{Evidence: in.Evidence, Review: in.Review}
		if err := tx.SaveRun(run); err != nil {
			return protocol.Task{}, err
		}
		if err := work.Record(tx, by, t, protocol.RunAskedHandIn, protocol.RunChange{Run: run.Number}); err != nil {
			return protocol.Task{}, err
		}
		return work.View(&tx.Reader, by, t)
	})
	return &task, err
}
