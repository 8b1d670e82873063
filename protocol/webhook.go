package protocol

import (
	"cmp"
	"net/url"

	"github.com/go-json-experiment/json/jsontext"
)

// Operations on outbound webhooks.
var (
	WebhooksList = declare[None, []Webhook](Spec{Name: "webhooks.list", Route: "GET /webhooks", Role: Admin,
		Help: "List outbound webhooks."})
	WebhooksCreate = declare[NewWebhook, Webhook](Spec{Name: "webhooks.create", Route: "POST /webhooks", Role: Admin, Creates: true, Secret: true,
		Help: "Send signed task events to an address. A key's address must be HTTPS and public."})
	WebhooksUpdate = declare[WebhookEdit, Webhook](Spec{Name: "webhooks.update", Route: "PUT /webhooks/{id}", Role: Admin, Secret: true,
		Help: "Change a webhook. Switching it on clears its failures."})
	WebhooksDelete = declare[ByID, OK](Spec{Name: "webhooks.delete", Route: "DELETE /webhooks/{id}", Role: Admin,
		Help: "Remove a webhook and its log."})
	WebhooksTest = declare[ByID, Delivery](Spec{Name: "webhooks.test", Route: "POST /webhooks/{id}/test", Role: Operator,
		Help: "Send a signed test message now, and say how it went."})
	WebhooksDeliveries = declare[DeliveryFilter, []Delivery](Spec{Name: "webhooks.deliveries", Route: "GET /webhooks/{id}/deliveries", Role: Admin,
		Help: "List a webhook's deliveries, newest first."})
)

// Events about webhooks carry a [Subject].
const (
	WebhookCreated   EventType = "webhook.created"
	WebhookUpdated   EventType = "webhook.updated"
	WebhookDeleted   EventType = "webhook.deleted"
	WebhookFailing   EventType = "webhook.failing"
	WebhookRecovered EventType = "webhook.recovered"
	WebhookDisabled  EventType = "webhook.disabled"
)

// WebhookEvents lists the events that a webhook can be sent.
var WebhookEvents = []EventType{
	TaskCreated, TaskUpdated, TaskCompleted, TaskDeleted, TaskAssigned, TaskDelegated,
	TaskCommented, TaskClaimed, TaskReleased, TaskStateChanged, TaskLinked,
}

// Conventions of outbound requests.
const (
	WebhookEventHeader     = "X-Delega-Event"
	WebhookTimestampHeader = "X-Delega-Timestamp"
	WebhookSignatureHeader = "X-Delega-Signature"
	WebhookSecretPrefix    = "whsec_"

	MaxWebhookFailures = 10 // in a row
	MaxWebhooks        = 100
	MaxWebhookSecret   = 500
)

// DeliveryState says how sending to a webhook or a channel is going.
type DeliveryState struct {
	Active       bool `json:"active"`
	FailureCount int  `json:"failure_count"` // in a row
	LastError    Text `json:"last_error"`
	RetryAt      Time `json:"retry_at"`
}

// Webhook is an address that is sent task events.
type Webhook struct {
	ID ID `json:"id"`
	// URL may hold a credential, so a key sees only the host of one that somebody else chose.
	URL    string      `json:"url" mask:"-"`
	Events []EventType `json:"events"`
	DeliveryState
	Owner     Actor  `json:"owner"` // who chose the address
	CreatedAt Time   `json:"created_at"`
	Secret    string `json:"secret,omitzero" mask:"-"` // shown on create only
}

// NewWebhook asks for a webhook. No events means all, and a secret is made if none is given.
type NewWebhook struct {
	URL    string      `json:"url" mask:"-"`
	Events []EventType `json:"events,omitzero"`
	Secret string      `json:"secret,omitzero" mask:"-"`
}

// Validate implements [Validator].
func (w NewWebhook) Validate() error {
	err := cmp.Or(checkDeliveryURL(w.URL), checkDeliverySecret(w.Secret), CheckCount("events", len(w.Events), MaxLabels))
	for _, event := range w.Events {
		err = cmp.Or(err, RequireOneOf("an event", event, WebhookEvents...))
	}
	return err
}

// The messages leave the address out, because it may hold a credential.
func checkDeliveryURL(address string) error {
	if err := RequireLine("url", address, MaxURL); err != nil {
		return err
	}
	if parsed, err := url.Parse(address); err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return Invalid.Errorf("url must be a whole address that begins https:// or http://")
	}
	return nil
}

func checkDeliverySecret(secret string) error {
	if secret == "" {
		return nil
	}
	return RequireLine("secret", secret, MaxWebhookSecret)
}

// WebhookEdit changes the fields that are present.
type WebhookEdit struct {
	ID     ID               `json:"id"`
	URL    Opt[string]      `json:"url,omitzero" mask:"-"`
	Events Opt[[]EventType] `json:"events,omitzero"`
	Secret string           `json:"secret,omitzero" mask:"-"`
	Active *bool            `json:"active,omitzero"`
}

// Validate implements [Validator].
func (e WebhookEdit) Validate() error {
	return NewWebhook{URL: e.URL.Or("https://unchanged"), Events: e.Events.Value, Secret: e.Secret}.Validate()
}

// WebhookPayload is the body of a delivery. One may come twice; Seq tells a repeat.
type WebhookPayload struct {
	Event     EventType     `json:"event"`
	Seq       int64         `json:"seq"`
	Timestamp Time          `json:"timestamp"` // of the event
	Task      Task          `json:"task"`      // as it is when the request is sent
	Agent     *WebhookAgent `json:"agent"`     // null where a person or the daemon acted
	Actor     Actor         `json:"actor"`
	// Reduced says that the receiver refused the event with the task's text, which has been left out.
	Reduced bool `json:"reduced,omitzero"`
}

// WebhookAgent is the agent that caused an event.
type WebhookAgent struct {
	ID          ID     `json:"id"`
	Name        string `json:"name"`
	DisplayName Text   `json:"display_name"`
}

// DeliveryFilter selects deliveries of one webhook or channel.
type DeliveryFilter struct {
	ID ID `json:"id"`
	Paging
}

// Delivery is one attempt to send something. A channel's has no payload, because that held an answer link.
type Delivery struct {
	ID         ID             `json:"id"`
	WebhookID  ID             `json:"webhook_id,omitzero"`
	ChannelID  ID             `json:"channel_id,omitzero"`
	Event      EventType      `json:"event"`
	Payload    jsontext.Value `json:"payload,omitzero"`
	StatusCode *int           `json:"status_code"` // null if no answer came
	Success    bool           `json:"success"`
	Error      Text           `json:"error"`
	CreatedAt  Time           `json:"created_at"`
}

// WebhookTested names a test message. It is not in the history.
const WebhookTested EventType = "webhook.test"
