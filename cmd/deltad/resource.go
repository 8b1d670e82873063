package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"delta/protocol"
)

// switchCommands makes "on" and "off" for a rule, an ingress source or a recurrence.
func switchCommands[In, Out any](a *app, noun, argument string, op protocol.Op[In, Out], edit func(protocol.ID, *bool) In) (commands []*cobra.Command) {
	for _, active := range []bool{true, false} {
		word := onOrOff(active)
		commands = append(commands, command(word+" "+argument, fmt.Sprintf("Switch the %s %s", noun, word), func(ctx context.Context, args []string) error {
			return call(ctx, a, op, edit(protocol.ID(args[0]), &active), says[Out]("The %s %s is %s.", noun, args[0], word))
		}))
	}
	return commands
}

func onOrOff(active bool) string {
	if active {
		return "on"
	}
	return "off"
}

// finder turns an argument into what the daemon takes as an id.
type finder = func(context.Context, string) (protocol.ID, error)

func asGiven(_ context.Context, ref string) (protocol.ID, error) { return protocol.ID(ref), nil }

func removeCommand(a *app, noun, argument, consequence string, op protocol.Op[protocol.ByID, protocol.OK], find finder) *cobra.Command {
	var confirm confirmer
	cmd := command("remove "+argument, fmt.Sprintf("Remove the %s; %s", noun, consequence), func(ctx context.Context, args []string) error {
		id, err := find(ctx, args[0])
		if err != nil {
			return err
		}
		if err := confirm(ctx, fmt.Sprintf("Remove the %s %s?", noun, args[0])); err != nil {
			return err
		}
		return call(ctx, a, op, protocol.ByID{ID: id}, says[protocol.OK]("Removed the %s %s.", noun, args[0]))
	})
	confirm = a.confirmation(cmd)
	return cmd
}

// parseEach reads the values of a flag that may repeat. An empty one stands for none.
func parseEach[T any](flag string, texts []string, parse func(string) (T, error)) (parsed []T, err error) {
	for _, text := range texts {
		if text == "" {
			continue
		}
		item, err := parse(text)
		if err != nil {
			return nil, usageError("--%s %q: %v", flag, text, err)
		}
		parsed = append(parsed, item)
	}
	return parsed, nil
}

// briefLength is as much of an id as the daemon needs.
const briefLength = 8

func brief(id protocol.ID) protocol.ID { return id[:min(len(id), briefLength)] }

func keeper(u protocol.Resource) string {
	if u.Protected {
		return u.CreatedBy.Name + "; only a person can change it"
	}
	return u.CreatedBy.Name
}
