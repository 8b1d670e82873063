package clustertest

import (
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	. "delta/daemon/daemontest"
)

// proxy passes each connection to the next of its servers that takes it, as a load balancer does.
type proxy struct {
	net.Listener
	network string
	servers []string
	turn    atomic.Int64
	// While silence is locked, no byte and no closing gets through, as when a cable is pulled.
	silence sync.RWMutex
}

func newProxy(t *testing.T, network string, servers ...string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	p := &proxy{Listener: listener, network: network, servers: servers}
	go func() {
		for caller, err := p.Accept(); err == nil; caller, err = p.Accept() {
			go p.serve(caller)
		}
	}()
	return p
}

func (p *proxy) serve(caller net.Conn) {
	for range p.servers {
		if server, err := net.Dial(p.network, p.servers[int(p.turn.Add(1))%len(p.servers)]); err == nil {
			go p.pass(server, caller)
			p.pass(caller, server)
			return
		}
	}
	_ = caller.Close()
}

func (p *proxy) pass(to io.WriteCloser, from io.Reader) {
	defer func() { _ = to.Close() }()
	for buffer := make([]byte, 16<<10); ; {
		n, ended := from.Read(buffer)
		p.silence.RLock()
		_, err := to.Write(buffer[:n])
		p.silence.RUnlock()
		if errors.Join(ended, err) != nil {
			return
		}
	}
}
