package protocol

import "github.com/go-json-experiment/json/jsontext"

// Names on the wire.
const (
	Prefix            = "/v1"
	WebsocketPath     = "/ws"
	KeyHeader         = "X-Agent-Key"
	IdempotencyHeader = "Idempotency-Key"
	PreferHeader      = "Prefer"
	// PreferSparse asks for answers in the form of [MarshalSparse].
	PreferSparse = "omit-values=defaults"

	MethodSubscribe   = "events.subscribe"
	MethodUnsubscribe = "events.unsubscribe"
	MethodCancel      = "cancel" // its params are {"id": the id of a call that is waiting}
	NotifyEvent       = "event"
	NotifyEvents      = "events"
	NotifySignal      = "signal"

	// CloseRevoked is the websocket close code for a key or session that has ended.
	CloseRevoked = 4401
)

// Subscription starts the event stream on a websocket.
type Subscription struct {
	After   *int64 `json:"after,omitzero"`   // absent: from now on
	Batch   bool   `json:"batch,omitzero"`   // "events" notifications, each with a list, instead of "event"
	Signals bool   `json:"signals,omitzero"` // "signal" notifications too; coordinators and above
}

// Subscribed says where the stream starts, and how far the history reaches.
type Subscribed struct {
	After int64 `json:"after"`
	Head  int64 `json:"head"`
	Now   Time  `json:"now"`
}

// EventBatch is the params of an "events" notification.
type EventBatch struct {
	Events []Event `json:"events"`
}

// SignalType names a passing change.
type SignalType string

// LeaseRenewed carries a [Renewal].
const LeaseRenewed SignalType = "lease.renewed"

// Signal is news too frequent and too slight for the history. A slow reader may miss some.
type Signal struct {
	Type   SignalType     `json:"type"`
	TaskID ID             `json:"task_id"`
	Data   jsontext.Value `json:"data"`
}

// Renewal is a lease after a heartbeat.
type Renewal struct {
	Generation     int64 `json:"claim_generation"`
	LeaseExpiresAt Time  `json:"lease_expires_at"`
	LeaseSeconds   int   `json:"lease_seconds"`
	LastActivityAt Time  `json:"last_activity_at"`
}

// RPCError is a JSON-RPC 2.0 error. Data is the same refusal that REST would send.
type RPCError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    *Error `json:"data"`
}
