package protocol

import (
	"cmp"
	"time"
)

// Operations on notification channels.
var (
	ChannelsList = declare[None, []Channel](Spec{Name: "channels.list", Route: "GET /channels", Role: Operator,
		Help: "List the channels that questions are sent to."})
	ChannelsCreate = declare[NewChannel, Channel](Spec{Name: "channels.create", Route: "POST /channels", Role: Operator, Creates: true, Secret: true,
		Help: "Send each new question to ntfy, Slack or a webhook, with a link that answers in the caller's name."})
	ChannelsUpdate = declare[ChannelEdit, Channel](Spec{Name: "channels.update", Route: "PUT /channels/{id}", Role: Operator,
		Help: "Switch a channel on or off, or change its projects or what it is sent. Switching it on clears its failures."})
	ChannelsDelete = declare[ByID, OK](Spec{Name: "channels.delete", Route: "DELETE /channels/{id}", Role: Operator,
		Help: "Remove a channel. The links that it was sent stop working."})
	ChannelsTest = declare[ByID, Delivery](Spec{Name: "channels.test", Route: "POST /channels/{id}/test", Role: Operator,
		Help: "Send a test message now, and say how it went."})
	ChannelsDeliveries = declare[DeliveryFilter, []Delivery](Spec{Name: "channels.deliveries", Route: "GET /channels/{id}/deliveries", Role: Operator,
		Help: "List a channel's deliveries, newest first."})
)

// Events about channels carry a [Subject].
const (
	ChannelCreated   EventType = "channel.created"
	ChannelUpdated   EventType = "channel.updated"
	ChannelDeleted   EventType = "channel.deleted"
	ChannelFailing   EventType = "channel.failing"
	ChannelRecovered EventType = "channel.recovered"
	ChannelDisabled  EventType = "channel.disabled"
	ChannelReportDue EventType = "channel.report_due"
)

// ChannelTested is the event of a test message. It is not in the history.
const ChannelTested EventType = "channel.test"

// ChannelKind is the service at a channel's address.
type ChannelKind string

// The kinds of channel.
const (
	NtfyChannel    ChannelKind = "ntfy"
	SlackChannel   ChannelKind = "slack"
	WebhookChannel ChannelKind = "webhook"
)

// Channel is a place where an operator is sent questions. Its address is a credential, so only the host is shown.
type Channel struct {
	ID       ID          `json:"id"`
	Name     string      `json:"name"`
	Kind     ChannelKind `json:"kind"`
	Host     string      `json:"host"`
	Operator string      `json:"operator"` // in whose name its links answer
	Projects []ID        `json:"project_ids"`
	Reviews  bool        `json:"reviews"`
	ReportAt Text        `json:"report_at"`
	DeliveryState
	CreatedAt Time   `json:"created_at"`
	Secret    string `json:"secret,omitzero"` // signs a webhook's requests; shown on create only
}

// Gets says what the channel is sent.
func (c Channel) Gets() string {
	gets := "questions"
	if c.Reviews {
		gets += ", reviews"
	}
	if c.ReportAt != "" {
		gets += ", report at " + string(c.ReportAt)
	}
	return gets
}

// NewChannel asks for a channel. With no projects it gets every question.
type NewChannel struct {
	Name string      `json:"name"`
	Kind ChannelKind `json:"kind"`
	URL  string      `json:"url" mask:"-"` // for ntfy, the topic's address
	// Secret is ntfy's access token, or the key that signs a webhook's requests, which is made if absent.
	Secret   string `json:"secret,omitzero" mask:"-"`
	Projects []ID   `json:"project_ids,omitzero"`
	Reviews  bool   `json:"reviews,omitzero"`   // it is also told of each hand-in that waits for review
	ReportAt string `json:"report_at,omitzero"` // when it gets the daily report, as HH:MM in the daemon's time zone
}

// Validate implements [Validator].
func (c NewChannel) Validate() error {
	return cmp.Or(RequireLine("name", c.Name, MaxName), RequireOneOf("kind", c.Kind, NtfyChannel, SlackChannel, WebhookChannel),
		checkDeliveryURL(c.URL), checkDeliverySecret(c.Secret), CheckCount("project_ids", len(c.Projects), MaxPage), checkReportAt(c.ReportAt))
}

func checkReportAt(timeOfDay string) error {
	if _, err := time.Parse(TimeOfDay, timeOfDay); err != nil && timeOfDay != "" {
		return Invalid.Errorf("report_at must be a time of day such as 08:00, not %.20q", timeOfDay)
	}
	return nil
}

// ChannelEdit changes the fields that are present. The address never changes, because links sent there name its owner.
type ChannelEdit struct {
	ID       ID          `json:"id"`
	Active   *bool       `json:"active,omitzero"`
	Projects Opt[[]ID]   `json:"project_ids,omitzero"`
	Reviews  *bool       `json:"reviews,omitzero"`
	ReportAt Opt[string] `json:"report_at,omitzero"` // empty or null for no report
}

// Validate implements [Validator].
func (e ChannelEdit) Validate() error {
	return cmp.Or(CheckCount("project_ids", len(e.Projects.Value), MaxPage), checkReportAt(e.ReportAt.Value))
}

// Notice is the body that a channel of the kind webhook is sent. A test message has only the first three fields.
type Notice struct {
	Event       EventType     `json:"event"`
	Timestamp   Time          `json:"timestamp"`
	Operator    string        `json:"operator"`
	TaskContent string        `json:"task_content,omitzero"`
	Untrusted   bool          `json:"untrusted,omitzero"` // the task or the question may hold outside text
	Decision    *Decision     `json:"decision,omitzero"`
	Link        *AnswerLink   `json:"link,omitzero"`
	Review      *ReportedTask `json:"review,omitzero"`
	Report      *Report       `json:"report,omitzero"`
}
