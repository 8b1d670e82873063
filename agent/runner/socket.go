package runner

import (
	"errors"
	"net"
	"net/http"
	"os"
	"runtime"
	"time"

	"delta/protocol"
	"delta/protocol/client"
)

// runSocket is a run's only way to Delta. To the command it looks like a daemon's home.
type runSocket struct {
	home   client.Home
	server *http.Server
}

func serveRunSocket(daemon *client.Client, task protocol.Task) (*runSocket, error) {
	proxy, err := daemon.RunProxy(task.ID, task.ClaimGeneration)
	if err != nil {
		return nil, err
	}
	// Not TMPDIR: a socket's path must be short, and /tmp is the one place that other runs cannot see into.
	parent := "/tmp"
	if runtime.GOOS == "windows" {
		parent = ""
	}
	folder, err := os.MkdirTemp(parent, "delta-run-")
	if err != nil {
		return nil, err
	}
	s := &runSocket{home: client.Home(folder), server: &http.Server{Handler: proxy, ReadHeaderTimeout: time.Minute}}
	listener, err := net.Listen("unix", s.home.Socket())
	if err != nil {
		return nil, errors.Join(err, os.Remove(folder))
	}
	go s.server.Serve(listener) //nolint:errcheck // it only ever says that it was closed
	return s, nil
}

func (s *runSocket) close() {
	_ = s.server.Close()
	_ = os.RemoveAll(string(s.home)) // what stays is small, and in a temporary folder
}
