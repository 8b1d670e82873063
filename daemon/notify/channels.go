package notify

import (
	"cmp"
	"slices"
	"strings"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

func viewChannel(r *store.Reader, d *store.Destination) protocol.Channel {
	return protocol.Channel{
		ID: d.ID, Name: d.Name, Kind: d.Kind, Host: origin(d), Operator: r.Actor(d.Owner).Name, Projects: d.Projects,
		Reviews: slices.Contains(d.Events, protocol.TaskHandedIn), ReportAt: protocol.Text(d.Daily.At()),
		DeliveryState: wireState(d), CreatedAt: d.CreatedAt,
	}
}

func listChannels(r *store.Reader, _ *store.Actor, _ protocol.None) ([]protocol.Channel, error) {
	destinations, err := channels.list(r)
	return work.Each(destinations, func(d store.Destination) protocol.Channel { return viewChannel(r, &d) }), err
}

func (s *Service) createChannel(tx *store.Tx, by *store.Actor, in protocol.NewChannel) (channel protocol.Channel, err error) {
	d := &store.Destination{Kind: in.Kind, Name: strings.TrimSpace(in.Name), URL: in.URL, Secret: in.Secret, Events: []protocol.EventType{protocol.DecisionAsked}}
	if _, err := channels.find(&tx.Reader, protocol.ID(d.Name)); protocol.CodeOf(err) != protocol.NotFound {
		return channel, cmp.Or(err, error(protocol.NameTaken.Errorf("there is already a channel %q; choose another name", d.Name)))
	}
	switch d.Kind {
	case protocol.NtfyChannel:
		_, _, err = splitTopic(d.URL)
	case protocol.WebhookChannel:
		d.Secret = signingSecret(in.Secret)
	case protocol.SlackChannel:
		if in.Secret != "" {
			err = protocol.Invalid.Errorf("a Slack channel takes no secret, because its address is one; leave it out")
		}
	}
	if err != nil {
		return channel, err
	}
	if err := setProjects(tx, d, in.Projects); err != nil {
		return channel, err
	}
	setWanted(d, protocol.TaskHandedIn, in.Reviews)
	s.scheduleReport(d, in.ReportAt, tx.Now)
	err = channels.add(tx, by, d)
	channel = viewChannel(&tx.Reader, d)
	if d.Kind == protocol.WebhookChannel {
		channel.Secret = d.Secret
	}
	return channel, err
}

func setProjects(tx *store.Tx, d *store.Destination, refs []protocol.ID) error {
	d.Projects = nil
	for _, ref := range refs {
		id, err := work.ProjectID(tx.Directory, ref)
		if err != nil {
			return err
		}
		if err := tx.ProtectProject(id); err != nil {
			return err
		}
		if id != "" && !slices.Contains(d.Projects, id) {
			d.Projects = append(d.Projects, id)
		}
	}
	return nil
}

func (s *Service) updateChannel(tx *store.Tx, by *store.Actor, in protocol.ChannelEdit) (protocol.Channel, error) {
	d, err := channels.find(&tx.Reader, in.ID)
	if err != nil {
		return protocol.Channel{}, err
	}
	if in.Projects.Set {
		if err := setProjects(tx, d, in.Projects.Value); err != nil {
			return protocol.Channel{}, err
		}
	}
	if in.Reviews != nil {
		setWanted(d, protocol.TaskHandedIn, *in.Reviews)
	}
	if in.ReportAt.Set && in.ReportAt.Value != d.Daily.At() {
		s.scheduleReport(d, in.ReportAt.Value, tx.Now)
	}
	err = channels.update(tx, by, d, in.Active)
	return viewChannel(&tx.Reader, d), err
}

// questionMessage mints a link for a question that is still open and that the channel wants, and is nil for any other.
func (s *Service) questionMessage(tx *store.Tx, d *store.Destination, e *store.Event, reduced bool) (*message, error) {
	var asked protocol.DecisionChange
	if err := e.Decode(&asked); err != nil {
		return nil, err
	}
	question, err := tx.Decision(asked.ID)
	if err != nil || question == nil || question.Status != protocol.Pending {
		return nil, err
	}
	t, err := tx.Task(question.Task)
	if err != nil || !wantsProject(d, t.Project) {
		return nil, err
	}
	operator := tx.Actor(d.Owner)
	link, err := s.links.Mint(tx, operator, question, d.ID)
	if err != nil {
		return nil, err
	}
	notice := protocol.Notice{
		Event: e.Type, Timestamp: e.At, Operator: operator.Name, TaskContent: t.Content, Untrusted: question.Untrusted || t.Untrusted(),
		Decision: new(tx.WireDecision(*question)), Link: &link,
	}
	if reduced {
		reduceNotice(&notice)
	}
	return s.noticeMessage(&tx.Reader, d, notice)
}
