package main

import (
	"context"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func projectCommand(a *app) *cobra.Command {
	return group("project", "Group tasks into projects", projectAdd(a), projectList(a), projectEdit(a),
		removeCommand(a, "project", "NAME", "its tasks stay, with no project", protocol.ProjectsDelete, asGiven))
}

func projectFlags(cmd *cobra.Command, into *protocol.NewProject) {
	cmd.Flags().StringVar(&into.Emoji, "emoji", "", "a symbol to show beside the name")
	cmd.Flags().StringVar(&into.Color, "color", "", "a color, such as #3b82f6")
	cmd.Flags().IntVar(&into.SortOrder, "order", 0, "its `place` in lists, lowest first")
}

func projectAdd(a *app) *cobra.Command {
	var project protocol.NewProject
	cmd := command("add NAME", "Add a project", func(ctx context.Context, args []string) error {
		project.Name = args[0]
		return call(ctx, a, protocol.ProjectsCreate, project, func(p protocol.Project) { say("Added the project %s.", p.Name) })
	})
	projectFlags(cmd, &project)
	return cmd
}

func projectList(a *app) *cobra.Command {
	return command("list", "List projects", func(ctx context.Context, _ []string) error {
		return call(ctx, a, protocol.ProjectsList, protocol.None{}, func(projects []protocol.Project) {
			printTable(projects, "No projects.", "ID|ADDED|NAME", func(p protocol.Project) []any {
				return []any{p.ID, p.CreatedAt, p.Name + " " + string(p.Emoji)}
			})
		})
	})
}

func projectEdit(a *app) (cmd *cobra.Command) {
	var fields protocol.NewProject
	cmd = command("edit NAME", "Change a project", func(ctx context.Context, args []string) error {
		if err := requireChange(cmd); err != nil {
			return err
		}
		return call(ctx, a, protocol.ProjectsUpdate, protocol.ProjectEdit{
			ID: protocol.ID(args[0]), Name: edited(cmd, "name", fields.Name), Emoji: edited(cmd, "emoji", fields.Emoji),
			Color: edited(cmd, "color", fields.Color), SortOrder: edited(cmd, "order", fields.SortOrder),
		}, func(p protocol.Project) { say("Changed the project %s.", p.Name) })
	})
	projectFlags(cmd, &fields)
	cmd.Flags().StringVar(&fields.Name, "name", "", "a new `name`")
	return cmd
}
