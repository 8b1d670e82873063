package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func evidenceCommand(a *app) *cobra.Command {
	return group("evidence", "Review the evidence for finished work, and say where it is looked up",
		command("show TASK", "List a task's evidence, and what the checks found", func(ctx context.Context, args []string) error {
			task, err := protocol.TasksGet.Call(ctx, a, byID(args[0]))
			if err != nil {
				return err
			}
			return output(a, []protocol.Evidence(task.Evidence), printCheckedEvidence)
		}),
		command("diff TASK", "Show the whole change of a task's run, or else its commits and pull requests", a.evidenceDiffs),
		command("check TASK", "Check a task's evidence again", func(ctx context.Context, args []string) error {
			return call(ctx, a, protocol.EvidenceCheck, byID(args[0]), func(task protocol.Task) {
				say("Checking. See the result with: deltad evidence show %d", task.Number)
			})
		}),
		command("settings", "Show where evidence is looked up", func(ctx context.Context, _ []string) error {
			return call(ctx, a, protocol.EvidenceGetSettings, protocol.None{}, printEvidenceSettings)
		}),
		evidenceRepoCommand(a),
		evidenceHostsCommand(a),
	)
}

func printCheckedEvidence(items []protocol.Evidence) {
	if len(items) == 0 {
		note("No evidence.")
	}
	for _, item := range items {
		say("%s %s", item.Kind, cell(item.Ref))
		if item.Summary != "" {
			printBlock(item.Summary)
		}
		if item.Reason == "" {
			say("  %s", item.Check)
		} else {
			say("  %s: %s", item.Check, item.Reason)
		}
	}
}

type evidenceDiff struct {
	protocol.Evidence
	protocol.Diff
	Problem string           `json:"problem,omitzero"`
	Change  *protocol.Change `json:"change,omitzero"` // if a run stored one
}

func (a *app) evidenceDiffs(ctx context.Context, args []string) error {
	operator, err := a.client(ctx, protocol.EvidenceDiff.Role)
	if err != nil {
		return err
	}
	task, err := protocol.TasksGet.Call(ctx, operator, byID(args[0]))
	if err != nil {
		return err
	}
	var diffs []evidenceDiff
	change, err := protocol.ChangesGet.Call(ctx, operator, protocol.ChangeQuery{ID: task.ID})
	if err != nil && protocol.CodeOf(err) != protocol.NotFound {
		return err
	}
	// The change of an earlier run says nothing of a hand-in that was made in another way.
	if err == nil && (change.HandedIn || task.CompletedAt == 0) {
		whole, err := wholeChange(ctx, operator, change)
		if err != nil {
			return err
		}
		diffs = append(diffs, whole)
	}
	for i, item := range task.Evidence {
		if !item.Kind.HasDiff() || change.HandedIn && item.Ref == change.Head {
			continue
		}
		diff, err := protocol.EvidenceDiff.Call(ctx, operator, protocol.DiffQuery{ID: task.ID, Index: i})
		shown := evidenceDiff{Evidence: item, Diff: diff}
		if protocol.CodeOf(err) == protocol.NotFound {
			shown.Problem = err.Error()
		} else if err != nil {
			return err
		}
		diffs = append(diffs, shown)
	}
	return output(a, diffs, printEvidenceDiffs)
}

func printEvidenceDiffs(diffs []evidenceDiff) {
	if len(diffs) == 0 {
		note("No commit or pull request is among the evidence.")
	}
	for _, diff := range diffs {
		if diff.Change != nil {
			printChange(*diff.Change)
		} else {
			printCheckedEvidence([]protocol.Evidence{diff.Evidence})
		}
		printBlock(protocol.PrintableCode(diff.Patch))
		if diff.Problem != "" {
			say("  %s", diff.Problem)
		} else if diff.Truncated {
			say("  The diff is cut at %d KiB.", protocol.MaxDiffBytes>>10)
		}
	}
}

func evidenceRepoCommand(a *app) *cobra.Command {
	var project, path, github string
	var remotes []string
	var remove bool
	var cmd *cobra.Command
	cmd = command("repo", "Set the repository of a project, or of the tasks that have none", func(ctx context.Context, _ []string) error {
		if path != "" {
			var err error
			path, err = filepath.Abs(path)
			if err != nil {
				return err
			}
		}
		in := protocol.Repository{ProjectID: protocol.ID(project), Path: path, GitHub: github}
		if !remove {
			old, err := a.repositoryOf(ctx, in)
			if err != nil {
				return err
			}
			in.Path = edited(cmd, "path", path).Or(old.Path)
			in.GitHub = edited(cmd, "github", github).Or(old.GitHub)
		}
		if remotes != nil {
			in.Remotes = slices.DeleteFunc(remotes, func(remote string) bool { return remote == "" })
		}
		return call(ctx, a, protocol.EvidenceSetRepository, in, printEvidenceSettings)
	})
	flags := cmd.Flags()
	flags.StringVar(&project, "project", "", "the project's `name` (default: the tasks that have no project)")
	flags.StringVar(&path, "path", "", "a git repository's `folder` on the daemon's machine")
	flags.StringVar(&github, "github", "", "the repository on GitHub, as `owner/name`")
	flags.StringArrayVar(&remotes, "remote", nil, "an `address` to fetch from, or '' for none; may repeat (default: the remotes that a new --path has now)")
	flags.BoolVar(&remove, "remove", false, "forget the repository")
	cmd.MarkFlagsOneRequired("path", "github", "remote", "remove")
	cmd.MarkFlagsMutuallyExclusive("remove", "remote")
	cmd.MarkFlagsMutuallyExclusive("remove", "path")
	cmd.MarkFlagsMutuallyExclusive("remove", "github")
	return cmd
}

// repositoryOf returns the setting that the wanted one would replace.
func (a *app) repositoryOf(ctx context.Context, wanted protocol.Repository) (protocol.Repository, error) {
	if err := wanted.Validate(); err != nil {
		return protocol.Repository{}, err
	}
	settings, err := protocol.EvidenceGetSettings.Call(ctx, a, protocol.None{})
	if err != nil {
		return protocol.Repository{}, err
	}
	var project protocol.Project
	if wanted.ProjectID != "" {
		project, err = protocol.ProjectsGet.Call(ctx, a, protocol.ByID{ID: wanted.ProjectID})
		if err != nil {
			return protocol.Repository{}, err
		}
	}
	for _, repository := range settings.Repositories {
		if repository.ProjectID == project.ID {
			return repository, nil
		}
	}
	return protocol.Repository{}, nil
}

func evidenceHostsCommand(a *app) *cobra.Command {
	var none bool
	cmd := command("hosts [HOST...]", "Replace the list of hosts whose URLs may be fetched", func(ctx context.Context, hosts []string) error {
		if none == (len(hosts) > 0) {
			return usageError("name every host that may be fetched, or give --none; deltad evidence settings shows the list")
		}
		return call(ctx, a, protocol.EvidenceSetHosts, protocol.EvidenceHosts{Hosts: hosts}, printEvidenceSettings)
	})
	cmd.Flags().BoolVar(&none, "none", false, "fetch no URL at all")
	return cmd
}

func printEvidenceSettings(settings protocol.EvidenceSettings) {
	printTable(settings.Repositories, "No repository is set.", "PROJECT|GITHUB|PATH|FETCHES FROM", func(r protocol.Repository) []any {
		return []any{cmp.Or(r.ProjectName, "(no project)"), r.GitHub, r.Path, r.Remotes}
	})
	fmt.Println("Hosts:", cmp.Or(cell(settings.Hosts), "none"))
}
