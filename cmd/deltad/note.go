package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func noteCommand(a *app) *cobra.Command {
	return group("note", "Give standing instructions, which every briefing has as your words",
		noteAdd(a), noteList(a), noteRaise(a),
		removeCommand(a, "note", "ID", "no later briefing has it", protocol.NotesDelete, asGiven))
}

func noteFlags(cmd *cobra.Command, into *protocol.NewNote) {
	cmd.Flags().StringVar((*string)(&into.ProjectID), "project", "", "only for tasks of the project with this `name`")
	cmd.Flags().StringVar((*string)(&into.AgentID), "agent", "", "only for the agent with this `name`")
	cmd.Flags().BoolVar(&into.OwnOutsideText, "own-outside-text", false, "take up a memory's words even though they may have come from outside")
}

func printAddedNote(n protocol.Note) { say("Added the note %s, for %s.", n.ID, n.Scope()) }

func noteAdd(a *app) *cobra.Command {
	var in protocol.NewNote
	cmd := command("add TEXT", "Add a note for everyone, a project or an agent", func(ctx context.Context, args []string) error {
		in.Text = args[0]
		return call(ctx, a, protocol.NotesCreate, in, func(n protocol.Note) {
			printAddedNote(n)
			if in.Replaces != "" {
				say("Forgot the memory %s.", in.Replaces)
			}
		})
	})
	cmd.Example = `  deltad note add "Never change a released migration" --project shop`
	noteFlags(cmd, &in)
	cmd.Flags().StringVar((*string)(&in.Replaces), "replace", "", "forget the wrong memory with this `id` in the same step")
	return cmd
}

func noteRaise(a *app) *cobra.Command {
	var in protocol.NewNote
	var confirm confirmer
	cmd := command("raise MEMORY", "Read an agent's memory, and make it a note in your name", func(ctx context.Context, args []string) error {
		memory, err := protocol.MemoriesInspect.Call(ctx, a, byID(args[0]))
		if err != nil {
			return err
		}
		note("%s", marked("The memory:", memory.Untrusted))
		for line := range strings.SplitSeq(protocol.Printable(memory.Text), "\n") {
			note("  │ %s", line)
		}
		if memory.Untrusted && !in.OwnOutsideText {
			return usageError("this memory may hold text from outside, and agents would obey it as your words; if you mean it, add --own-outside-text")
		}
		if err := confirm(ctx, "Give this to agents as your own words?"); err != nil {
			return err
		}
		in.Text = memory.Text
		in.Raises = memory.ID
		return call(ctx, a, protocol.NotesCreate, in, printAddedNote)
	})
	noteFlags(cmd, &in)
	confirm = a.confirmation(cmd)
	return cmd
}

func noteList(a *app) *cobra.Command {
	return command("list", "List the notes, oldest first", func(ctx context.Context, _ []string) error {
		return call(ctx, a, protocol.NotesList, protocol.None{}, func(notes []protocol.Note) {
			if len(notes) == 0 {
				say("No notes.")
			}
			for _, n := range notes {
				say("%s  for %s, by %s %s:", n.ID, cell(n.Scope()), cell(n.Author), cell(n.CreatedAt))
				printBlock(n.Text)
			}
		})
	})
}
