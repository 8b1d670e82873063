package mcp

import (
	"context"
	"fmt"
	"strings"

	"delta/agent/lease"
	"delta/protocol"
)

const (
	pageSize         = 20
	longestClaimWait = 25 // seconds; some clients give a call 60
)

func (s *server) workerTools() []tool {
	return []tool{
		newTool("list_tasks", reads, "List tasks, most urgent first: yours, and those you could claim. Unfinished ones by default.", s.listTasks),
		newTool("get_task", reads, "Read a task, with facts, questions and comments.", s.getTask),
		newTool(ClaimTool, adds, "Lease a task and get its briefing. With no task, takes the most urgent one that fits.", s.claimTask),
		newTool("create_task", adds, "Add a task; content is its title. Priority is 1 (urgent) to 4. With review, a person must accept it.",
			s.createTask),
		newTool("propose_plan", adds, planHelp, s.proposePlan),
		newTool("update_task", adds, "Report on a task: a state, comment, facts, disputes or file reservations.", s.updateTask),
		newTool("release_task", adds, "Give a task back to the queue unfinished.", s.releaseTask),
		newTool("complete_task", adds, "Finish a task. Delta checks the evidence, and a person may review it.", s.completeTask),
		newTool(AskTool, adds, "Ask a person, and wait. It can take many minutes: do not poll, and in a script set yield_time_ms to 1500000.", s.askHuman),
		newTool("remember", adds, "Keep something for your later conversations. Only you can recall it.", s.remember),
		newTool("recall", reads, "Search your memories.", s.recall),
		newTool("forget", destroys, "Erase a memory.", s.forget),
		newTool("commit", adds, "Record a finished piece of work in your own log. This is not git, and the task goes on.", s.commit),
		newTool("search_commits", reads, "Search your log of finished work, newest first.", s.searchCommits),
	}
}

// EverydayTools names a worker's tools. They reach nothing but Delta, so a harness need not ask before it runs one.
func EverydayTools() []string {
	var names []string
	for _, t := range new(server).workerTools() {
		names = append(names, t.name)
	}
	return names
}

// onTask is the argument that names a task.
type onTask struct {
	Task protocol.ID `json:"task,omitzero" jsonschema:"default: yours"`
}

func (t onTask) ref() protocol.ID { return taskRef(t.Task) }

// taskRef also takes a number as a model often writes it, after a #.
func taskRef(given protocol.ID) protocol.ID {
	return protocol.ID(strings.TrimPrefix(strings.TrimSpace(string(given)), "#"))
}

type listing struct {
	Status  protocol.Status `json:"status,omitzero"`
	Ready   bool            `json:"ready,omitzero" jsonschema:"only those that can be claimed now"`
	Search  string          `json:"search,omitzero"`
	Label   string          `json:"label,omitzero"`
	Project protocol.ID     `json:"project,omitzero"`
	Offset  int             `json:"offset,omitzero"`
}

func (s *server) listTasks(ctx context.Context, in listing) (string, error) {
	filter := protocol.TaskFilter{
		Paging: protocol.Paging{Limit: pageSize, Offset: in.Offset}, Include: protocol.IncludePagination,
		Status: in.Status, Ready: in.Ready, Search: in.Search, Label: in.Label, ProjectID: in.Project,
	}
	if in.Status == "" {
		filter.Completed = new(false)
	}
	list, err := protocol.TasksList.Call(ctx, s.Daemon, filter)
	if err != nil {
		return "", err
	}
	text := bulletList(list.Items, "No task matches.", s.taskLine)
	if list.HasMore {
		text += fmt.Sprintf("\n%d more remain; call again with offset %d.", list.Total-*list.NextOffset, *list.NextOffset)
	}
	return text, nil
}

func (s *server) getTask(ctx context.Context, in reading) (string, error) {
	fence, err := s.claims.fence(in.ref())
	if err != nil {
		return "", err
	}
	task, err := protocol.TasksGet.Call(ctx, s.Daemon, protocol.ByID{ID: fence.ID})
	if err != nil {
		return "", err
	}
	facts, err := protocol.ContextFacts.Call(ctx, s.Daemon, protocol.ByID{ID: task.ID})
	page, more := descriptionFrom(task.Description, in.Offset)
	task.Description = page
	return joined("\n", more, s.taskPage(task, facts)), err
}

type claiming struct {
	Task    protocol.ID `json:"task,omitzero" jsonschema:"number"`
	Labels  []string    `json:"labels,omitzero"`
	Project protocol.ID `json:"project,omitzero"`
	Wait    float64     `json:"wait,omitzero" jsonschema:"seconds to wait for one, at most 25"`
}

func (s *server) claimTask(ctx context.Context, in claiming) (string, error) {
	var claimed protocol.Claim
	var err error
	if ref := taskRef(in.Task); ref == "" {
		next := protocol.ClaimNext{Labels: in.Labels, ProjectID: in.Project, Wait: min(in.Wait, longestClaimWait)}
		claimed, err = protocol.TasksClaim.Call(ctx, s.Daemon, next)
	} else if held, ok := s.stillHeld(ctx, ref); ok {
		return s.brief(ctx, held), nil
	} else {
		claimed, err = protocol.TasksClaimByID.Call(ctx, s.Daemon, protocol.ClaimByID{ID: ref})
	}
	if err != nil {
		return "", err
	}
	task := claimed.Task
	if task == nil {
		return "No task is ready for you.", nil
	}
	held := claim{fence: task.Fence(), number: task.Number, untrusted: task.Untrusted(), kept: lease.Keep(s.life, s.Daemon, *task, s.Clock)}
	s.claims.add(held)
	return s.brief(ctx, held), nil
}

func (s *server) stillHeld(ctx context.Context, ref protocol.ID) (claim, bool) {
	known := s.claims.on(ref)
	if len(known) == 0 {
		return claim{}, false
	}
	status, err := protocol.LeasesAwait.Call(ctx, s.Daemon, protocol.AwaitLease{Fence: known[0].fence})
	return known[0], err == nil && status.Live
}

// brief cannot fail: the claim stands either way, and the model must learn of it.
func (s *server) brief(ctx context.Context, held claim) string {
	briefing, err := protocol.TasksBriefing.Call(ctx, s.Daemon, protocol.BriefingRequest{ID: held.fence.ID})
	if err != nil {
		briefing.Text = "Its briefing could not be read, so use get_task. " + explain(err)
	}
	return announce(held) + " Its lease is renewed for you.\n\n" + briefing.Text
}

type creation struct {
	protocol.TaskFields
	DelegateFrom protocol.ID `json:"delegate_from,omitzero" jsonschema:"a parent task; your lease on it ends, and it returns to you when its children are done"`
}

func (s *server) createTask(ctx context.Context, in creation) (string, error) {
	for i, required := range in.DependsOn {
		in.DependsOn[i] = taskRef(required)
	}
	if parent := taskRef(in.DelegateFrom); parent != "" {
		return s.delegate(ctx, parent, in.TaskFields)
	}
	under, err := s.creatingUnder(ctx)
	if err != nil {
		return "", err
	}
	task, err := protocol.TasksCreate.Call(ctx, s.Daemon, protocol.NewTask{TaskFields: in.TaskFields, Under: under})
	if err != nil {
		return "", err
	}
	return created(task), nil
}

// creatingUnder returns the claim that a new task is made under, if any.
func (s *server) creatingUnder(ctx context.Context) (*protocol.Fence, error) {
	under := s.claims.underlying()
	if under == nil {
		return nil, nil
	}
	return under, s.refuseLaundering(ctx, under.ID)
}

func created(task protocol.Task) string {
	return fmt.Sprintf("Created task %d.", task.Number) +
		when(task.Stage == protocol.StageDraft, " It is a draft until a person approves it, and you cannot change it. Do not wait for it.") +
		when(task.Untrusted(), " It is marked untrusted, because you have read text from outside.")
}

func (s *server) delegate(ctx context.Context, parent protocol.ID, fields protocol.TaskFields) (string, error) {
	child, err := s.endClaim(ctx, parent, func(fence protocol.Fence) (protocol.Task, error) {
		return protocol.TasksDelegate.Call(ctx, s.Daemon, protocol.Delegation{Fence: fence, TaskFields: fields})
	})
	return said(err, "Created task %d. You no longer hold its parent, which opens again for you when its children are done.", child.Number)
}

// endClaim makes a write that ends the lease on a task.
func (s *server) endClaim(ctx context.Context, ref protocol.ID, write func(protocol.Fence) (protocol.Task, error)) (protocol.Task, error) {
	fence, err := s.writingFence(ctx, ref)
	if err != nil {
		return protocol.Task{}, err
	}
	task, err := write(fence)
	if err != nil {
		return protocol.Task{}, err
	}
	s.claims.drop(fence.ID)
	return task, nil
}

type releasing struct {
	onTask
	Handoff string `json:"handoff" jsonschema:"for the next holder: what is done and what remains; at most 500 characters"`
	Failed  bool   `json:"failed,omitzero"`
}

func (s *server) releaseTask(ctx context.Context, in releasing) (string, error) {
	task, err := s.endClaim(ctx, in.ref(), func(fence protocol.Fence) (protocol.Task, error) {
		release := protocol.Release{Fence: fence, Handoff: in.Handoff}
		if in.Failed {
			release.State = protocol.Errored
		}
		return protocol.TasksRelease.Call(ctx, s.Daemon, release)
	})
	return said(err, "Released task %d.", task.Number)
}

type completing struct {
	onTask
	Evidence []struct {
		Kind    protocol.EvidenceKind `json:"kind"`
		Ref     string                `json:"ref" jsonschema:"a hash, number, URL or output"`
		Summary protocol.Text         `json:"summary,omitzero"`
	} `json:"evidence,omitzero" jsonschema:"at most 5"`
	Review bool `json:"review,omitzero" jsonschema:"ask a person to review it"`
}

func (s *server) completeTask(ctx context.Context, in completing) (string, error) {
	fence, err := s.writingFence(ctx, in.ref())
	if err != nil {
		return "", err
	}
	completion := protocol.Completion{Fence: fence, Review: in.Review, RequireHeard: true}
	for _, item := range in.Evidence {
		completion.Evidence = append(completion.Evidence, protocol.Evidence{Kind: item.Kind, Ref: item.Ref, Summary: item.Summary})
	}
	task, err := protocol.TasksComplete.Call(ctx, s.Daemon, completion)
	if protocol.CodeOf(err) == protocol.UnheardWords {
		s.hearing.listenTo(fence) // it may be held by no claim of this server's
	}
	if err != nil {
		return "", err
	}
	if task.Status == protocol.Claimed {
		return fmt.Sprintf("Task %d will be handed in when you stop. Commit what is left, say briefly what you did, and end your turn.", task.Number), nil
	}
	s.claims.drop(fence.ID)
	if task.Status == protocol.InReview {
		return fmt.Sprintf("Task %d is handed in for a person's review. You no longer hold it.", task.Number), nil
	}
	return fmt.Sprintf("Task %d is completed.", task.Number), nil
}
