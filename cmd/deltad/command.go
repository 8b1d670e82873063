package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"delta/protocol"
)

// section is a heading in the help.
type section string

const (
	daemonSection     section = "The daemon:"
	workSection       section = "Work:"
	agentSection      section = "Ways in for agents:"
	accessSection     section = "Who may call:"
	automationSection section = "Automation and notices:"
	dataSection       section = "Looking after the data:"
)

type registration struct {
	section section
	build   func(*app) *cobra.Command
}

var registrations []registration

// register adds top-level commands. Every builder runs on every start, a hook's included, so it does no work but build.
func register(under section, builders ...func(*app) *cobra.Command) {
	for _, build := range builders {
		registrations = append(registrations, registration{under, build})
	}
}

type extension struct {
	group string
	build func(*app) *cobra.Command
}

var extensions []extension

// extend adds subcommands to a top-level command of another file, such as "task".
func extend(group string, builders ...func(*app) *cobra.Command) {
	for _, build := range builders {
		extensions = append(extensions, extension{group, build})
	}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "deltad",
		Short: "Delta's daemon and command line",
		Long: `Delta lets a few people run many AI agents on real work and stay in charge of it.

Commands act as the agent that DELTA_KEY or DELTA_AGENT names. With neither, or for what
only a person may do, they ask for an operator's passphrase. DELTA_URL names a remote daemon.`,
		Version:       protocol.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.homeFlag, "home", "", "the daemon's `folder` (default: DELTA_HOME, or delta in the XDG data folder)")
	flags.BoolVar(&a.json, "json", false, "print JSON, for scripts")
	flags.StringVar(&a.operatorName, "operator", "", "act as the operator with this `name`, even if an agent's key is set")
	_ = root.MarkPersistentFlagDirname("home") // it was declared above
	for _, s := range []section{daemonSection, workSection, agentSection, accessSection, automationSection, dataSection} {
		root.AddGroup(&cobra.Group{ID: string(s), Title: string(s)})
	}
	byName := map[string]*cobra.Command{}
	for _, r := range registrations {
		cmd := r.build(a)
		cmd.GroupID, byName[cmd.Name()] = string(r.section), cmd
		root.AddCommand(cmd)
	}
	for _, e := range extensions {
		byName[e.group].AddCommand(e.build(a))
	}
	a.noteRunning(root)
	return root
}

// noteRunning tells a command's own errors from cobra's, which are all about usage.
func (a *app) noteRunning(cmd *cobra.Command) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			a.running = true
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		a.noteRunning(sub)
	}
}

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
		if most++; strings.Contains(name, "...") {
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
