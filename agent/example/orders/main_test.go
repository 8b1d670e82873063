package main

import (
	"bytes"
	"log"
	"os"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

func TestTheSecondOrderRecallsTheFirst(t *testing.T) {
	d := Start(t)
	d.Worker("shop")
	for name, value := range map[string]string{client.EnvHome: string(d.Home), client.EnvAgent: "shop", client.EnvURL: "", client.EnvKey: "", "MODEL": ""} {
		t.Setenv(name, value)
	}
	var printed strings.Builder
	log.SetOutput(&printed)
	log.SetFlags(0)
	Must(t, run(t.Context()))
	Equal(t, "output", printed.String(), "order 1042 for Acme (a new customer)\norder 1043 for Acme (earlier: Shipped 40 hinges to Acme as order 1042)\n")
	Equal(t, "commits", len(Call(d.Operator, protocol.CommitsSearch, protocol.CommitFilter{Workflow: "fulfil"})), 2)
}

func TestItStaysShort(t *testing.T) {
	source, err := os.ReadFile("main.go")
	Must(t, err)
	if lines := bytes.Count(source, []byte("\n")); lines >= 80 {
		t.Fatalf("the example has %d lines", lines)
	}
}
