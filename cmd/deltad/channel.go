package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func init() {
	register(automationSection, channelCommand)
	extend("decision", decisionLink)
}

func decisionLink(a *app) *cobra.Command {
	return command("link DECISION", "Make a single-use link that answers a question in your name", func(ctx context.Context, args []string) error {
		if _, err := a.client(ctx, protocol.Operator); err != nil {
			return err
		}
		d, err := a.findDecision(ctx, args[0])
		if err != nil {
			return err
		}
		return call(ctx, a, protocol.DecisionsLink, protocol.ByID{ID: d.ID}, func(link protocol.AnswerLink) {
			say("%s", link.URL)
			note("Whoever holds this link can answer as you, once, for %.0f hours.", protocol.AnswerLinkLifetime.Hours())
		})
	})
}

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
		command("test NAME", "Send a test message", func(ctx context.Context, args []string) error {
			delivery, err := protocol.ChannelsTest.Call(ctx, a, byID(args[0]))
			if err == nil {
				err = output(a, delivery, func(d protocol.Delivery) {
					if d.Success {
						say("The test message was delivered.")
					}
				})
			}
			if err == nil && !delivery.Success {
				err = fmt.Errorf("the test message was not delivered: %s", delivery.Error)
			}
			return err
		}),
		edit("on NAME", "Switch a channel on, and clear its failures", func([]string) protocol.ChannelEdit { return protocol.ChannelEdit{Active: new(true)} }),
		edit("off NAME", "Switch a channel off", func([]string) protocol.ChannelEdit { return protocol.ChannelEdit{Active: new(false)} }),
		edit("projects NAME [PROJECT...]", "Limit a channel to some projects, or with none to all", func(projects []string) protocol.ChannelEdit {
			return protocol.ChannelEdit{Projects: protocol.Set(convert[protocol.ID](projects))}
		}),
		deliveriesCommand(a, "NAME", protocol.ChannelsDeliveries, func(_ context.Context, name string) (protocol.ID, error) { return protocol.ID(name), nil }),
		command("remove NAME", "Remove a channel, and end the links that it was sent", func(ctx context.Context, args []string) error {
			return call(ctx, a, protocol.ChannelsDelete, byID(args[0]), says[protocol.OK]("Removed the channel %s.", cell(args[0])))
		}),
	)
}

func channelAdd(a *app) *cobra.Command {
	var projects []string
	var withSecret bool
	cmd := command("add NAME KIND", "Add a channel of the kind ntfy, slack or webhook", func(ctx context.Context, args []string) (err error) {
		in := protocol.NewChannel{Name: args[0], Kind: protocol.ChannelKind(strings.ToLower(args[1])), URL: "https://asked-below", Projects: convert[protocol.ID](projects)}
		if err := in.Validate(); err != nil {
			return err
		}
		if in.URL, err = a.operatorsSecret(ctx, "The channel's address"); err == nil && withSecret {
			in.Secret, err = a.operatorsSecret(ctx, "Its secret")
		}
		if err != nil {
			return err
		}
		in.URL = strings.TrimSpace(in.URL)
		return call(ctx, a, protocol.ChannelsCreate, in, func(c protocol.Channel) {
			say("Added the channel %s. Try it with: deltad channel test %[1]q", c.Name)
			printSigningSecret(c.Secret, withSecret)
		})
	})
	cmd.Long = cmd.Short + `.

The address is asked for after the passphrase, and is not an argument: whoever knows an ntfy
topic can read its links and answer as you, and agents can read your shell's history.`
	cmd.Example = "  deltad channel add phone ntfy      # then type https://ntfy.sh/A-LONG-RANDOM-TOPIC"
	cmd.Flags().StringArrayVar(&projects, "project", nil, "only questions of the project with this `name`; repeat it for each")
	cmd.Flags().BoolVar(&withSecret, "with-secret", false, "also ask for ntfy's access token, or for the key that signs a webhook")
	return cmd
}

// operatorsSecret signs in and then asks, so that a script gives the passphrase on the first line.
func (a *app) operatorsSecret(ctx context.Context, prompt string) (string, error) {
	if _, err := a.client(ctx, protocol.Operator); err != nil {
		return "", err
	}
	return a.askHidden(ctx, prompt)
}

func (a *app) askHidden(ctx context.Context, prompt string) (string, error) {
	secret, err := a.readSecret(ctx, prompt)
	if errors.Is(err, errNoInput) {
		err = usageError("%s was expected on the next line of standard input", strings.ToLower(prompt))
	}
	return secret, err
}

func (a *app) printChannels(ctx context.Context, channels ...protocol.Channel) {
	projects, _ := protocol.ProjectsList.Call(ctx, a, protocol.None{}) // without their names, ids will do
	printTable(channels, "No channels.", "NAME|KIND|HOST|ANSWERS AS|PROJECTS|STATE", func(c protocol.Channel) []any {
		names := "all"
		if len(c.Projects) > 0 {
			names = strings.Join(convert[string](c.Projects), ", ")
		}
		for _, project := range projects {
			names = strings.Replace(names, string(project.ID), project.Name, 1)
		}
		return []any{c.Name, c.Kind, c.Host, c.Operator, names, deliveryStanding(c.DeliveryState)}
	})
}
