package daemon_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestListeningBeyondLoopbackNeedsTLSOrAProxy(t *testing.T) {
	t.Parallel()
	allowed := func(config daemon.Config) bool {
		_, err := config.ListenAddress()
		return err == nil
	}
	for _, address := range []string{"", "127.0.0.1:0", "[::1]:0"} {
		Equal(t, address, allowed(daemon.Config{Listen: address}), true)
	}
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "192.0.2.1:0"} {
		Equal(t, address, allowed(daemon.Config{Listen: address}), false)
		Equal(t, address+" with TLS", allowed(daemon.Config{Listen: address, TLSCert: "c.pem"}), true)
		Equal(t, address+" behind a proxy", allowed(daemon.Config{Listen: address, BehindProxy: true}), true)
	}
}

// issueCertificate writes a new self-signed certificate with its key, and returns a client that trusts only it.
func issueCertificate(t *testing.T, path string, serial int64) *http.Client {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	Must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(serial), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	Must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	Must(t, err)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	Must(t, os.WriteFile(path, both, 0o600))
	Must(t, os.Chtimes(path, time.Time{}, time.Unix(serial, 0)))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(both)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

func openWebsocket(d *Daemon, over *http.Client, key string) (*websocket.Conn, int) {
	conn, response, _ := websocket.Dial(d.T.Context(), d.URL+protocol.Prefix+protocol.WebsocketPath, //nolint:bodyclose // Dial closes it
		&websocket.DialOptions{HTTPClient: over, HTTPHeader: http.Header{protocol.KeyHeader: {key}}})
	if conn != nil {
		d.T.Cleanup(func() { _ = conn.CloseNow() })
	}
	if response == nil {
		return nil, 0
	}
	return conn, response.StatusCode
}

func TestTLSFollowsItsCertificate(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "both.pem")
	first := issueCertificate(t, path, 1)
	d := Start(t, Configure(func(c *daemon.Config) { c.TLSCert, c.TLSKey = path, path }))
	connects := func(over *http.Client) bool {
		conn, _ := openWebsocket(d, over, d.Operator.Key)
		return conn != nil
	}
	Equal(t, "the address is https", strings.HasPrefix(d.PublicURL(), "https://127.0.0.1:"), true)
	Equal(t, "with the first certificate", connects(first), true)

	Must(t, os.WriteFile(path, []byte("half written"), 0o600))
	Equal(t, "while the file is broken", connects(first), true)
	Contains(t, d.Log(), "keeping the earlier TLS certificate")

	second := issueCertificate(t, path, 2)
	Equal(t, "with the renewed certificate", connects(second), true)
	Equal(t, "with the replaced certificate", connects(first), false)
}

func TestAKeyInAURLIsNoKey(t *testing.T) {
	t.Parallel()
	d := Start(t)
	key := d.Worker("api-1").Key
	for _, path := range []string{"/v1/tasks", "/v1/ws"} {
		status, _ := d.HTTP("GET", path+"?key="+key+"&api_key="+key+"&access_token="+key, "")
		Equal(t, path, status, http.StatusUnauthorized)
	}
}

func TestEachKeyHasARateLimitOfItsOwn(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		eager, calm := d.Worker("eager"), d.Worker("calm")
		var err error
		for calls := 0; err == nil && calls < 10000; calls++ {
			_, err = protocol.AgentsMe.Call(t.Context(), eager, protocol.None{})
		}
		Equal(t, "refusal", protocol.CodeOf(err), protocol.RateLimited)
		Contains(t, err.Error(), "eager", "5 calls a second")
		Call(calm, protocol.AgentsMe, protocol.None{})
	}, Configure(func(c *daemon.Config) { c.CallsPerSecond = 5 }))
}

func TestEachKeyHasAConnectionLimitOfItsOwn(t *testing.T) {
	t.Parallel()
	d := Start(t, Configure(func(c *daemon.Config) { c.ConnectionsPerKey = 2 }))
	eager, calm := d.Worker("eager"), d.Worker("calm")
	status := func(c *Caller) int {
		_, status := openWebsocket(d, nil, c.Key)
		return status
	}
	first, _ := openWebsocket(d, nil, eager.Key)
	Equal(t, "the second", status(eager), http.StatusSwitchingProtocols)
	Equal(t, "the third", status(eager), http.StatusTooManyRequests)
	Equal(t, "another key's", status(calm), http.StatusSwitchingProtocols)

	Must(t, first.Close(websocket.StatusNormalClosure, ""))
	// The daemon counts a connection until its side has wound down, and gives no sign of that.
	for giveUp := time.Now().Add(Patience); status(eager) != http.StatusSwitchingProtocols; {
		Equal(t, "a closed connection frees its place", time.Now().Before(giveUp), true)
	}
}
