package ingress

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"delta/protocol"
	"delta/store"
)

// FuzzSignatureHeader checks that no scheme accepts a header that does not hold the one right proof.
func FuzzSignatureHeader(f *testing.F) {
	const secret, now, body = "c2VjcmV0IG9mIGEgdGVzdA==", 1700000000, `{"a":1}`
	mac := func(key, text string) []byte {
		h := hmac.New(sha256.New, []byte(key))
		h.Write([]byte(text))
		return h.Sum(nil)
	}
	overBody := hex.EncodeToString(mac(secret, body))
	standard := base64.StdEncoding.EncodeToString(mac("secret of a test", fmt.Sprint("id.", now, ".", body)))
	timed := hex.EncodeToString(mac(secret, fmt.Sprint(now, ".", body)))
	for _, seed := range []string{
		fmt.Sprint("t=", now, ",v1=", timed), "sha256=" + overBody, overBody, "v1a,x v1," + standard, "Bearer " + secret, "t=,v1=", "Basic Og==", "sha256=",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, proof string) {
		for _, s := range schemes {
			header := http.Header{"Webhook-Id": {"id"}, "Webhook-Timestamp": {fmt.Sprint(now)}}
			header.Set(s.header, proof)
			m := message{&store.Source{Secret: secret, Settings: protocol.SourceSettings{Scheme: s.name}}, header, []byte(body)}
			if m.authenticate(now*1000) != nil {
				continue
			}
			_, password, _ := (&http.Request{Header: header}).BasicAuth()
			want := map[protocol.Scheme]string{protocol.SchemeHMAC: timed, protocol.SchemeStandard: standard, protocol.SchemeAlertmanager: secret}[s.name]
			if want == "" {
				want = overBody
			}
			if !strings.Contains(strings.ToLower(proof+password), strings.ToLower(want)) {
				t.Fatalf("%s accepted %q", s.name, proof)
			}
		}
	})
}

// FuzzPayloadPath checks that a path is only ever a list of names, whatever gjson would make of its characters.
func FuzzPayloadPath(f *testing.F) {
	for _, name := range []string{"title", "*", "#", "@this", "a|b", `\`, "#(x=1)", "[a]", "{a}", "!true", "0", "語"} {
		f.Add(name, "value")
	}
	for c := range rune(0x80) {
		f.Add(string(c)+"a"+string(c), string(c))
	}
	f.Fuzz(func(t *testing.T, name, value string) {
		body, err := json.Marshal(map[string]map[string]string{"a": {name: value}, "b": {"x" + name: "other"}})
		if err != nil || name == "" || strings.Contains(name, ".") {
			t.Skip()
		}
		p, rejected := parsePayload(body)
		if rejected != nil {
			t.Fatal(rejected.err)
		}
		if found, absent := p.text("a."+name), p.at("b."+name); found != value || absent.Exists() {
			t.Fatalf("in %s: found %q and %q", body, found, absent.Raw)
		}
	})
}
