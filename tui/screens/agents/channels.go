package agents

import (
	"cmp"
	"strings"

	"delta/protocol"
	"delta/protocol/client"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/manage"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

type channels struct {
	*widget.List[protocol.Channel]
	host       screen.Host
	deliveries data.Query[[]protocol.Delivery]
}

func newChannels(host screen.Host) *channels {
	list := widget.NewList(widget.ListConfig[protocol.Channel]{
		Name:    "Channels",
		Columns: []look.Column{{Title: "NAME"}, {Title: "KIND", Width: 7}, {Title: "FOR", Width: 12}, {Title: "STATE", Width: 9}},
		ID:      func(c protocol.Channel) string { return string(c.ID) },
		Cells: func(c protocol.Channel) []look.Line {
			return []look.Line{
				look.Plain.Cell(c.Name),
				look.Muted.Text(string(c.Kind)),
				look.Person(c.Operator),
				render.OnOff(c.Active, c.FailureCount),
			}
		},
		Copy: func(c protocol.Channel) string { return c.Name },
	})
	return &channels{List: list, host: host}
}

func (m *channels) Load() {
	s := m.host.Session()
	m.Watch(s, data.Read(protocol.ChannelsList, protocol.None{}), data.High.On(data.ChannelEvents))
	if channel, ok := m.Selected(); ok {
		s.WatchDeliveries(&m.deliveries, protocol.ChannelsDeliveries, channel.ID)
	}
}

func (m *channels) projectNames(channel protocol.Channel) string {
	var names []string
	for _, id := range channel.Projects {
		names = append(names, m.host.Session().Directory.ProjectName(id))
	}
	return strings.Join(names, ", ")
}

func (m *channels) Preview(p *look.Page) look.Line {
	s := m.host.Session()
	channel := m.Current()
	p.Headline(false, channel.Name)
	p.Gap()
	p.Field("Sends to", look.Plain.Textf("%s at %s", channel.Kind, channel.Host))
	p.Field("Answers as", look.Person(channel.Operator))
	p.Field("Gets", look.Plain.Text(channel.Gets()))
	p.Field("Projects", look.Plain.Text(cmp.Or(m.projectNames(channel), "all")))
	render.DeliveryState(p, s, channel.DeliveryState)
	render.Deliveries(p, s, &m.deliveries)
	return look.Title.Text("Channel")
}

func (m *channels) Empty(p *look.Page) {
	p.Advice("Questions reach you only here.", look.Hint("n", "sends them to your phone too, through ntfy, Slack or a webhook."))
}

func (m *channels) Actions() []widget.Action {
	channel := m.Current()
	return []widget.Action{
		widget.WriteKey("n", "add", m.add),
		manage.SendTest(m.host, protocol.ChannelsTest, channel.ID),
		manage.Switch(m.host, channel.Active, protocol.ChannelsUpdate, protocol.ChannelEdit{ID: channel.ID, Active: new(!channel.Active)}),
		widget.RowWriteKey("e", "edit", func() { m.edit(channel) }),
		manage.Remove(m.host, manage.Removal{
			Kind: "channel", Name: channel.Name, Op: protocol.ChannelsDelete, ID: channel.ID,
			Consequence: "The answer links that it was sent stop working.",
		}),
	}
}

func projectsField(names string) *widget.Field {
	return widget.LineField("Projects", names, "all, or some names")
}

func (m *channels) edit(channel protocol.Channel) {
	projects := projectsField(m.projectNames(channel))
	reviews := widget.SwitchField("Reviews", channel.Reviews)
	reportAt := widget.LineField("Daily report", string(channel.ReportAt), "none, or a time such as 08:00")
	submit := func() data.Job {
		edit := protocol.ChannelEdit{
			ID:       channel.ID,
			Projects: widget.Edited(projects, widget.Items[protocol.ID](projects)),
			Reviews:  new(reviews.On()),
			ReportAt: widget.Edited(reportAt, reportAt.Text()),
		}
		return data.Write(protocol.ChannelsUpdate, edit, "Saved the channel")
	}
	m.host.Open(&widget.Form{Title: "What the channel gets", Verb: "save", Fields: []*widget.Field{projects, reviews, reportAt}, Submit: submit})
}

func (m *channels) add() {
	name := widget.LineField("Name", "", "phone")
	kind := widget.ChoiceField("Kind", protocol.NtfyChannel, protocol.NtfyChannel, protocol.SlackChannel, protocol.WebhookChannel)
	address := widget.LineField("Address", "", "https://ntfy.sh/TOPIC")
	token := widget.SecretField("Token", "if the service needs one")
	projects := projectsField("")
	submit := func() data.Job {
		channel := protocol.NewChannel{
			Name:     name.Text(),
			Kind:     protocol.ChannelKind(kind.Value()),
			URL:      address.Text(),
			Secret:   token.Text(),
			Projects: widget.Items[protocol.ID](projects),
		}
		return manage.SecretJob(m.host, protocol.ChannelsCreate, channel, channelSecret)
	}
	m.host.Open(&widget.Form{
		Title:  "Add a channel",
		Verb:   "add",
		Intro:  widget.Text("Whoever can read the channel can answer questions in your name."),
		Fields: []*widget.Field{name, kind, address, token, projects},
		Submit: submit,
	})
}

func channelSecret(home client.Home, channel protocol.Channel) manage.Secret {
	return manage.Secret{
		Title: "Added " + channel.Name,
		Value: channel.Secret,
		Path:  manage.SecretPath(home, "channel", channel.ID),
		Usage: "New questions go there from now on. Press t in the list to send a test.",
	}
}
