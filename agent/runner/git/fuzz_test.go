package git

import (
	"net/url"
	"strings"
	"testing"
)

func FuzzAnAddressLosesItsPassword(f *testing.F) {
	f.Add("ada", "p@ss:/?")
	f.Fuzz(func(t *testing.T, user, password string) {
		const secret = "s3cret"
		for _, scheme := range []string{"https", "ssh"} {
			address := url.URL{Scheme: scheme, User: url.UserPassword(user, password+secret+password), Host: "git.invalid", Path: "/shop"}
			public := PublicAddress(address.String())
			if strings.Count(public, secret) > strings.Count(user, secret) || !strings.HasSuffix(public, "git.invalid/shop") {
				t.Errorf("%s became %s", &address, public)
			}
		}
	})
}
