package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"delta/protocol"
)

// command makes a command that takes the arguments that use names: "NAME" is required, "[NAME]" is optional, and
// "NAME..." may repeat.
func command(use, short string, run func(ctx context.Context, args []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: checkArguments,
		RunE: func(cmd *cobra.Command, args []string) error { return run(cmd.Context(), args) },
	}
}

func checkArguments(cmd *cobra.Command, args []string) error {
	var required []string
	most := 0
	for _, name := range strings.Fields(cmd.Use)[1:] {
		if name == "--" {
			continue
		}
		most++
		if strings.Contains(name, "...") {
			most += len(args)
		}
		if !strings.HasPrefix(name, "[") {
			required = append(required, strings.TrimSuffix(name, "..."))
		}
	}
	switch {
	case len(args) < len(required):
		return fmt.Errorf("%s is missing; the usage is: %s", required[len(args)], cmd.UseLine())
	case len(args) > most:
		return fmt.Errorf("%q is one argument too many, and a text with spaces needs quotes; the usage is: %s", args[most], cmd.UseLine())
	}
	return nil
}

// group makes a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return fmt.Errorf("%s has no command %q; did you mean %s?", cmd.CommandPath(), args[0], strings.Join(near, " or "))
			}
			return fmt.Errorf("%s has no command %q", cmd.CommandPath(), args[0])
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

// given returns a flag's value if the flag was on the command line, and else nil.
func given[T any](cmd *cobra.Command, flag string, value T) *T {
	if cmd.Flags().Changed(flag) {
		return &value
	}
	return nil
}

// edited is [given] for a field of a partial update.
func edited[T any](cmd *cobra.Command, flag string, value T) protocol.Opt[T] {
	if cmd.Flags().Changed(flag) {
		return protocol.Set(value)
	}
	return protocol.Opt[T]{}
}

// requireChange refuses an edit that was given no field to change.
func requireChange(cmd *cobra.Command) error {
	changes := false
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { changes = changes || flag.Changed && flag.Name != "generation" })
	if !changes {
		return usageError("there is nothing to change; \"%s --help\" lists the fields", cmd.CommandPath())
	}
	return nil
}

// optional is the argument at an index, or "".
func optional(args []string, index int) string {
	if index < len(args) {
		return args[index]
	}
	return ""
}

// choices completes a flag from a fixed list.
func choices[S ~string](cmd *cobra.Command, flag string, values ...S) {
	complete := cobra.FixedCompletions(convert[string](values), cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // fails only for a flag that was not declared
}

func convert[To, From ~string](values []From) (converted []To) {
	for _, value := range values {
		converted = append(converted, To(value))
	}
	return converted
}

func byID(ref string) protocol.ByID { return protocol.ByID{ID: protocol.ID(ref)} }
