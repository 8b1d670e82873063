package postgres

import (
	"strings"
	"testing"
)

func FuzzNoErrorQuotesThePassword(f *testing.F) {
	f.Add("p@ss/", "sslmode=disable")
	f.Add("", "hostaddr=127.0.0.1&keepalives_idle=x&ssl_min_protocol_version=TLSv1.2")
	f.Fuzz(func(t *testing.T, start, parameters string) {
		const secret = "s3cret"
		if strings.Contains(start+parameters, secret) {
			t.Skip()
		}
		_, err := parseURL("postgres://ada:" + start + secret + "@db.invalid/delta?" + parameters)
		if err != nil && strings.Contains(err.Error(), secret) {
			t.Error(err)
		}
	})
}
