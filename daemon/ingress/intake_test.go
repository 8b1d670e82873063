package ingress_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestStalledUploadsNeitherFillMemoryNorBlockTheSender(t *testing.T) {
	t.Parallel()
	d := Start(t)
	source := d.Operator.NewSource("ci")
	const uploads, fit = 30, 25
	almostAll := make([]byte, protocol.MaxPayloadBytes-1)
	answers := make(chan int, uploads)
	for range uploads {
		conn, err := net.Dial("tcp", strings.TrimPrefix(d.URL, "http://"))
		Must(t, err)
		defer func() { _ = conn.Close() }()
		_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n", source.IngestPath, conn.RemoteAddr(), protocol.MaxPayloadBytes)
		Must(t, err)
		_, _ = conn.Write(almostAll) // fails if it is cut off meanwhile
		go func() {
			if reply, err := http.ReadResponse(bufio.NewReader(conn), nil); err == nil {
				answers <- reply.StatusCode
				_ = reply.Body.Close()
			}
		}()
	}
	for range uploads - fit {
		select {
		case status := <-answers:
			Equal(t, "an upload that was cut off", status, http.StatusTooManyRequests)
		case <-time.After(Patience):
			t.Fatal("more uploads are held than there is room for")
		}
	}
	signed := d.Ingest(source, `{"title":"signed","padding":"`+strings.Repeat("x", 4<<20)+`"}`)
	Equal(t, "a large signed delivery", signed.Content, "signed")
}
