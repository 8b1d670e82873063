package api

import (
	"net/netip"
	"strings"
)

const forwardedHeader = "X-Forwarded-For"

// Origin is where a call over TCP came from.
type Origin struct {
	// Connection is the address and port of the connection's other end.
	Connection netip.AddrPort
	// Address is the caller's own: the connection's, or the one that a proxy names. It is zero if that is no address.
	Address netip.Addr
	// SameMachine says that the call came over loopback, and through no proxy that says so.
	SameMachine bool
}

// Origin believes a proxy only on loopback, or where the settings say that there is one.
func (c *Call) Origin() Origin {
	connection, _ := netip.ParseAddrPort(c.remote) // zero for the socket
	address := connection.Addr().Unmap()
	believed := address.IsLoopback() || c.server.BehindProxy
	if len(c.forwarded) == 0 || !believed {
		return Origin{Connection: connection, Address: address, SameMachine: address.IsLoopback()}
	}
	return Origin{Connection: connection, Address: lastForwarded(c.forwarded)}
}

// lastForwarded reads what the nearest proxy added. All that comes before it is the caller's own word.
func lastForwarded(headers []string) netip.Addr {
	list := headers[len(headers)-1]
	last := strings.TrimSpace(list[strings.LastIndexByte(list, ',')+1:])
	withPort, err := netip.ParseAddrPort(last)
	if err == nil {
		return withPort.Addr().Unmap()
	}
	address, _ := netip.ParseAddr(last) // zero for anything else
	return address.Unmap()
}
