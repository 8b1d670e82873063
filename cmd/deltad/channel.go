package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func channelCommand(a *app) *cobra.Command {
	edit := func(use, short string, change func(args []string) protocol.ChannelEdit) *cobra.Command {
		return command(use, short, func(ctx context.Context, args []string) error {
			in := change(args[1:])
			in.ID = protocol.ID(args[0])
			return call(ctx, a, protocol.ChannelsUpdate, in, func(c protocol.Channel) { a.printChannels(ctx, c) })
		})
	}
	return group("channel", "Have questions sent to your phone or chat, with a link to answer",
		channelAdd(a),
		command("list", "List channels", func(ctx context.Context, _ []string) error {
			return call(ctx, a, protocol.ChannelsList, protocol.None{}, func(channels []protocol.Channel) { a.printChannels(ctx, channels...) })
		}),
		testCommand(a, "NAME", protocol.ChannelsTest, asGiven),
		edit("on NAME", "Switch a channel on, and clear its failures", func([]string) protocol.ChannelEdit { return protocol.ChannelEdit{Active: new(true)} }),
		edit("off NAME", "Switch a channel off", func([]string) protocol.ChannelEdit { return protocol.ChannelEdit{Active: new(false)} }),
		edit("projects NAME [PROJECT...]", "Limit a channel to some projects, or with none to all", func(projects []string) protocol.ChannelEdit {
			return protocol.ChannelEdit{Projects: protocol.Set(convert[protocol.ID](projects))}
		}),
		edit("report NAME [HH:MM]", "Send a channel the report daily at this time, or with none no longer", func(args []string) protocol.ChannelEdit {
			return protocol.ChannelEdit{ReportAt: protocol.Set(optional(args, 0))}
		}),
		channelReviews(a),
		deliveriesCommand(a, "NAME", protocol.ChannelsDeliveries, asGiven),
		removeCommand(a, "channel", "NAME", "the links that it was sent end", protocol.ChannelsDelete, asGiven),
	)
}

func channelReviews(a *app) *cobra.Command {
	return command("reviews NAME STATE", "Tell a channel of waiting reviews; STATE is on or off", func(ctx context.Context, args []string) error {
		if err := protocol.RequireOneOf("STATE", args[1], "on", "off"); err != nil {
			return err
		}
		in := protocol.ChannelEdit{ID: protocol.ID(args[0]), Reviews: new(args[1] == "on")}
		return call(ctx, a, protocol.ChannelsUpdate, in, func(c protocol.Channel) { a.printChannels(ctx, c) })
	})
}

func channelAdd(a *app) *cobra.Command {
	var reviews bool
	var reportAt string
	var projects []string
	var askSecret secretAsker
	cmd := command("add NAME KIND", "Add a channel of the kind ntfy, slack or webhook", func(ctx context.Context, args []string) (err error) {
		in := protocol.NewChannel{Name: args[0], Kind: protocol.ChannelKind(strings.ToLower(args[1])), URL: "https://asked-below", Projects: convert[protocol.ID](projects)}
		in.Reviews = reviews
		in.ReportAt = reportAt
		if err := in.Validate(); err != nil {
			return err
		}
		in.URL, err = a.askSecret(ctx, protocol.Operator, "The channel's address")
		if err != nil {
			return err
		}
		in.Secret, err = askSecret(ctx)
		if err != nil {
			return err
		}
		in.URL = strings.TrimSpace(in.URL)
		return call(ctx, a, protocol.ChannelsCreate, in, func(c protocol.Channel) {
			say("Added the channel %s. Try it with: deltad channel test %[1]q", c.Name)
			printSigningSecret(c.Secret, in.Secret)
		})
	})
	cmd.Long = cmd.Short + `.

The address is asked for after the passphrase, and is not an argument: whoever knows an ntfy
topic can read its links and answer as you, and agents can read your shell's history.`
	cmd.Example = "  deltad channel add phone ntfy      # then type https://ntfy.sh/A-LONG-RANDOM-TOPIC"
	cmd.Flags().StringArrayVar(&projects, "project", nil, "only questions of the project with this `name`; repeat it for each")
	cmd.Flags().BoolVar(&reviews, "reviews", false, "also tell it of waiting reviews")
	cmd.Flags().StringVar(&reportAt, "report", "", "also send it the report daily at this `time`, such as 08:00")
	askSecret = a.secretFlag(cmd, protocol.Operator, "Its secret", "also ask for ntfy's access token, or for the key that signs a webhook")
	return cmd
}

func (a *app) printChannels(ctx context.Context, channels ...protocol.Channel) {
	projects, _ := protocol.ProjectsList.Call(ctx, a, protocol.None{}) // without their names, ids will do
	printTable(channels, "No channels.", "NAME|KIND|HOST|ANSWERS AS|PROJECTS|GETS|STATE", func(c protocol.Channel) []any {
		names := "all"
		if len(c.Projects) > 0 {
			names = strings.Join(convert[string](c.Projects), ", ")
		}
		for _, project := range projects {
			names = strings.Replace(names, string(project.ID), project.Name, 1)
		}
		return []any{c.Name, c.Kind, c.Host, c.Operator, names, c.Gets(), deliveryStanding(c.DeliveryState)}
	})
}
