package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"delta/agent/connect"
	"delta/agent/hook"
	"delta/protocol"
	"delta/protocol/client"
)

type connectFlags struct {
	agent                   protocol.NewAgent
	project, dryRun, remove bool
}

type connectResult struct {
	Agent      string   `json:"agent,omitzero"`
	AddedAgent bool     `json:"added_agent"`
	Changed    []string `json:"changed"`
	DryRun     bool     `json:"dry_run"`
}

func connectCommand(a *app) *cobra.Command {
	var f connectFlags
	cmd := command("connect HARNESS", "Set up claude, codex, gemini, cursor, copilot or opencode to use Delta", func(ctx context.Context, args []string) error {
		harness, err := hook.Named(args[0])
		if err != nil {
			return err
		}
		place, err := connect.SettingsPlace(harness, f.project)
		if err != nil {
			return err
		}
		return a.connect(ctx, place, f)
	})
	for _, harness := range hook.Harnesses {
		cmd.ValidArgs = append(cmd.ValidArgs, harness.Name)
	}
	flags := cmd.Flags()
	flags.StringVar(&f.agent.Name, "name", "", "the agent's `name` (default: the one already connected, or the harness's)")
	flags.StringVar((*string)(&f.agent.Role), "role", "", "the role of an agent that is added: worker (default), coordinator or admin")
	flags.BoolVar(&f.project, "project", false, "use the settings of the project in this folder, not those for all projects")
	flags.BoolVar(&f.dryRun, "dry-run", false, "say what would change, and change nothing")
	flags.BoolVar(&f.remove, "remove", false, "take Delta out of the settings; the agent and its memories stay")
	choices(cmd, "role", protocol.Worker, protocol.Coordinator, protocol.Admin)
	return cmd
}

func (a *app) connect(ctx context.Context, place connect.Place, f connectFlags) (err error) {
	var wanted *connect.Connection
	if !f.remove {
		wanted, err = a.connection(place, f.agent.Name)
		if err != nil {
			return err
		}
	}
	places, err := place.WithWorktrees()
	if err != nil {
		return err
	}
	files, err := connect.Plan(places, wanted)
	if err != nil {
		return err
	}
	result := connectResult{DryRun: f.dryRun}
	if wanted != nil {
		result.Agent = wanted.Agent
		f.agent.Name = wanted.Agent
		result.AddedAgent, err = a.ensureAgent(ctx, f.agent, f.dryRun)
		if err != nil {
			return err
		}
		wanted.Trusted = a.roleOf(ctx, f.agent) == protocol.Worker
		// The harness may have written to its settings while the passphrase was typed.
		files, err = connect.Plan(places, wanted)
		if err != nil {
			return err
		}
	}
	for _, file := range files {
		result.Changed = append(result.Changed, file.Path)
		if f.dryRun {
			continue
		}
		if err := file.Write(); err != nil {
			return err
		}
	}
	return output(a, result, func(connectResult) { printConnected(place, wanted, result) })
}

func (a *app) connection(place connect.Place, agent string) (*connect.Connection, error) {
	current, err := place.Current()
	if err != nil {
		return nil, err
	}
	if current != nil {
		agent = cmp.Or(agent, current.Agent)
	}
	c := &connect.Connection{Agent: cmp.Or(agent, place.Harness.Name), URL: os.Getenv(client.EnvURL)}
	var homeErr error
	c.Home, homeErr = filepath.Abs(string(a.home()))
	c.Program, err = os.Executable()
	return c, cmp.Or(protocol.CheckName(c.Agent), homeErr, err)
}

// roleOf is the agent's role, or the one that it would be added with.
func (a *app) roleOf(ctx context.Context, agent protocol.NewAgent) protocol.Role {
	key, err := a.home().Key(agent.Name)
	if err != nil {
		return cmp.Or(agent.Role, protocol.Worker)
	}
	me, _ := protocol.AgentsMe.Call(ctx, a.newClient(key), protocol.None{}) // an unknown role is not trusted
	return me.Agent.Role
}

// ensureAgent adds the agent unless its key file works, so that connecting again needs no passphrase.
func (a *app) ensureAgent(ctx context.Context, wanted protocol.NewAgent, dryRun bool) (added bool, err error) {
	if key, err := a.home().Key(wanted.Name); err == nil {
		me, err := protocol.AgentsMe.Call(ctx, a.newClient(key), protocol.None{})
		switch {
		case err == nil && wanted.Role != "" && wanted.Role != me.Agent.Role:
			return false, usageError("%s is a %s already; change that with: deltad agent edit %[1]s --role %[3]s", wanted.Name, me.Agent.Role, wanted.Role)
		case protocol.CodeOf(err) != protocol.Unauthenticated:
			return false, a.explainAbsence(err)
		}
	}
	if err := wanted.Validate(); err != nil || dryRun {
		return true, err
	}
	// A worker's key in the environment cannot add agents, and whoever connects a harness is at the keyboard.
	if key, _ := a.home().FromEnv(); key.Key != "" {
		if me, err := protocol.AgentsMe.Call(ctx, a, protocol.None{}); err != nil || !me.Agent.Role.AtLeast(protocol.AgentsCreate.Role) {
			if _, err := a.client(ctx, protocol.Operator); err != nil {
				return false, err
			}
		}
	}
	agent, err := protocol.AgentsCreate.Call(ctx, a, wanted)
	if protocol.CodeOf(err) == protocol.NameTaken {
		return false, fmt.Errorf("the name %s is taken, and no working key for it is in %s; choose another with --name, "+
			"or make it a new key with `deltad agent rotate %[1]s`: %[3]w", wanted.Name, a.home(), err)
	}
	if err != nil {
		return false, err
	}
	saved, err := a.home().SaveKey(agent.Name, agent.APIKey)
	noteEarlierKey(saved.Earlier)
	return true, err
}

func printConnected(place connect.Place, c *connect.Connection, result connectResult) {
	added, changed := "Added", "Changed"
	if result.DryRun {
		added, changed = "Would add", "Would change"
	}
	if result.AddedAgent {
		say("%s the agent %s.", added, result.Agent)
	}
	for _, path := range result.Changed {
		say("%s %s", changed, path)
	}
	switch title := place.Harness.Title; {
	case c == nil && len(result.Changed) == 0:
		say("%s is not connected in the %s's settings; nothing was changed.", title, place.Scope)
	case c == nil && !result.DryRun:
		say("%s is disconnected. Its agent and memories stay.", title)
	case c == nil:
	case len(result.Changed) == 0:
		say("%s is connected as %s already; its settings were not changed.", title, c.Agent)
	case result.DryRun:
		printFields("MCP server", c.ServerCommand(), "Hooks", place.HookCommand(*c))
	case place.Harness == hook.Codex:
		say("%s is connected as %s. Restart it, and trust Delta's hooks in /hooks.", title, c.Agent)
	default:
		say("%s is connected as %s. Restart it to begin.", title, c.Agent)
	}
}
