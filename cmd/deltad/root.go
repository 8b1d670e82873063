package main

import (
	"github.com/spf13/cobra"

	"delta/protocol"
)

// section is a heading in the help, with its commands.
type section struct {
	title    string
	commands []*cobra.Command
}

// sections builds every command on every start, a hook's included, so a builder does no other work.
func (a *app) sections() []section {
	return []section{
		{"The daemon:", []*cobra.Command{serveCommand(a), startCommand(a), stopCommand(a), statusCommand(a), serviceCommand(a), versionCommand(a)}},
		{"Work:", []*cobra.Command{
			taskCommand(a), planCommand(a), decisionCommand(a), factCommand(a), memoryCommand(a), noteCommand(a), evidenceCommand(a), whyCommand(a), reservationCommand(a), projectCommand(a),
			inboxCommand(a), reportCommand(a), attentionCommand(a), statsCommand(a), costCommand(a), budgetCommand(a), eventsCommand(a), pauseCommand(a), resumeCommand(a),
		}},
		{"Ways in for agents:", []*cobra.Command{initCommand(a), runCommand(a), runnerCommand(a), landCommand(a), connectCommand(a), mcpCommand(a), hookCommand(a)}},
		{"Who may call:", []*cobra.Command{agentCommand(a), operatorCommand(a), refusalCommand(a)}},
		{"Automation and notices:", []*cobra.Command{ingressCommand(a), ruleCommand(a), recurrenceCommand(a), channelCommand(a), webhookCommand(a)}},
		{"Looking after the data:", []*cobra.Command{
			backupCommand(a), restoreCommand(a), salvageCommand(a), exportCommand(a), importCommand(a),
			verifyCommand(a), eraseCommand(a), doctorCommand(a),
		}},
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
	for _, s := range a.sections() {
		root.AddGroup(&cobra.Group{ID: s.title, Title: s.title})
		for _, cmd := range s.commands {
			cmd.GroupID = s.title
			root.AddCommand(cmd)
		}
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
