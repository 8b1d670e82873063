package ingress_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func with(scheme protocol.Scheme, secret string) func(*protocol.NewSource) {
	return func(s *protocol.NewSource) { s.Scheme, s.Secret, s.Template.Content = scheme, secret, "signed" }
}

func hexMAC(secret, text string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(text))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

// post returns the HTTP status, and the status in the source's log.
func post(d *Daemon, source protocol.Source, body string, headers ...string) string {
	d.T.Helper()
	status, _ := d.HTTP(http.MethodPost, source.IngestPath, body, headers...)
	return fmt.Sprint(status, " ", latest(d, source).Status)
}

func latest(d *Daemon, source protocol.Source) protocol.IngressDelivery {
	d.T.Helper()
	return Call(d.Operator, protocol.SourcesDeliveries, protocol.LogPage{ID: source.ID})[0]
}

// The first two are published by GitHub and by Standard Webhooks.
func TestSignatureVectors(t *testing.T) {
	t.Parallel()
	d := Start(t)
	const a1 = "185a3c425ccce7036fe134d53c7ed19eb144ec7375b8b282a2226dd6354c49d9"
	for _, vector := range []struct {
		scheme       protocol.Scheme
		secret, body string
		at           int64
		headers      []string
		want         string
	}{
		// This body is not JSON, which is found out only once the signature has been accepted.
		{protocol.SchemeGitHub, "It's a Secret to Everybody", "Hello, World!", 0,
			[]string{"X-Hub-Signature-256", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}, "400 bad_json"},
		{protocol.SchemeStandard, "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", `{"test": 2432232314}`, 1614265330, []string{
			"webhook-id", "msg_p5jXN8AQM9LWM0D4loKWxJek", "webhook-timestamp", "1614265330",
			"webhook-signature", "v1a,c2tpcHBlZA== v1,b2xkZXI= v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
		}, "201 created"},
		{protocol.SchemeSentry, "delta-test", `{"a":1}`, 0, []string{"Sentry-Hook-Signature", a1}, "201 created"},
		{protocol.SchemeGrafana, "delta-test", `{"a":1}`, 0, []string{"X-Grafana-Alerting-Signature", a1}, "201 created"},
		{protocol.SchemeGrafana, "delta-test", `{"a":1}`, 1700000000, []string{
			"X-Grafana-Alerting-Timestamp", "1700000000",
			"X-Grafana-Alerting-Signature", "432bd9566072afe965c0503cb043db0e4103e5291c98eeb6e946a0e0ec30b6cd",
		}, "201 created"},
		{protocol.SchemeHMAC, "delta-test", `{"a":1}`, 1700000000,
			[]string{protocol.IngressSignatureHeader, "t=1700000000, v1=00, v1=" + hexMAC("delta-test", `1700000000.{"a":1}`)}, "201 created"},
	} {
		name := string(vector.scheme)
		source := d.Operator.NewSource(string(protocol.NewID()), with(vector.scheme, vector.secret))
		Equal(t, name+", unsigned", post(d, source, vector.body), "401 bad_signature")
		Equal(t, name+", altered", post(d, source, vector.body+" ", vector.headers...), "401 bad_signature")
		if vector.at != 0 {
			for _, off := range []int64{-301, 301} {
				d.Jump(time.Unix(vector.at+off, 0).Sub(d.Now().Time()))
				Equal(t, name+", out of time", post(d, source, vector.body, vector.headers...), "401 stale_timestamp")
			}
			d.Jump(-time.Second)
		}
		Equal(t, name, post(d, source, vector.body, vector.headers...), vector.want)
	}
}

func TestAlertmanagerSendsItsSecret(t *testing.T) {
	t.Parallel()
	d := Start(t)
	source := d.Operator.NewSource("alerts", with(protocol.SchemeAlertmanager, ""))
	basic := func(password string) string {
		return "Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+password))
	}
	for _, wrong := range []string{"Bearer", "Bearer x", source.Secret, basic(""), basic(source.Secret + "x")} {
		Equal(t, wrong, post(d, source, `{}`, "Authorization", wrong), "401 bad_signature")
	}
	Equal(t, "bearer", post(d, source, `{"n":1}`, "Authorization", "Bearer "+source.Secret), "201 created")
	Equal(t, "basic", post(d, source, `{"n":2}`, "Authorization", basic(source.Secret)), "201 created")
}

func TestGrafanaMayRenameItsHeaders(t *testing.T) {
	t.Parallel()
	d := Start(t)
	source := d.Operator.NewSource("grafana", with(protocol.SchemeGrafana, ""), func(s *protocol.NewSource) {
		s.SignatureHeader, s.TimestampHeader = "X-Sig", "X-When"
	})
	now := fmt.Sprint(d.Now().Time().Unix())
	Equal(t, "with no timestamp", post(d, source, `{}`, "X-Sig", hexMAC(source.Secret, `{}`)), "401 bad_signature")
	Equal(t, "with one", post(d, source, `{}`, "X-When", now, "X-Sig", hexMAC(source.Secret, now+`:{}`)), "201 created")
}

func TestASecretIsShownOnceAndRotationEndsIt(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		old := d.Operator.NewSource("ci")
		d.Ingest(old, `{"title":"one"}`)
		rotated := Call(d.Operator, protocol.SourcesUpdate, protocol.SourceEdit{ID: "CI", RotateSecret: true})
		status, _ := d.Deliver(old, `{"title":"two"}`)
		Equal(t, "the old secret", status, http.StatusUnauthorized)
		d.Ingest(rotated, `{"title":"two"}`)

		shown, err := protocol.Marshal([]any{
			Call(d.Operator, protocol.SourcesUpdate, protocol.SourceEdit{ID: old.ID, Name: protocol.Set("builds")}),
			Call(d.Operator, protocol.SourcesList, protocol.None{}), Call(d.Operator, protocol.SourcesGet, protocol.ByID{ID: old.ID[:8]}),
			Call(d.Operator, protocol.SourcesDeliveries, protocol.LogPage{ID: old.ID}), Call(d.Operator, protocol.EventsList, protocol.EventFilter{}),
		})
		Must(t, err)
		Lacks(t, string(shown)+d.Log(), old.Secret, rotated.Secret)
		Refused(d.Operator, protocol.SourcesUpdate, protocol.SourceEdit{ID: old.ID, Scheme: protocol.Set(protocol.SchemeStandard), Secret: "not base64!"},
			protocol.Invalid, "whsec_")
	})
}
