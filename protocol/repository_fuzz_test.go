package protocol_test

import (
	"strings"
	"testing"

	"delta/protocol"
)

func FuzzEachSpellingOfARemoteIsTheSame(f *testing.F) {
	f.Add("Ada/Shop")
	f.Add("../a//b/")
	f.Fuzz(func(t *testing.T, place string) {
		protocol.CanonicalRemote(place)
		if strings.ContainsAny(place, "%?#:") || strings.ContainsFunc(place, func(r rune) bool { return r < ' ' || r == 0x7f }) {
			return // these mean something else in a URL
		}
		web := protocol.CanonicalRemote("https://Git.invalid:8443/" + place + "/shop")
		ssh := protocol.CanonicalRemote("git@git.invalid:a/../" + place + "/shop.git/")
		if web != ssh {
			t.Errorf("%q is not %q", web, ssh)
		}
	})
}
