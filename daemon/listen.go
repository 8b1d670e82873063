package daemon

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"delta/daemon/peer"
	"delta/protocol"
)

// ListenAddress resolves the address to listen on. It refuses one where keys would cross a network in the clear.
func (c Config) ListenAddress() (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", cmp.Or(c.Listen, DefaultListen))
	switch {
	case err != nil:
		return nil, protocol.Invalid.Errorf("listen: %v", err)
	case !address.IP.IsLoopback() && c.TLSCert == "" && !c.BehindProxy:
		return nil, protocol.Invalid.Errorf("listening on %s would let keys cross the network in the clear; "+
			"set tls_cert and tls_key, or behind_proxy if a proxy ends TLS", c.Listen)
	}
	return address, nil
}

// listenTCP opens the address, and sets the daemon's URL.
func (d *Daemon) listenTCP() (net.Listener, error) {
	address, err := d.config.ListenAddress()
	if err != nil {
		return nil, err
	}
	secure, err := d.config.tlsConfig()
	if err != nil {
		return nil, err
	}
	tcp, err := net.ListenTCP("tcp", address)
	if err != nil && d.config.Listen == "" {
		tcp, err = net.ListenTCP("tcp", &net.TCPAddr{IP: address.IP})
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	host, _, _ := net.SplitHostPort(cmp.Or(d.config.Listen, DefaultListen)) // it has been resolved
	if address.IP == nil || address.IP.IsUnspecified() {
		name, _ := os.Hostname() // localhost will do
		host = cmp.Or(name, "localhost")
	}
	host = net.JoinHostPort(host, strconv.Itoa(tcp.Addr().(*net.TCPAddr).Port))
	if secure == nil {
		d.URL = "http://" + host
		return tcp, nil
	}
	d.URL = "https://" + host
	return tls.NewListener(tcp, secure), nil
}

// listenLocally opens the socket. The home folder is locked, so a socket file that is there is a dead one.
func (d *Daemon) listenLocally(ctx context.Context) (net.Listener, error) {
	if err := d.recordProcess(); err != nil {
		return nil, err
	}
	path := d.config.Home.Socket()
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	socket, err := new(net.ListenConfig).Listen(ctx, "unix", path)
	if err != nil {
		return nil, fmt.Errorf("%w; a socket's path may have about 100 bytes, so a shorter --home may help", err)
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return socket, nil
}

func (d *Daemon) newHTTPServer() *http.Server {
	return &http.Server{
		Handler:           d.api,
		ConnContext:       peer.WithPID,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      90 * time.Second, // a wait takes up to 50
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(d.config.Log.Handler(), slog.LevelWarn),
	}
}
