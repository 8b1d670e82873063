package notify

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"delta/protocol"
	"delta/store"
)

// These are functions of the address alone: nothing is looked up or dialled.
func TestAKeysAddressMustBePublic(t *testing.T) {
	admin, operator := &store.Actor{Role: protocol.Admin}, &store.Actor{Role: protocol.Operator}
	for host, public := range map[string]bool{
		"93.184.215.14": true, "[2606:4700::1]": true,
		"127.0.0.1": false, "0.0.0.0": false, "10.1.2.3": false, "172.16.0.1": false, "192.168.1.1": false, "169.254.1.1": false,
		"100.64.0.1": false, "224.0.0.1": false, "[::1]": false, "[fd00::1]": false, "[fe80::1]": false,
		"[::ffff:10.0.0.1]": false, "[64:ff9b::a00:1]": false, "[2002:a00:1::]": false,
	} {
		network := map[bool]string{false: "tcp4", true: "tcp6"}[host[0] == '[']
		created, dialled := checkAddress(admin, "https://"+host+"/hook"), publicAddresses().Safe(network, host+":8443", nil)
		if (created == nil) != public || (dialled == nil) != public || checkAddress(operator, "http://"+host) != nil {
			t.Errorf("%s: public is %v, but creating gave %v and dialling %v", host, public, created, dialled)
		}
	}
	for address, allowed := range map[string]bool{
		"https://hooks.invalid": true, "http://hooks.invalid": false, "https://LocalHost./x": false, "https://app.localhost": false,
	} {
		if err := checkAddress(admin, address); (err == nil) != allowed {
			t.Errorf("%s: allowed is %v, but got %v", address, allowed, err)
		}
	}
}

func TestTheAddressIsCheckedAgainWhenDialling(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	s := newSender()
	defer s.close()
	forOperator := s.send(t.Context(), &message{url: server.URL, header: http.Header{}})
	forKey := s.send(t.Context(), &message{url: server.URL, header: http.Header{}, publicOnly: true})
	if forOperator.problem != "" || forKey.problem != "its host does not resolve to a public address" || requests.Load() != 1 {
		t.Errorf("for an operator %+v, for a key %+v, and %d requests", forOperator, forKey, requests.Load())
	}
}

func FuzzNtfyAddress(f *testing.F) {
	for _, seed := range []string{"https://ntfy.sh/topic", "https://user:pass@example.com/below/a-topic/?x=1", "https://example.com/a%2Fb", "://"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		server, topic, err := splitTopic(address)
		if err != nil || (protocol.NewChannel{Name: "phone", Kind: protocol.NtfyChannel, URL: address}).Validate() != nil {
			return
		}
		given, _ := url.Parse(address) // it has just been parsed
		if posted, err := url.Parse(server); err != nil || posted.Host != given.Host || posted.Path+topic != strings.TrimRight(given.Path, "/") {
			t.Fatalf("%q is read as the topic %q on %q (%v)", address, topic, server, err)
		}
	})
}
