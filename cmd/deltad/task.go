package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"delta/protocol"
	"delta/protocol/client"
)

func taskCommand(a *app) *cobra.Command {
	cmd := group("task", "Add, find, claim, finish and review tasks",
		taskAdd(a), taskList(a), taskShow(a), taskEdit(a), taskDelete(a), taskDedup(a),
		taskClaim(a), taskHeartbeat(a), taskState(a), taskRelease(a), taskComplete(a),
		taskDelegate(a), taskChain(a), taskOrigin(a), taskComment(a), taskLink(a), taskUnlink(a),
		taskReview(a), taskReopen(a), taskReassign(a), taskHold(a), taskUnpark(a), taskInterrupt(a), taskRestart(a),
		taskRevert(a), taskRuns(a), taskLog(a), taskShell(a))
	cmd.Long = cmd.Short + `.

TASK is a number or an id. Where it is optional, it defaults to DELTA_TASK_ID.
To act on a claim, give the --generation that "task claim" printed.`
	for _, sub := range cmd.Commands() {
		if strings.Contains(sub.Use, "TASK") {
			sub.ValidArgsFunction = a.completeTask
		}
	}
	return cmd
}

// taskFlags are the fields of a task that add, delegate and edit share.
type taskFlags struct {
	description, due, project, assignee string
	labels, dependsOn                   []string
	priority                            int
	review, needsEvidence               bool
}

func (f *taskFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.description, "description", "d", "", "what to do, at length")
	flags.IntVarP(&f.priority, "priority", "p", 0, "from 1, the most urgent, to 4 (a new task has 3)")
	flags.StringSliceVarP(&f.labels, "label", "l", nil, "a `label`; repeat it, or separate with commas")
	flags.StringVar(&f.due, "due", "", "the `date` it is due, as YYYY-MM-DD")
	flags.StringVar(&f.project, "project", "", "the project's `name`")
	flags.StringVar(&f.assignee, "assign", "", "the only `agent` that may claim it")
	flags.StringSliceVar(&f.dependsOn, "depends-on", nil, "a `task` that must be done first; repeat it, or separate with commas")
	flags.BoolVar(&f.review, "review", false, "a person must accept the result")
	flags.BoolVar(&f.needsEvidence, "require-evidence", false, "completing it needs evidence")
}

func (f *taskFlags) evidencePolicy() string {
	if f.needsEvidence {
		return protocol.EvidenceRequired
	}
	return ""
}

func (f *taskFlags) fields(cmd *cobra.Command, content string) protocol.TaskFields {
	return protocol.TaskFields{
		Content: content, Description: f.description, Priority: given(cmd, "priority", f.priority), Labels: f.labels,
		DueDate: f.due, ProjectID: protocol.ID(f.project), AssignedTo: protocol.ID(f.assignee),
		EvidencePolicy: f.evidencePolicy(), DependsOn: convert[protocol.ID](f.dependsOn), Review: f.review,
	}
}

// did is a show function that says what became of a task.
func did(verb string) func(protocol.Task) {
	return func(t protocol.Task) { say("%s task %d: %s", verb, t.Number, title(t)) }
}

func taskAdd(a *app) (cmd *cobra.Command) {
	var flags taskFlags
	cmd = command("add TEXT", "Add a task to the queue", func(ctx context.Context, args []string) error {
		under, err := inheritedClaim()
		if err != nil {
			return err
		}
		task := protocol.NewTask{TaskFields: flags.fields(cmd, args[0]), Under: under}
		if err := task.Validate(); err != nil {
			return err
		}
		if !cmd.Flags().Changed("project") {
			task.ProjectID, err = a.projectHere(ctx)
			if err != nil {
				return err
			}
		}
		err = call(ctx, a, protocol.TasksCreate, task, did("Added"))
		if protocol.CodeOf(err) == protocol.LeaseLost {
			return fmt.Errorf("the claim in %s has ended, so no task can be added under it: %w", client.EnvGeneration, err)
		}
		return err
	})
	cmd.Example = `  deltad task add "Migrate the users table" -p 2 --label db --depends-on 40 --review`
	flags.declare(cmd)
	return cmd
}

func taskDelegate(a *app) (cmd *cobra.Command) {
	var flags taskFlags
	cmd = a.fencedCommand("delegate [TASK] TEXT", "Make a child task; the parent waits for it, and its lease ends", 1,
		func(ctx context.Context, fence protocol.Fence, args []string) error {
			return call(ctx, a, protocol.TasksDelegate, protocol.Delegation{Fence: fence, TaskFields: flags.fields(cmd, args[0])}, did("Delegated"))
		})
	flags.declare(cmd)
	return cmd
}

func taskEdit(a *app) (cmd *cobra.Command) {
	var f taskFlags
	var content string
	cmd = a.fencedCommand("edit [TASK]", "Change a task; an empty value clears a field", 0, func(ctx context.Context, fence protocol.Fence, _ []string) error {
		if err := requireChange(cmd); err != nil {
			return err
		}
		return call(ctx, a, protocol.TasksUpdate, protocol.TaskEdit{
			Fence:          fence,
			Content:        edited(cmd, "text", content),
			Description:    edited(cmd, "description", f.description),
			Priority:       edited(cmd, "priority", &f.priority),
			Labels:         edited(cmd, "label", f.labels),
			DueDate:        edited(cmd, "due", f.due),
			ProjectID:      edited(cmd, "project", protocol.ID(f.project)),
			AssignedTo:     edited(cmd, "assign", protocol.ID(f.assignee)),
			EvidencePolicy: edited(cmd, "require-evidence", f.evidencePolicy()),
			DependsOn:      edited(cmd, "depends-on", convert[protocol.ID](f.dependsOn)),
			Review:         edited(cmd, "review", f.review),
		}, did("Changed"))
	})
	cmd.Flags().StringVar(&content, "text", "", "what to do, in short")
	f.declare(cmd)
	return cmd
}

func taskReassign(a *app) *cobra.Command {
	return a.fencedCommand("reassign [TASK] AGENT", "Give a task to an agent, or to "+protocol.Nobody, 1,
		func(ctx context.Context, fence protocol.Fence, args []string) error {
			assignee, verb := protocol.ID(args[0]), "Reassigned"
			if assignee == protocol.Nobody {
				assignee, verb = "", "Unassigned"
			}
			return call(ctx, a, protocol.TasksUpdate, protocol.TaskEdit{Fence: fence, AssignedTo: protocol.Set(assignee)}, did(verb))
		})
}

func taskDelete(a *app) *cobra.Command {
	var confirm confirmer
	cmd := a.fencedCommand("delete TASK", "Delete a task; its history stays", 0, func(ctx context.Context, fence protocol.Fence, _ []string) error {
		t, err := protocol.TasksGet.Call(ctx, a, protocol.ByID{ID: fence.ID})
		if err != nil {
			return err
		}
		if err := confirm(ctx, fmt.Sprintf("Delete task %d, %q?", t.Number, protocol.Shorten(t.Content, 60))); err != nil {
			return err
		}
		return call(ctx, a, protocol.TasksDelete, fence, says[protocol.OK]("Deleted task %d.", t.Number))
	})
	confirm = a.confirmation(cmd)
	return cmd
}

func taskComment(a *app) *cobra.Command {
	return a.fencedCommand("comment [TASK] TEXT", "Comment on a task", 1, func(ctx context.Context, fence protocol.Fence, args []string) error {
		return call(ctx, a, protocol.CommentsCreate, protocol.NewComment{Fence: fence, Content: args[0]}, says[protocol.Comment]("Commented."))
	})
}

func taskLink(a *app) *cobra.Command {
	var link protocol.NewLink
	cmd := a.fencedCommand("link [TASK] branch|commit|pr|url REF", "Link a task to something outside Delta", 2,
		func(ctx context.Context, fence protocol.Fence, args []string) error {
			link.Fence = fence
			link.Kind = args[0]
			link.Ref = args[1]
			return call(ctx, a, protocol.LinksCreate, link, func(l protocol.Link) { say("Linked %s %s, as %s.", l.Kind, l.Ref, l.ID) })
		})
	cmd.Flags().StringVar(&link.Repo, "repo", "", "the repository, as `owner/name`")
	cmd.Flags().StringVar(&link.URL, "url", "", "where it can be seen")
	return cmd
}

func taskUnlink(a *app) *cobra.Command {
	return a.fencedCommand("unlink [TASK] LINK", `Remove a link, by the id that "task show" prints`, 1,
		func(ctx context.Context, fence protocol.Fence, args []string) error {
			return call(ctx, a, protocol.LinksDelete, protocol.Unlink{Fence: fence, LinkID: protocol.ID(args[0])}, says[protocol.OK]("Unlinked."))
		})
}

func taskReopen(a *app) *cobra.Command {
	return command("reopen TASK", "Open a completed task again", func(ctx context.Context, args []string) error {
		return call(ctx, a, protocol.TasksUncomplete, noClaim(protocol.ID(args[0])), did("Reopened"))
	})
}

func taskUnpark(a *app) *cobra.Command {
	return command("unpark TASK", "Let a parked task be claimed again", func(ctx context.Context, args []string) error {
		return call(ctx, a, protocol.TasksUnpark, byID(args[0]), did("Unparked"))
	})
}
