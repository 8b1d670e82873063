package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"delta/daemon"
	"delta/daemon/peer"
	"delta/protocol"
)

func operatorCommand(a *app) *cobra.Command {
	cmd := group("operator", "Manage the people who are in charge",
		operatorSetup(a), operatorAdd(a), operatorList(a), operatorRemove(a), operatorPassphrase(a), operatorReset(a))
	cmd.Long = cmd.Short + ".\n\nWith no terminal, each passphrase is a line of standard input: first yours, then the new one."
	return cmd
}

func (a *app) createOperator(ctx context.Context, op protocol.Op[protocol.Credentials, protocol.Person], name, then string) error {
	passphrase, err := a.newPassphrase(ctx, "A passphrase for "+cell(name))
	if err != nil {
		return err
	}
	return call(ctx, a, op, protocol.Credentials{Name: name, Passphrase: passphrase},
		func(person protocol.Person) { say("%s is now an operator. %s", person.Name, then) })
}

func operatorSetup(a *app) *cobra.Command {
	return command("setup NAME", "Become the first operator", func(ctx context.Context, args []string) error {
		if err := peer.RefuseSelfUnderAgent(a.home()); err != nil {
			return err
		}
		state, err := protocol.SetupStatus.Call(ctx, a, protocol.None{})
		if err != nil {
			return err
		}
		if !state.Needed {
			return protocol.Conflict.Errorf("there is already an operator, who can add you with: deltad operator add NAME")
		}
		return a.createOperator(ctx, protocol.Setup, args[0], "Add an agent with: deltad agent add NAME")
	})
}

func operatorAdd(a *app) *cobra.Command {
	return command("add NAME", "Add another operator", func(ctx context.Context, args []string) error {
		if _, err := a.client(ctx, protocol.Operator); err != nil {
			return err
		}
		return a.createOperator(ctx, protocol.OperatorsCreate, args[0], "They sign in once with --operator NAME; the name is then remembered.")
	})
}

func operatorList(a *app) *cobra.Command {
	return command("list", "List operators", func(ctx context.Context, _ []string) error {
		return call(ctx, a, protocol.OperatorsList, protocol.None{}, func(people []protocol.Person) {
			printTable(people, "No operators.", "NAME|ADDED|SEEN", func(p protocol.Person) []any { return []any{p.Name, p.CreatedAt, p.LastSeenAt} })
		})
	})
}

func operatorRemove(a *app) *cobra.Command {
	var confirm confirmer
	cmd := command("remove NAME", "Remove another operator, and end their sessions", func(ctx context.Context, args []string) error {
		if err := confirm(ctx, fmt.Sprintf("Remove the operator %s?", args[0])); err != nil {
			return err
		}
		return call(ctx, a, protocol.OperatorsDelete, byID(args[0]), says[protocol.OK]("Removed %s.", args[0]))
	})
	confirm = a.confirmation(cmd)
	return cmd
}

func operatorPassphrase(a *app) *cobra.Command {
	return command("passphrase", "Change your passphrase, and end your other sessions", func(ctx context.Context, _ []string) (err error) {
		var change protocol.PassphraseChange
		change.Old, err = a.signIn(ctx)
		if err != nil {
			return err
		}
		change.New, err = a.newPassphrase(ctx, "The new passphrase")
		if err != nil {
			return err
		}
		return call(ctx, a, protocol.OperatorsPassphrase, change, says[protocol.OK]("Changed your passphrase."))
	})
}

func operatorReset(a *app) *cobra.Command {
	var settings settingFlags
	cmd := command("reset NAME", "Replace a lost passphrase, with the daemon stopped; the history shows it", func(ctx context.Context, args []string) error {
		if err := peer.RefuseSelfUnderAgent(a.home()); err != nil {
			return err
		}
		config, err := settings.load()
		if err != nil {
			return err
		}
		ask := func() (string, error) { return a.newPassphrase(ctx, "A new passphrase for "+cell(args[0])) }
		if err := daemon.ResetPassphrase(ctx, config, args[0], ask); err != nil {
			return err
		}
		return output(a, protocol.Done, says[protocol.OK]("Reset the passphrase of %s. Start the daemon again with: deltad start", args[0]))
	})
	settings = a.databaseFlag(cmd)
	return cmd
}
