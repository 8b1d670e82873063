package postgres

import (
	"crypto/tls"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAParameterThatCannotBeHonouredIsNamed(t *testing.T) {
	for query, want := range map[string]string{
		"gssencmode=require":           "gssencmode, which Delta takes only as disable or prefer",
		"sslcrl=/etc/root.crl":         "sslcrl, which Delta does not take",
		"oauth_client_secret=hunter2":  "oauth_client_secret, which",
		"keepalives_idle=soon":         "keepalives_idle must be a whole number",
		"hostaddr=db.invalid":          "hostaddr must be a numeric address",
		"hostaddr=127.0.0.1,127.0.0.2": "hostaddr must be one address for each host",
		"ssl_min_protocol_version=1.3": "ssl_min_protocol_version must be",
		"sslmode=verify":               "check the sslmode",
		"target_session_attrs=master":  "check the target_session_attrs",
	} {
		_, err := parseURL("postgres://delta:hunter2@db.invalid/delta?" + query)
		if message := fmt.Sprint(err); !strings.Contains(message, want) || strings.Contains(message, "hunter2") {
			t.Errorf("%s: got %q, want %q and no password", query, message, want)
		}
	}
}

func TestHostaddrSkipsTheLookupAndKeepsTheNameForTLS(t *testing.T) {
	config, err := parseURL("postgres://db.invalid/delta?hostaddr=127.0.0.9&sslmode=verify-full&ssl_min_protocol_version=TLSv1.3")
	if err != nil {
		t.Fatal(err)
	}
	addresses, err := config.LookupFunc(t.Context(), config.Host)
	if err != nil || !slices.Equal(addresses, []string{"127.0.0.9"}) {
		t.Errorf("the host is at %v (%v)", addresses, err)
	}
	if config.TLSConfig.ServerName != "db.invalid" || config.TLSConfig.MinVersion != tls.VersionTLS13 {
		t.Errorf("TLS expects %q, from version %x", config.TLSConfig.ServerName, config.TLSConfig.MinVersion)
	}

	config, err = parseURL("postgres:///delta?host=/run/none&hostaddr=127.0.0.9&sslmode=require")
	if err != nil {
		t.Fatal(err)
	}
	if config.Host != "127.0.0.9" || config.TLSConfig == nil {
		t.Errorf("with no host name, it goes to %s, with TLS %v", config.Host, config.TLSConfig)
	}
}
