package ingress

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"delta/protocol"
	"delta/store"
)

const toleranceSeconds = 300

// scheme is one way for a sender to prove itself.
type scheme struct {
	name       protocol.Scheme
	header     string // holds the proof
	deliveryID string // a header that stays the same when a delivery is sent again
	// busy is the answer to a sender that is too fast. Alertmanager tries again after a 503, but not after a 429.
	busy protocol.Code
	// verify returns the time that was signed, if the scheme signs one.
	verify func(proof string, m message) (signedAt string, genuine bool)
}

// message is a request as it arrived at a source.
type message struct {
	source *store.Source
	header http.Header
	body   []byte
}

var schemes = []scheme{
	{protocol.SchemeHMAC, protocol.IngressSignatureHeader, "", protocol.RateLimited, verifyTimed},
	{protocol.SchemeGitHub, "X-Hub-Signature-256", "X-GitHub-Delivery", protocol.RateLimited, verifyBody("sha256=")},
	{protocol.SchemeStandard, standardwebhooks.HeaderWebhookSignature, standardwebhooks.HeaderWebhookID, protocol.RateLimited, verifyStandard},
	{protocol.SchemeSentry, "Sentry-Hook-Signature", "", protocol.RateLimited, verifyBody("")},
	{protocol.SchemeGrafana, "X-Grafana-Alerting-Signature", "", protocol.RateLimited, verifyGrafana},
	{protocol.SchemeAlertmanager, "Authorization", "", protocol.Unavailable, verifyPassword},
}

func (m message) scheme() scheme {
	return schemes[slices.IndexFunc(schemes, func(s scheme) bool { return s.name == m.source.Settings.Scheme })]
}

// authenticate returns nil for a message that is genuine and fresh.
func (m message) authenticate(now protocol.Time) *rejection {
	s := m.scheme()
	header := cmp.Or(m.source.Settings.SignatureHeader, s.header)
	proof := m.header.Get(header)
	if proof == "" {
		return reject(protocol.IngressBadSignature, protocol.Unauthenticated, "the header %s is missing; this source uses the scheme %s", header, s.name)
	}
	signedAt, genuine := s.verify(proof, m)
	// An export leaves secrets out, and anyone can sign with none.
	if !genuine || m.source.Secret == "" {
		return reject(protocol.IngressBadSignature, protocol.Unauthenticated, "the header %s does not match; check the secret, and that the sender follows the scheme %s", header, s.name)
	}
	if signedAt == "" {
		return nil
	}
	seconds, err := strconv.ParseInt(signedAt, 10, 64)
	if at := now.Time().Unix(); err != nil || seconds < at-toleranceSeconds || seconds > at+toleranceSeconds {
		return reject(protocol.IngressStale, protocol.Unauthenticated, "the signed timestamp must be Unix seconds within %d of %d; check the sender's clock", toleranceSeconds, at)
	}
	return nil
}

// signedBy reports whether any of the hex signatures is the HMAC of prefix and the body.
func (m message) signedBy(prefix string, signatures ...string) bool {
	mac := hmac.New(sha256.New, []byte(m.source.Secret))
	mac.Write([]byte(prefix))
	mac.Write(m.body)
	want := mac.Sum(nil)
	return slices.ContainsFunc(signatures, func(signature string) bool {
		got, err := hex.DecodeString(signature)
		return err == nil && hmac.Equal(got, want)
	})
}

func verifyTimed(proof string, m message) (signedAt string, genuine bool) {
	var signatures []string
	for part := range strings.SplitSeq(proof, ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(part), "="); name {
		case "t":
			signedAt = value
		case "v1":
			signatures = append(signatures, value)
		}
	}
	return signedAt, signedAt != "" && m.signedBy(signedAt+".", signatures...)
}

func verifyBody(label string) func(string, message) (string, bool) {
	return func(proof string, m message) (string, bool) {
		signature, labelled := strings.CutPrefix(proof, label)
		return "", labelled && m.signedBy("", signature)
	}
}

// verifyStandard leaves the timestamp to its caller, because the library would read the system's clock.
func verifyStandard(_ string, m message) (string, bool) {
	webhook, err := standardwebhooks.NewWebhook(m.source.Secret)
	return m.header.Get(standardwebhooks.HeaderWebhookTimestamp), err == nil && webhook.VerifyIgnoringTimestamp(m.body, m.header) == nil
}

// verifyGrafana insists on a timestamp where the source names its header, and otherwise takes one if it is sent.
func verifyGrafana(proof string, m message) (string, bool) {
	named := m.source.Settings.TimestampHeader
	signedAt := m.header.Get(cmp.Or(named, "X-Grafana-Alerting-Timestamp"))
	if signedAt == "" {
		return "", named == "" && m.signedBy("", proof)
	}
	return signedAt, m.signedBy(signedAt+":", proof)
}

func verifyPassword(proof string, m message) (string, bool) {
	_, password, basic := (&http.Request{Header: m.header}).BasicAuth()
	if kind, token, _ := strings.Cut(proof, " "); !basic && strings.EqualFold(kind, "Bearer") {
		password = strings.TrimSpace(token)
	}
	// Hashing first hides the secret's length.
	got, want := sha256.Sum256([]byte(password)), sha256.Sum256([]byte(m.source.Secret))
	return "", hmac.Equal(got[:], want[:])
}

// newSecret suits every scheme: Standard Webhooks wants this prefix before base64, and hex digits are base64 too.
func newSecret() string { return "whsec_" + string(protocol.NewID()+protocol.NewID()) }

func checkSecret(scheme protocol.Scheme, secret string) error {
	if secret != strings.TrimSpace(secret) {
		return protocol.Invalid.Errorf("secret begins or ends with white space; remove it")
	}
	if scheme == protocol.SchemeStandard {
		if _, err := standardwebhooks.NewWebhook(secret); err != nil {
			return protocol.Invalid.Errorf("a secret for the scheme %s must be whsec_ and then base64", scheme)
		}
	}
	return protocol.RequireLine("secret", secret, protocol.MaxNote)
}
