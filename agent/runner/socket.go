package runner

import (
	"context"
	"net"
	"net/http"
	"time"

	"delta/protocol"
	"delta/protocol/client"
)

// runSocket is a run's only way to Delta. To the command it looks like a daemon's home.
type runSocket struct {
	folder temporaryFolder
	home   client.Home
	server *http.Server
}

func (s *Site) serveRunSocket(ctx context.Context, task protocol.Task) (*runSocket, error) {
	proxy, err := s.Daemon.RunProxy(task.ID, task.ClaimGeneration)
	if err != nil {
		return nil, err
	}
	folder, err := s.makeTemporaryFolder(ctx)
	if err != nil {
		return nil, err
	}
	socket := &runSocket{folder: folder, home: client.Home(folder.path), server: &http.Server{Handler: proxy, ReadHeaderTimeout: time.Minute}}
	listener, err := net.Listen("unix", socket.home.Socket())
	if err != nil {
		folder.remove()
		return nil, err
	}
	go socket.server.Serve(listener) //nolint:errcheck // it only ever says that it was closed
	return socket, nil
}

func (s *runSocket) close() {
	_ = s.server.Close()
	s.folder.remove()
}
