package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"
)

// listen opens the socket and the TCP address. The home folder is locked, so a socket file that is there is a dead one.
func (d *Daemon) listen(ctx context.Context) ([]net.Listener, error) {
	var listener net.ListenConfig
	tcp, err := listener.Listen(ctx, "tcp", cmp.Or(d.config.Listen, DefaultListen))
	if err != nil && d.config.Listen == "" {
		tcp, err = listener.Listen(ctx, "tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	d.URL = "http://" + tcp.Addr().String()
	if err := d.recordProcess(); err != nil {
		return nil, errors.Join(err, tcp.Close())
	}

	path := d.config.Home.Socket()
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(err, tcp.Close())
	}
	socket, err := listener.Listen(ctx, "unix", path)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w; a socket's path may have about 100 bytes, so a shorter --home may help", err), tcp.Close())
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, socket.Close(), tcp.Close())
	}
	return []net.Listener{socket, tcp}, nil
}

func (d *Daemon) newHTTPServer() *http.Server {
	return &http.Server{
		Handler:           d.api,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      90 * time.Second, // a wait takes up to 50
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(d.config.Log.Handler(), slog.LevelWarn),
	}
}
