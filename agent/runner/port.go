package runner

import (
	"net"
	"sync"
)

// portsInUse are those that live commands were given. The system would offer one again until something listens on it.
var portsInUse sync.Map

// reservePort returns a TCP port that nothing listens on.
func reservePort() (port int, release func(), err error) {
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return 0, nil, err
		}
		port := listener.Addr().(*net.TCPAddr).Port
		if err := listener.Close(); err != nil {
			return 0, nil, err
		}
		_, taken := portsInUse.LoadOrStore(port, true)
		if !taken {
			return port, func() { portsInUse.Delete(port) }, nil
		}
	}
}
