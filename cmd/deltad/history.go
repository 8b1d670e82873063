package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"delta/daemon"
	"delta/protocol"
)

func verifyCommand(a *app) *cobra.Command {
	var in protocol.VerifyHistory
	var settings settingFlags
	var repair bool
	cmd := command("verify", "Check that nobody has changed the history, and that the counts are right", func(ctx context.Context, _ []string) error {
		result, err := a.verify(ctx, settings, in)
		if err != nil {
			return err
		}
		if repair && result.WrongCounts > 0 {
			repaired, err := a.recount(ctx, settings)
			if err != nil {
				return err
			}
			note("Counts that were corrected: %d.", repaired.Corrected)
			result.WrongCounts = 0
		}
		if err := output(a, result, printVerification); err != nil {
			return err
		}
		if !result.Intact || result.WrongCounts > 0 {
			return exitError{code: exitFailed}
		}
		return nil
	})
	cmd.Long = cmd.Short + `.

It reads the database itself, whether or not a daemon runs; with DELTA_URL it asks that daemon.
Keep the head that it prints somewhere else, and give it as --anchor next time: without one, a
history that was cut short or written all anew still passes.`
	settings = a.databaseFlag(cmd)
	cmd.Flags().StringVar(&in.Anchor, "anchor", "", "the `head` that an earlier check printed")
	cmd.Flags().BoolVar(&repair, "repair", false, "correct the counts that are wrong")
	return cmd
}

func (a *app) verify(ctx context.Context, settings settingFlags, in protocol.VerifyHistory) (protocol.Verification, error) {
	if isRemote() {
		return protocol.HistoryVerify.Call(ctx, a, in)
	}
	config, err := settings.load()
	if err != nil {
		return protocol.Verification{}, err
	}
	served, absent := daemon.Running(ctx, config.Home)
	switch {
	case absent != nil, len(settings.given()) > 0, served.Database == config.DatabaseName():
	case served.OnPostgres(): // the daemon was given it by a flag, and only it knows the password
		return protocol.HistoryVerify.Call(ctx, a, in)
	default:
		config.DB = served.Database
	}
	return daemon.Verify(ctx, config, in.Anchor)
}

func (a *app) recount(ctx context.Context, settings settingFlags) (protocol.Recounted, error) {
	config, err := settings.load()
	if err != nil {
		return protocol.Recounted{}, err
	}
	_, absent := daemon.Running(ctx, config.Home)
	if isRemote() || absent == nil && len(settings.given()) == 0 {
		return protocol.HistoryRecount.Call(ctx, a, protocol.None{})
	}
	return daemon.Recount(ctx, config)
}

func printVerification(v protocol.Verification) {
	if v.Intact {
		say("The history is intact.")
		printFields("Events", v.Events, "With erased text", unlessZero(v.Erased), "Head", v.Head)
	} else {
		say("The history is broken: %s.", v.Problem)
	}
	if v.WrongCounts > 0 {
		say("Counts that disagree with the tasks: %d. Correct them with: deltad verify --repair", v.WrongCounts)
	}
}

func eraseCommand(a *app) *cobra.Command {
	var file string
	var dryRun bool
	var confirm confirmer
	cmd := command("erase", "Replace a text that should never have been stored, wherever it is", func(ctx context.Context, _ []string) error {
		text, err := a.textToErase(ctx, file)
		if err != nil {
			return err
		}
		found, err := protocol.HistoryErase.Call(ctx, a, protocol.Erasure{Text: text, DryRun: true})
		if err != nil {
			return err
		}
		if dryRun {
			return output(a, found, printErased)
		}
		if err := confirm(ctx, fmt.Sprintf("Stored values that hold the text: %d. Erase it for good?", found.Total)); err != nil {
			return err
		}
		return call(ctx, a, protocol.HistoryErase, protocol.Erasure{Text: text}, func(erased protocol.Erased) {
			printErased(erased)
			note("Backups, exports and what agents have already read may still hold it. If it is a credential, revoke it.")
		})
	})
	cmd.Long = cmd.Short + ".\n\nThe text is asked for after the passphrase, so that it stays out of your shell's history.\n" +
		"Its letter case must match, and it becomes " + protocol.ErasedMark + "."
	confirm = a.confirmation(cmd)
	cmd.Flags().StringVar(&file, "file", "", "read the text, which may have several lines, from this `file`")
	cmd.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "only say where the text is")
	return cmd
}

func (a *app) textToErase(ctx context.Context, path string) (string, error) {
	if path == "" {
		text, err := a.askSecret(ctx, protocol.Operator, "The text to erase")
		return strings.TrimSpace(text), err
	}
	// A passphrase comes before a text on standard input.
	if _, err := a.client(ctx, protocol.Operator); err != nil {
		return "", err
	}
	text, err := a.readText(ctx, path, protocol.MaxBodyBytes)
	return strings.TrimSpace(text), err
}

func printErased(erased protocol.Erased) {
	if len(erased.Places) > 0 || len(erased.Left) == 0 {
		printTable(erased.Places, "The text is not stored.", "ROWS|PLACE", func(p protocol.ErasedPlace) []any { return []any{p.Rows, p.Place} })
	}
	for _, left := range erased.Left {
		say("It stays in %s (rows: %d), which Delta needs. Change or remove what has it, and erase it again.", left.Place, left.Rows)
	}
}
