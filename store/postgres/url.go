package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// No error here quotes the URL, because any part of a malformed one could be the password.
var errMalformedURL = errors.New("the database's URL is malformed; write postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=verify-full, " +
	"with characters such as @ / ? # % in the password percent-encoded")

// pgxParameter finds the parameter that an error of pgx's is about.
var pgxParameter = regexp.MustCompile(`\b(port|connect_timeout|ssl(mode|cert|certmode|key|rootcert|password|negotiation)|` +
	`target_session_attrs|service|(min|max)_protocol_version|channel_binding|require_auth)\b`)

// unsupported lists the parameters of libpq's that Delta cannot honour, each with the values that ask for nothing.
// To pass over one of these in silence could leave a connection less safe than its URL says.
var unsupported = map[string][]string{
	"gssencmode": {"disable", "prefer"}, "gssdelegation": {"0"}, "gsslib": nil,
	"requirepeer": nil, "requiressl": {"0"}, "sslcrl": nil, "sslcrldir": nil, "sslkeylogfile": nil,
	"replication": {"0", "false", "off", "no"}, "scram_client_key": nil, "scram_server_key": nil,
	"oauth_issuer": nil, "oauth_client_id": nil, "oauth_client_secret": nil, "oauth_scope": nil,
}

var tlsVersions = map[string]uint16{
	"tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
}

func parseURL(location string) (*pgx.ConnConfig, error) {
	config, err := parseWithPgx(location)
	if err != nil {
		return nil, err
	}
	// pgx leaves the parameters that it does not know among the server's settings, and the server would refuse them.
	rest := parameters(config.RuntimeParams)
	if err := rest.refuseUnsupported(); err != nil {
		return nil, err
	}
	if err := rest.applyHostAddresses(config); err != nil {
		return nil, err
	}
	if err := rest.applyKeepalives(config); err != nil {
		return nil, err
	}
	if err := rest.applyTLSVersions(config); err != nil {
		return nil, err
	}
	rest.take("sslcompression")     // servers have refused it since PostgreSQL 14
	rest.take("load_balance_hosts") // there is one primary, in whatever order the hosts are tried
	if len(hosts(config)) > 1 {
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	config.RuntimeParams = rest.serverSettings()
	return config, nil
}

func parseWithPgx(location string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(location)
	if file, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, fmt.Errorf("the database's URL names a file that cannot be read: %w", file)
	}
	if err != nil {
		message := err.Error()
		afterURL := message[strings.LastIndexByte(message, '`')+1:]
		if name := pgxParameter.FindString(afterURL); name != "" {
			return nil, fmt.Errorf("check the %s: %w", name, errMalformedURL)
		}
		return nil, errMalformedURL
	}
	// A password with a bare @ or / spills into the names that follow it, which errors do quote.
	if strings.Contains(config.Host+config.Database, "@") {
		return nil, errMalformedURL
	}
	// With no host name, pgx has chosen a unix socket, and so no TLS. The addresses then stand for the names.
	addresses := config.RuntimeParams["hostaddr"]
	network, _ := pgconn.NetworkAddress(config.Host, config.Port)
	if addresses != "" && !strings.Contains(addresses, "/") && network == "unix" {
		return parseWithPgx(withHost(location, addresses))
	}
	return config, nil
}

func withHost(location, host string) string {
	separator := "?"
	if strings.Contains(location, "?") {
		separator = "&"
	}
	return location + separator + "hostaddr=&host=" + url.QueryEscape(host)
}

type hostAndPort struct {
	host string
	port uint16
}

// hosts lists the servers in the URL's order. pgx has an entry for each way to try one, such as with TLS and without.
func hosts(config *pgx.ConnConfig) []hostAndPort {
	list := []hostAndPort{{config.Host, config.Port}}
	for _, fallback := range config.Fallbacks {
		list = append(list, hostAndPort{fallback.Host, fallback.Port})
	}
	return slices.Compact(list)
}

// parameters are those of a URL that have not been dealt with yet.
type parameters map[string]string

func (p parameters) take(name string) string {
	value := p[name]
	delete(p, name)
	return value
}

func badValue(name, wanted string) error {
	return fmt.Errorf("in the database's URL, %s must be %s", name, wanted)
}

func (p parameters) refuseUnsupported() error {
	for _, name := range slices.Sorted(maps.Keys(unsupported)) {
		value, harmless := p.take(name), unsupported[name]
		if value == "" || slices.Contains(harmless, value) {
			continue
		}
		if len(harmless) > 0 {
			return fmt.Errorf("the database's URL has %s, which Delta takes only as %s", name, strings.Join(harmless, " or "))
		}
		return fmt.Errorf("the database's URL has %s, which Delta does not take", name)
	}
	return nil
}

// applyHostAddresses connects to the given addresses, and keeps the names for TLS and the password file.
func (p parameters) applyHostAddresses(config *pgx.ConnConfig) error {
	given := p.take("hostaddr")
	if given == "" {
		return nil
	}
	addresses, servers := strings.Split(given, ","), hosts(config)
	if len(addresses) != len(servers) {
		return badValue("hostaddr", "one address for each host")
	}
	byName := map[string][]string{}
	for i, address := range addresses {
		if address == "" {
			continue
		}
		if _, err := netip.ParseAddr(address); err != nil {
			return badValue("hostaddr", "a numeric address")
		}
		byName[servers[i].host] = append(byName[servers[i].host], address)
	}
	lookUp := config.LookupFunc
	config.LookupFunc = func(ctx context.Context, host string) ([]string, error) {
		if known := byName[host]; known != nil {
			return known, nil
		}
		return lookUp(ctx, host)
	}
	return nil
}

func (p parameters) applyKeepalives(config *pgx.ConnConfig) error {
	numbers := map[string]int{"keepalives": 1, "keepalives_idle": 2, "keepalives_interval": 1, "keepalives_count": 3}
	for name := range numbers {
		value := p.take(name)
		if value == "" {
			continue
		}
		number, err := strconv.ParseUint(value, 10, 31)
		if err != nil {
			return badValue(name, "a whole number")
		}
		numbers[name] = int(number)
	}
	dialer := &net.Dialer{KeepAlive: -1}
	if numbers["keepalives"] != 0 {
		dialer.KeepAliveConfig = net.KeepAliveConfig{
			Enable:   true,
			Idle:     time.Duration(numbers["keepalives_idle"]) * time.Second,
			Interval: time.Duration(numbers["keepalives_interval"]) * time.Second,
			Count:    numbers["keepalives_count"],
		}
	}
	config.DialFunc = dialer.DialContext
	return nil
}

func (p parameters) applyTLSVersions(config *pgx.ConnConfig) error {
	least, err := p.takeTLSVersion("ssl_min_protocol_version")
	if err != nil {
		return err
	}
	most, err := p.takeTLSVersion("ssl_max_protocol_version")
	if err != nil {
		return err
	}
	configs := []*tls.Config{config.TLSConfig}
	for _, fallback := range config.Fallbacks {
		configs = append(configs, fallback.TLSConfig)
	}
	for _, c := range configs {
		if c != nil {
			c.MinVersion, c.MaxVersion = least, most
		}
	}
	return nil
}

// takeTLSVersion returns zero, which is Go's default, if none is given.
func (p parameters) takeTLSVersion(name string) (uint16, error) {
	value := p.take(name)
	version, known := tlsVersions[strings.ToLower(value)]
	if value != "" && !known {
		return 0, badValue(name, "TLSv1.2 or TLSv1.3")
	}
	return version, nil
}

func (p parameters) serverSettings() map[string]string {
	settings := map[string]string{
		"application_name": "deltad",
		// Each query is written for one index, and is planned once. A plan made while a table is small must hold when it is large.
		"plan_cache_mode": "force_generic_plan", "enable_seqscan": "off", "jit": "off",
		"max_parallel_workers_per_gather": "0",
		// The server drops a daemon whose machine has gone.
		"tcp_keepalives_idle": "10", "tcp_keepalives_interval": "5", "tcp_keepalives_count": "3",
	}
	if name := p.take("fallback_application_name"); name != "" {
		settings["application_name"] = name
	}
	maps.Copy(settings, p)
	settings["client_encoding"] = "UTF8"
	return settings
}
