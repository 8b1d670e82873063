package tui

import (
	"cmp"
	"strings"

	"delta/protocol"
	"delta/tui/look"
)

type channels struct {
	*shell
	listOf[protocol.Channel]
	deliveries query[[]protocol.Delivery]
}

func newChannels(sh *shell) *channels {
	c := &channels{shell: sh}
	c.init("Channels", []look.Column{{Title: "NAME"}, {Title: "KIND", Width: 7}, {Title: "FOR", Width: 12}, {Title: "STATE", Width: 9}},
		func(channel protocol.Channel) string { return string(channel.ID) },
		func(channel protocol.Channel) []look.Line {
			return []look.Line{look.Plain.Cell(channel.Name), look.Muted.Text(string(channel.Kind)), look.Person(channel.Operator), switchMark(channel.Active, channel.FailureCount)}
		}, func(channel protocol.Channel) string { return channel.Name })
	return c
}

func (c *channels) load() {
	c.want(c.shell, "", about("channel"), read(c, protocol.ChannelsList, protocol.None{}))
	if channel, ok := c.selected(); ok {
		c.wantDeliveries(&c.deliveries, protocol.ChannelsDeliveries, channel.ID)
	}
}

func (sh *shell) projectName(id protocol.ID) string {
	project, _ := find(sh.projects.value, func(p protocol.Project) bool { return p.ID == id })
	return project.Name
}

func (c *channels) preview(p *look.Page) look.Line {
	channel := c.current()
	p.Headline(false, channel.Name)
	p.Gap()
	p.Field("Sends to", look.Plain.Textf("%s at %s", channel.Kind, channel.Host))
	p.Field("Answers as", look.Person(channel.Operator))
	p.Field("Projects", look.Plain.Text(cmp.Or(strings.Join(each(channel.Projects, c.projectName), ", "), "all")))
	c.drawDeliveryState(p, channel.DeliveryState)
	c.drawDeliveries(p, c.deliveries)
	return look.Title.Text("Channel")
}

func (c *channels) empty(p *look.Page) {
	advise("Questions reach you only here.", look.Hint("n", "sends them to your phone too, through ntfy, Slack or a webhook."))(p)
}

func (c *channels) actions() []action {
	sh, channel := c.shell, c.current()
	return []action{
		does("n", "add", c.add),
		testAction(sh, protocol.ChannelsTest, channel.ID),
		switchAction(sh, channel.Active, protocol.ChannelsUpdate, protocol.ChannelEdit{ID: channel.ID, Active: new(!channel.Active)}),
		alters("e", "projects", func() {
			projects := lineField("Projects", strings.Join(each(channel.Projects, sh.projectName), ", "), "all, or some names")
			sh.form("Projects of the channel", "save", func() job {
				return write(sh, protocol.ChannelsUpdate, protocol.ChannelEdit{ID: channel.ID, Projects: protocol.Set(itemsAs[protocol.ID](projects))}, "Saved the channel")
			}, projects).open()
		}),
		removeAction(sh, "channel", channel.Name, "The answer links that it was sent stop working.", protocol.ChannelsDelete, channel.ID),
	}
}

func itemsAs[S ~string](f *field) []S { return each(f.items(), func(item string) S { return S(item) }) }

func (c *channels) add() {
	name, kind := lineField("Name", "", "phone"), choiceField("Kind", protocol.NtfyChannel, protocol.NtfyChannel, protocol.SlackChannel, protocol.WebhookChannel)
	url, token, projects := lineField("Address", "", "https://ntfy.sh/TOPIC"), secretField("Token", "if the service needs one"), lineField("Projects", "", "all, or some names")
	c.form("Add a channel", "add", func() job {
		in := protocol.NewChannel{Name: name.text(), Kind: protocol.ChannelKind(kind.raw()), URL: url.text(), Secret: token.text(), Projects: itemsAs[protocol.ID](projects)}
		return secretJob(c.shell, protocol.ChannelsCreate, in, func(made protocol.Channel) secret {
			return secret{"Added " + made.Name, made.Secret, c.secretFile("channel", made.ID), "New questions go there from now on. Press t in the list to send a test."}
		})
	}, name, kind, url, token, projects).saying(sentence("Whoever can read the channel can answer questions in your name.")).open()
}

func testAction(sh *shell, op protocol.Op[protocol.ByID, protocol.Delivery], id protocol.ID) action {
	return alters("t", "test", func() {
		sh.perform(writeThen(sh, op, protocol.ByID{ID: id}, "Delivered a test message", func(d protocol.Delivery) {
			if !d.Success {
				sh.complain("The test message was not delivered: " + string(d.Error))
			}
		}))
	})
}
