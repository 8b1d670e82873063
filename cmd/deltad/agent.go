package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"delta/protocol"
	"delta/protocol/client"
)

func agentCommand(a *app) *cobra.Command {
	return group("agent", "Add agents, and manage their keys and roles",
		agentAdd(a), agentList(a), agentShow(a), agentEdit(a), agentRotate(a), agentRemove(a),
		agentSwitch(a, "revoke", "Stop an agent's key, end its connections and release its tasks", "Revoked", false),
		agentSwitch(a, "restore", "Let a revoked agent's key work again", "Restored", true))
}

func agentFlags(cmd *cobra.Command, into *protocol.NewAgent) {
	cmd.Flags().StringVar((*string)(&into.Role), "role", "", "worker, coordinator or admin (a new agent is a worker)")
	cmd.Flags().StringVar(&into.DisplayName, "display-name", "", "a `name` for people to read")
	cmd.Flags().StringVar(&into.Description, "description", "", "what the agent is for")
	choices(cmd, "role", protocol.Worker, protocol.Coordinator, protocol.Admin)
}

type agentWithKeyFile struct {
	protocol.Agent
	KeyFile string `json:"key_file"`
}

// keyKeeper adds --show-key, and returns a function that saves a new key and reports on it.
func (a *app) keyKeeper(cmd *cobra.Command, verb string) func(protocol.Agent, error) error {
	show := cmd.Flags().Bool("show-key", false, "also print the key")
	return func(agent protocol.Agent, err error) error {
		if err != nil {
			return err
		}
		saved, err := a.home().SaveKey(agent.Name, agent.APIKey)
		if err != nil {
			return fmt.Errorf("%s has a new key, but it could not be saved (%w); fix that, then run: deltad agent rotate %[1]s", agent.Name, err)
		}
		noteEarlierKey(saved.Earlier)
		if !*show {
			agent.APIKey = ""
		}
		return output(a, agentWithKeyFile{agent, saved.Path}, func(agentWithKeyFile) {
			say("%s the %s %s.", verb, agent.Role, agent.Name)
			printFields("Key file", saved.Path, "Key", agent.APIKey, "Act as it", "export "+client.EnvAgent+"="+agent.Name)
		})
	}
}

func noteEarlierKey(path string) {
	if path != "" {
		note("The earlier key file is now %s.", path)
	}
}

func agentAdd(a *app) *cobra.Command {
	var agent protocol.NewAgent
	var keep func(protocol.Agent, error) error
	cmd := command("add NAME", "Add an agent, and save its key to a file that only you can read", func(ctx context.Context, args []string) error {
		agent.Name = args[0]
		return keep(protocol.AgentsCreate.Call(ctx, a, agent))
	})
	agentFlags(cmd, &agent)
	keep = a.keyKeeper(cmd, "Added")
	return cmd
}

func agentRotate(a *app) *cobra.Command {
	var keep func(protocol.Agent, error) error
	cmd := command("rotate NAME", "Replace an agent's key; the old one stops at once", func(ctx context.Context, args []string) error {
		return keep(protocol.AgentsRotateKey.Call(ctx, a, byID(args[0])))
	})
	keep = a.keyKeeper(cmd, "Replaced the key of")
	return cmd
}

func agentList(a *app) *cobra.Command {
	return command("list", "List agents", func(ctx context.Context, _ []string) error {
		return call(ctx, a, protocol.AgentsList, protocol.AgentFilter{}, func(agents []protocol.Agent) {
			printTable(agents, "No agents. Add one with: deltad agent add NAME", "NAME|ROLE|ACTIVE|SEEN|DESCRIPTION", func(agent protocol.Agent) []any {
				return []any{agent.Name, agent.Role, agent.Active, agent.LastSeenAt, agent.Description}
			})
		})
	})
}

func agentShow(a *app) *cobra.Command {
	return command("show [NAME]", "Show an agent, or who you are calling as", func(ctx context.Context, args []string) error {
		if len(args) > 0 {
			return call(ctx, a, protocol.AgentsGet, byID(args[0]), printAgent)
		}
		me, err := protocol.AgentsMe.Call(ctx, a, protocol.None{})
		if err != nil {
			return err
		}
		return output(a, me.Agent, printAgent)
	})
}

func printAgent(agent protocol.Agent) {
	printFields("Name", agent.Name, "Shown as", agent.DisplayName, "Role", agent.Role, "Active", agent.Active,
		"Description", agent.Description, "Created", agent.CreatedAt, "Seen", agent.LastSeenAt, "Id", agent.ID)
}

func agentEdit(a *app) (cmd *cobra.Command) {
	var fields protocol.NewAgent
	cmd = command("edit NAME", "Change an agent's name, role or description", func(ctx context.Context, args []string) error {
		if err := requireChange(cmd); err != nil {
			return err
		}
		before, err := protocol.AgentsGet.Call(ctx, a, byID(args[0]))
		if err != nil {
			return err
		}
		after, err := protocol.AgentsUpdate.Call(ctx, a, protocol.AgentEdit{
			ID: before.ID, Name: given(cmd, "name", fields.Name), Role: fields.Role,
			DisplayName: edited(cmd, "display-name", fields.DisplayName), Description: edited(cmd, "description", fields.Description),
		})
		if err != nil {
			return err
		}
		if !isRemote() {
			earlier, err := a.home().RenameKey(before.Name, after.Name)
			if err != nil {
				return err
			}
			noteEarlierKey(earlier)
		}
		return output(a, after, printAgent)
	})
	agentFlags(cmd, &fields)
	cmd.Flags().StringVar(&fields.Name, "name", "", "a new `name`; the key file is renamed too")
	return cmd
}

func agentSwitch(a *app, name, short, verb string, active bool) *cobra.Command {
	return command(name+" NAME", short, func(ctx context.Context, args []string) error {
		return call(ctx, a, protocol.AgentsUpdate, protocol.AgentEdit{ID: protocol.ID(args[0]), Active: &active},
			func(agent protocol.Agent) { say("%s %s.", verb, agent.Name) })
	})
}

func agentRemove(a *app) *cobra.Command {
	var confirm confirmer
	cmd := command("remove NAME", "Remove an agent that has no unfinished tasks", func(ctx context.Context, args []string) error {
		agent, err := protocol.AgentsGet.Call(ctx, a, byID(args[0]))
		if err != nil {
			return err
		}
		if err := confirm(ctx, fmt.Sprintf("Remove the agent %s for good?", agent.Name)); err != nil {
			return err
		}
		err = call(ctx, a, protocol.AgentsDelete, protocol.ByID{ID: agent.ID}, says[protocol.OK]("Removed %s.", agent.Name))
		if err != nil || isRemote() {
			return err
		}
		return a.home().RetireKey(agent.Name)
	})
	confirm = a.confirmation(cmd)
	return cmd
}
