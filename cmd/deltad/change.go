package main

import (
	"context"
	"fmt"
	"strings"

	"delta/protocol"
	"delta/protocol/client"
)

// wholeChange is the entry of "evidence diff" for what a run changed.
func wholeChange(ctx context.Context, daemon protocol.Invoker, change protocol.Change) (evidenceDiff, error) {
	var patch strings.Builder
	if err := client.CopyChange(ctx, daemon, &patch, change, protocol.DiffPart, ""); err != nil {
		return evidenceDiff{}, err
	}
	return evidenceDiff{
		Evidence: protocol.Evidence{Kind: protocol.EvidenceCommit, Ref: change.Head, Summary: protocol.Text(change.Size())},
		Diff:     protocol.Diff{Patch: strings.ToValidUTF8(patch.String(), "\ufffd")},
		Change:   &change,
	}, nil
}

func printChange(change protocol.Change) {
	state := "handed in"
	if !change.HandedIn {
		state = "not handed in"
	}
	say("Run %d of task %d, %s: %s", change.Run, change.TaskNumber, state, change.Size())
	var landing string
	if change.Landing != nil {
		landing = change.Landing.Words()
	}
	printFields("Branch", change.Branch, "Base", change.Base, "Head", change.Head, "Check", change.Check.Words(),
		"Decides the check", change.TouchesChecks, "Merge", change.Forecast.Words(), "Landing", landing)
	if change.Check != nil && !change.Check.Passed {
		printBlock(change.Check.Log)
	}
	for _, commit := range change.Commits {
		say("  %.10s %s", commit.Hash, cell(commit.Subject))
	}
	for _, kept := range change.Kept {
		say("Also kept: %s", cell(kept))
	}
	if len(change.Ignored) > 0 {
		say("Ignored files, kept in the workspace: %s", cell(change.Ignored))
	}
	if len(change.Credentials) > 0 {
		say("Warning: the change holds what looks like a credential: %s.", cell(change.Credentials))
	}
	if change.TooLarge && change.DiffPieces == 0 {
		fmt.Printf("The change is larger than %d MiB, and stays on its branch. See it there with: git diff %s %s\n", protocol.MaxChangeBytes>>20, change.Base, change.Head)
	}
}
