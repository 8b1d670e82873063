package protocol

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Operations on ingress sources. A source's name, or the first eight digits of its id, works wherever its id does,
// except in its ingest_path, to which senders post with no key.
var (
	SourcesList = declare[None, []Source](Spec{Name: "ingress.list", Route: "GET /ingress-sources", Role: Admin,
		Help: "List ingress sources."})
	SourcesGet = declare[ByID, Source](Spec{Name: "ingress.get", Route: "GET /ingress-sources/{id}", Role: Admin,
		Help: "Read an ingress source."})
	SourcesCreate = declare[NewSource, Source](Spec{Name: "ingress.create", Route: "POST /ingress-sources", Role: Admin, Creates: true, Secret: true,
		Help: "Add an ingress source. Its secret is in the reply, and nowhere else."})
	SourcesUpdate = declare[SourceEdit, Source](Spec{Name: "ingress.update", Route: "PUT /ingress-sources/{id}", Role: Admin, Secret: true,
		Help: "Change an ingress source. A new secret ends the old one at once."})
	SourcesDelete = declare[ByID, OK](Spec{Name: "ingress.delete", Route: "DELETE /ingress-sources/{id}", Role: Admin,
		Help: "Remove an ingress source and its deliveries. Its tasks stay untrusted."})
	SourcesDeliveries = declare[LogPage, []IngressDelivery](Spec{Name: "ingress.deliveries", Route: "GET /ingress-sources/{id}/deliveries", Role: Admin,
		Help: "List what was posted to a source, newest first, without the payloads."})
	SourcesTest = declare[SourceTest, SourcePreview](Spec{Name: "ingress.test", Route: "POST /ingress-sources/{id}/test", Role: Admin, ReadOnly: true,
		MaxBytes: longestEscape*MaxPayloadBytes + MaxBodyBytes,
		Help:     "Show the tasks that a payload would make. Nothing changes."})
	SourcesPresets = declare[None, []Preset](Spec{Name: "ingress.presets", Route: "GET /ingress-presets", Role: Admin,
		Help: "List the ready-made kinds of source."})
)

// Events about ingress sources carry a [Subject].
const (
	SourceCreated  EventType = "ingress.created"
	SourceUpdated  EventType = "ingress.updated"
	SourceDeleted  EventType = "ingress.deleted"
	SourceReceived EventType = "ingress.received" // a signed delivery; the note is its status
)

// Limits on ingress.
const (
	MaxPayloadBytes   = 5 << 20
	MaxPayloadDepth   = 64
	MaxPayloadItems   = 1000 // in the list that a template's each names
	MaxFilters        = 10
	MaxPath           = 200
	MaxTemplateLabels = 10
)

// Scheme is how a sender proves itself.
type Scheme string

// The schemes.
const (
	SchemeHMAC         Scheme = "hmac-sha256"
	SchemeGitHub       Scheme = "github"
	SchemeStandard     Scheme = "standard"
	SchemeSentry       Scheme = "sentry"
	SchemeGrafana      Scheme = "grafana"
	SchemeAlertmanager Scheme = "alertmanager"
)

// Schemes lists the schemes, the default first.
var Schemes = []Scheme{SchemeHMAC, SchemeGitHub, SchemeStandard, SchemeSentry, SchemeGrafana, SchemeAlertmanager}

// IngressSignatureHeader carries what [SignIngress] returns.
const IngressSignatureHeader = "X-Delega-Ingress-Signature"

// SignIngress signs a payload for a source with the default scheme.
func SignIngress(secret string, at Time, payload []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "%d.%s", at.Time().Unix(), payload)
	return fmt.Sprintf("t=%d,v1=%x", at.Time().Unix(), mac.Sum(nil))
}

// Source turns signed payloads into tasks.
type Source struct {
	Resource
	SourceSettings
	ProjectName    Text   `json:"default_project_name"`
	AssigneeName   Text   `json:"default_assignee_name"`
	IngestPath     string `json:"ingest_path"`
	IngestURL      string `json:"ingest_url"`
	DeliveryCount  int64  `json:"delivery_count"` // signed ones
	LastDeliveryAt Time   `json:"last_delivery_at"`
	Secret         string `json:"secret,omitzero" mask:"-"`
	Masking
}

// SourceSettings say who may post, what becomes a task, and where that goes.
type SourceSettings struct {
	Name     string       `json:"name"`
	Scheme   Scheme       `json:"scheme,omitzero"`
	Template TaskTemplate `json:"template,omitzero"`
	Filters  []Filter     `json:"filters"`
	Project  ID           `json:"default_project_id"`
	Assignee ID           `json:"default_assignee_agent_id"`
	// Grafana lets its user name these headers.
	SignatureHeader string `json:"signature_header,omitzero"`
	TimestampHeader string `json:"timestamp_header,omitzero"`
}

// Check refuses settings that are not complete and sound.
func (s SourceSettings) Check() error {
	for _, header := range []string{s.SignatureHeader, s.TimestampHeader} {
		if header != "" && s.Scheme != SchemeGrafana {
			return Invalid.Errorf("signature_header and timestamp_header are only for the scheme %s", SchemeGrafana)
		}
		if header != "" && CheckName(header) != nil {
			return Invalid.Errorf("%.80q is not the name of a header", header)
		}
	}
	return cmp.Or(
		RequireLine("name", s.Name, MaxSetupName),
		RequireOneOf("scheme", s.Scheme, Schemes...),
		s.Template.Validate(),
		checkEach("filters", s.Filters, MaxFilters),
	)
}

// TaskTemplate makes a task from a payload. A placeholder is a dotted path, in which numbers index lists.
type TaskTemplate struct {
	Content     Template `json:"content,omitzero"`
	Description Template `json:"description,omitzero"`
	Priority    *int     `json:"priority,omitzero"`
	Labels      []string `json:"labels,omitzero"`
	DedupeKey   Template `json:"dedupe_key,omitzero"`
	// Each is the path of a list. Every item of it is then filtered and made into a task as if it were the payload.
	Each string `json:"each,omitzero"`
}

// Validate implements [Validator].
func (t TaskTemplate) Validate() error {
	err := cmp.Or(
		RequireText("template.content", t.Content, MaxContent),
		CheckText("template.description", t.Description, MaxContent),
		CheckText("template.dedupe_key", t.DedupeKey, MaxContent),
		CheckGivenRange("template.priority", t.Priority, FirstPriority, LastPriority),
		CheckCount("template.labels", len(t.Labels), MaxTemplateLabels),
		CheckLabels(t.Labels),
	)
	if t.Each != "" {
		err = cmp.Or(err, checkPath("template.each", t.Each))
	}
	return err
}

func checkPath(field, path string) error {
	if path != "" && slices.Contains(strings.Split(path, "."), "") {
		return Invalid.Errorf("%s must be names and numbers joined by single dots, such as jobs.0.state, not %.40q", field, path)
	}
	return RequireLine(field, path, MaxPath)
}

// Filter is one test of a payload. Equality is strict about type.
type Filter struct {
	Path  string     `json:"path"`
	Op    Comparison `json:"op"`
	Value Value      `json:"value,omitzero"`
}

// Validate implements [Validator].
func (f Filter) Validate() error {
	return cmp.Or(checkPath("path", f.Path), f.Op.check(f.Value, Eq, Neq, OneOf, Exists, NotExists))
}

// Preset is a ready-made kind of source.
type Preset struct {
	Name     string       `json:"name"`
	Help     string       `json:"help"`
	Setup    string       `json:"setup"` // what to do on the sender's side
	Scheme   Scheme       `json:"scheme"`
	Template TaskTemplate `json:"template"`
	Filters  []Filter     `json:"filters"`
}

// NewSource asks for a source. A preset fills in the scheme and the template's fields where they are absent, and puts
// its filters before those given.
type NewSource struct {
	SourceSettings
	Preset string `json:"preset,omitzero"`
	Secret string `json:"secret,omitzero" mask:"-"` // where the sender chooses it
	Active *bool  `json:"active,omitzero"`
}

// SourceEdit changes the fields that are present. The template and the filters are replaced whole.
type SourceEdit struct {
	ID              ID                `json:"id"`
	Name            Opt[string]       `json:"name,omitzero"`
	Scheme          Opt[Scheme]       `json:"scheme,omitzero"`
	Template        Opt[TaskTemplate] `json:"template,omitzero"`
	Filters         Opt[[]Filter]     `json:"filters,omitzero"`
	Project         Opt[ID]           `json:"default_project_id,omitzero"`
	Assignee        Opt[ID]           `json:"default_assignee_agent_id,omitzero"`
	SignatureHeader Opt[string]       `json:"signature_header,omitzero"`
	TimestampHeader Opt[string]       `json:"timestamp_header,omitzero"`
	Active          *bool             `json:"active,omitzero"`
	Secret          string            `json:"secret,omitzero" mask:"-"`
	RotateSecret    bool              `json:"rotate_secret,omitzero"`
}

// Validate implements [Validator].
func (e SourceEdit) Validate() error {
	if e.RotateSecret && e.Secret != "" {
		return Invalid.Errorf("give secret or rotate_secret, not both")
	}
	return nil
}

// IngressStatus is what became of a delivery.
type IngressStatus string

// The statuses. The first three are accepted, and the rest refused.
const (
	IngressCreated      IngressStatus = "created"
	IngressDuplicate    IngressStatus = "duplicate"
	IngressFiltered     IngressStatus = "filtered"
	IngressBadJSON      IngressStatus = "bad_json"
	IngressTooDeep      IngressStatus = "too_deep"
	IngressTooMany      IngressStatus = "too_many_items"
	IngressBlankTitle   IngressStatus = "blank_title"
	IngressBadSignature IngressStatus = "bad_signature"
	IngressStale        IngressStatus = "stale_timestamp"
	IngressTooLarge     IngressStatus = "too_large"
	IngressRateLimited  IngressStatus = "rate_limited"
)

// Refused reports whether the sender got an error.
func (s IngressStatus) Refused() bool {
	return s != IngressCreated && s != IngressDuplicate && s != IngressFiltered
}

// Receipt answers a delivery that was accepted.
type Receipt struct {
	Status  IngressStatus `json:"status"`
	TaskID  ID            `json:"task_id,omitzero"`
	TaskIDs []ID          `json:"task_ids,omitzero"` // all of them, where it made more than one
}

// HTTPStatus is 201 if a task was made.
func (r Receipt) HTTPStatus() int {
	if r.Status == IngressCreated {
		return http.StatusCreated
	}
	return http.StatusOK
}

// IngressDelivery is one row of a source's log. It quotes nothing from the payload.
type IngressDelivery struct {
	ID         ID            `json:"id"`
	SourceID   ID            `json:"source_id"`
	Status     IngressStatus `json:"status"`
	Detail     Text          `json:"detail"`
	TaskID     ID            `json:"task_id"`
	TaskNumber int64         `json:"task_number,omitzero"`
	BodySHA256 Text          `json:"body_sha256"`
	BodyBytes  int64         `json:"body_bytes"`
	CreatedAt  Time          `json:"created_at"`
}

// SourceTest tries a payload on a source. It needs no signature.
type SourceTest struct {
	ID      ID     `json:"id"`
	Payload string `json:"payload"` // the body, as text
}

// longestEscape is the most bytes that JSON needs for one byte of a string.
const longestEscape = len(`\u0000`)

// Validate implements [Validator].
func (t SourceTest) Validate() error {
	// A byte that was not UTF-8 arrives as U+FFFD, which is two bytes longer.
	size := len(t.Payload) - 2*strings.Count(t.Payload, "\uFFFD")
	if size > MaxPayloadBytes {
		return TooLarge.Errorf("the payload is larger than the limit of %d bytes", MaxPayloadBytes)
	}
	return nil
}

// SourcePreview is what a payload would come to. Its tasks hold outside text.
type SourcePreview struct {
	Status IngressStatus `json:"status"`
	Detail Text          `json:"detail"` // why it would make no task, or fewer than it has items
	Tasks  []TaskFields  `json:"tasks"`  // with names in place of ids
}
