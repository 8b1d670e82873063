package main

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"delta/protocol"
	"delta/protocol/client"
)

// leaseFlag adds --lease, and returns a function that gives its seconds, or nil.
func leaseFlag(cmd *cobra.Command) func() *int {
	length := cmd.Flags().Duration("lease", 0, "how long the lease lasts, from 30s to 1h (default 5m)")
	return func() *int { return given(cmd, "lease", int(math.Ceil(length.Seconds()))) }
}

// waitFor repeats a call that waits, as the daemon cuts each wait short, until it is done or the time is up.
func waitFor(patience time.Duration, try func(seconds float64) (done bool, err error)) error {
	if patience < 0 {
		return usageError("--wait must not be negative")
	}
	for giveUp := time.Now().Add(patience); ; {
		done, err := try(min(max(time.Until(giveUp).Round(time.Millisecond).Seconds(), 0), protocol.MaxWaitSeconds))
		if done || err != nil || time.Until(giveUp) < time.Millisecond {
			return err
		}
	}
}

func taskClaim(a *app) *cobra.Command {
	var next protocol.ClaimNext
	var patience time.Duration
	var export bool
	var lease func() *int
	cmd := command("claim [TASK]", "Lease a task, or the most urgent one, and print the claim's generation", func(ctx context.Context, args []string) (err error) {
		if _, err := a.agentOptions(); err != nil {
			return err
		}
		var claim protocol.Claim
		if len(args) > 0 {
			claim, err = protocol.TasksClaimByID.Call(ctx, a, protocol.ClaimByID{ID: protocol.ID(args[0]), LeaseSeconds: lease()})
		} else {
			err = waitFor(patience, func(seconds float64) (bool, error) {
				next.LeaseSeconds = lease()
				next.Wait = seconds
				claim, err = protocol.TasksClaim.Call(ctx, a, next)
				return claim.Task != nil, err
			})
		}
		switch {
		case err != nil:
			return err
		case claim.Task == nil:
			return exitError{exitNotYet, output(a, claim, func(protocol.Claim) { a.noteNothingToClaim(ctx) })}
		case export:
			say("export %s=%d %s=%d", client.EnvTaskID, claim.Task.Number, client.EnvGeneration, claim.Task.ClaimGeneration)
			return nil
		}
		return output(a, claim, printClaim)
	})
	cmd.Example = `  eval "$(deltad task claim --wait 10m --export)"   # later commands act on this claim`
	lease = leaseFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar((*string)(&next.ProjectID), "project", "", "only from the project with this `name`")
	flags.StringSliceVarP(&next.Labels, "label", "l", nil, "only with this `label`; repeat it, or separate with commas")
	flags.BoolVar(&next.TrustedOnly, "trusted-only", false, "pass over ingress work that is not assigned to you")
	flags.DurationVar(&patience, "wait", 0, "wait this long for a task, such as 10m")
	flags.BoolVar(&export, "export", false, "print the claim as a shell command that sets the environment")
	return cmd
}

func (a *app) noteNothingToClaim(ctx context.Context) {
	if claims, err := protocol.ClaimsStatus.Call(ctx, a, protocol.None{}); err == nil && claims.Paused {
		note("Claims are paused.")
	} else {
		note("No task is ready.")
	}
}

func printClaim(claim protocol.Claim) {
	t := *claim.Task
	did("Claimed")(t)
	printBlock(t.Description)
	printFields("Generation", t.ClaimGeneration, "Lease ends", leaseEnd(t), "Handoff", handoff(t))
	printDecisions(t.Decisions)
	say("\nName this claim in each command on it, as in: deltad task complete %d --generation %d", t.Number, t.ClaimGeneration)
}

func taskHeartbeat(a *app) *cobra.Command {
	var lease func() *int
	cmd := a.fencedCommand("heartbeat [TASK]", "Extend your lease", 0, func(ctx context.Context, fence protocol.Fence, _ []string) error {
		beat := protocol.Heartbeat{StateReport: protocol.StateReport{Fence: fence}, LeaseSeconds: lease()}
		return call(ctx, a, protocol.TasksHeartbeat, beat, func(t protocol.Task) { say("The lease on task %d now ends %s.", t.Number, leaseEnd(t)) })
	})
	lease = leaseFlag(cmd)
	return cmd
}

func taskState(a *app) *cobra.Command {
	var detail string
	cmd := a.fencedCommand("state [TASK] working|waiting_input|errored", "Report what you are doing", 1,
		func(ctx context.Context, fence protocol.Fence, args []string) error {
			report := protocol.StateReport{Fence: fence, State: protocol.State(args[0]), Detail: detail}
			return call(ctx, a, protocol.TasksState, report, func(t protocol.Task) { say("Task %d is %s.", t.Number, t.SessionState) })
		})
	cmd.Flags().StringVar(&detail, "detail", "", "more about it, in a sentence")
	return cmd
}

func taskRelease(a *app) *cobra.Command {
	var release protocol.Release
	var failed bool
	cmd := a.fencedCommand("release [TASK]", "Give a task back to the queue; an operator can force this", 0,
		func(ctx context.Context, fence protocol.Fence, _ []string) error {
			release.Fence = fence
			if failed {
				release.State = protocol.Errored
			}
			return call(ctx, a, protocol.TasksRelease, release, func(t protocol.Task) {
				if t.Parked {
					did("Released and parked")(t)
				} else {
					did("Released")(t)
				}
			})
		})
	cmd.Flags().StringVarP(&release.Handoff, "note", "n", "", "what the next holder should know")
	cmd.Flags().BoolVar(&failed, "failed", false, "count this as a failure; the fifth parks the task")
	cmd.Flags().BoolVar(&release.Park, "park", false, "hold the task until a person lets it go on")
	return cmd
}

func taskComplete(a *app) *cobra.Command {
	var completion protocol.Completion
	var summary string
	cmd := a.fencedCommand("complete [TASK]", "Finish a task, with evidence", 0, func(ctx context.Context, fence protocol.Fence, _ []string) error {
		completion.Fence = fence
		if len(completion.Evidence) > 0 {
			completion.Evidence[0].Summary = protocol.Text(summary)
		} else if summary != "" {
			return usageError("--summary describes evidence, so give some, such as --commit or --output")
		}
		return call(ctx, a, protocol.TasksComplete, completion, func(t protocol.Task) {
			switch t.Status {
			case protocol.Claimed:
				say("Task %d will be handed in, with all that you changed, when this command exits.", t.Number)
			case protocol.InReview:
				say("Handed in task %d for review: %s", t.Number, title(t))
			default:
				did("Completed")(t)
			}
		})
	})
	cmd.Example = `  deltad task complete 41 -g 3 --commit 9fceb02 --output "ok  store 1.2s"`
	for _, evidence := range []struct {
		kind protocol.EvidenceKind
		help string
	}{
		{protocol.EvidenceCommit, "a commit's `hash`"},
		{protocol.EvidencePR, "a pull request's `URL` or number"},
		{protocol.EvidenceCICheck, "a CI run's `URL`"},
		{protocol.EvidenceDeploy, "the `hash` that was deployed"},
		{protocol.EvidenceArtifact, "an artifact's `URL`"},
		{protocol.EvidenceOutput, "`text` that a command printed"},
	} {
		name := strings.ReplaceAll(strings.TrimPrefix(string(evidence.kind), "command_"), "_", "-")
		cmd.Flags().Func(name, "evidence: "+evidence.help, func(ref string) error {
			completion.Evidence = append(completion.Evidence, protocol.Evidence{Kind: evidence.kind, Ref: ref})
			return nil
		})
	}
	cmd.Flags().StringVar(&summary, "summary", "", "what the first piece of evidence shows")
	cmd.Flags().BoolVar(&completion.Review, "review", false, "hand it in for review, even if none was asked for")
	return cmd
}
