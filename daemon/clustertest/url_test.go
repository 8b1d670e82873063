package clustertest

import (
	"net/url"
	"testing"

	. "delta/daemon/daemontest"
	"delta/store/pgcluster"
)

func TestAURLMayHoldLibpqsOwnParameters(t *testing.T) {
	t.Parallel()
	location := Postgres(t) + "&keepalives=1&keepalives_idle=30&keepalives_interval=10&keepalives_count=5&gssencmode=disable" +
		"&fallback_application_name=mine&sslcompression=0&load_balance_hosts=random&ssl_min_protocol_version=TLSv1.2&tcp_user_timeout=9000"
	d := Start(t, OnDatabase(location))
	Equal(t, "the first task", d.Operator.NewTask("Deploy").Number, 1)
}

func TestOfSeveralHostsTheOneThatTakesWritesIsUsed(t *testing.T) {
	t.Parallel()
	location, err := url.Parse(Postgres(t))
	Must(t, err)
	replica, err := pgcluster.Start("default_transaction_read_only=on", "fsync=off")
	Must(t, err)
	t.Cleanup(func() { Must(t, replica.Stop()) })
	query := location.Query()
	query.Set("host", replica.Dir+","+query.Get("host"))
	location.RawQuery = query.Encode()

	d := Start(t, OnDatabase(location.String()))
	Equal(t, "the first task", d.Operator.NewTask("Deploy").Number, 1)
}
