package mcp_test

import (
	"context"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"delta/agent/mcp"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

// session is a client of one server.
type session struct {
	*sdk.ClientSession
	t *testing.T
	// leave closes the client, and returns once the server has ended.
	leave func()
}

func connect(t *testing.T, transport sdk.Transport, version string) *sdk.ClientSession {
	t.Helper()
	client, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).
		Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	Must(t, err)
	return client
}

// serve runs a server in this process, on the daemon's driven clock.
func serve(t *testing.T, d *Daemon, as protocol.Invoker, changes ...func(*mcp.Options)) session {
	t.Helper()
	options := mcp.Options{Daemon: as, Home: d.Home, Title: "A test", Clock: d.Clock}
	for _, change := range changes {
		change(&options)
	}
	ours, theirs := sdk.NewInMemoryTransports()
	ended := make(chan error, 1)
	go func() { ended <- mcp.Serve(context.WithoutCancel(t.Context()), theirs, options) }()
	s := session{ClientSession: connect(t, ours, ""), t: t}
	s.leave = sync.OnceFunc(func() {
		_ = s.Close()
		Must(t, <-ended)
	})
	t.Cleanup(s.leave)
	return s
}

func program(d *Daemon, agent string, env ...string) *exec.Cmd {
	command := exec.Command(Binary(d.T, "deltad"), "mcp", "--agent", agent, "--home", string(d.Home))
	command.Env = append([]string{"HOME=" + d.T.TempDir()}, env...)
	return command
}

// launch runs the built program.
func launch(t *testing.T, command *exec.Cmd, version string) session {
	t.Helper()
	s := session{ClientSession: connect(t, &sdk.CommandTransport{Command: command, TerminateDuration: Patience}, version), t: t}
	s.leave = sync.OnceFunc(func() { _ = s.Close() })
	t.Cleanup(s.leave)
	return s
}

func (s session) try(tool, arguments string) (text string, failed bool) {
	s.t.Helper()
	result, err := s.CallTool(s.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: jsontext.Value(arguments)})
	Must(s.t, err)
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

// call runs a tool that must succeed, with a result that holds each of the texts.
func (s session) call(tool, arguments string, saying ...string) string {
	s.t.Helper()
	text, failed := s.try(tool, arguments)
	if failed {
		s.t.Fatalf("%s %s: %s", tool, arguments, text)
	}
	Contains(s.t, text, saying...)
	return text
}

func (s session) refused(tool, arguments string, saying ...string) {
	s.t.Helper()
	text, failed := s.try(tool, arguments)
	if !failed {
		s.t.Fatalf("%s %s succeeded: %s", tool, arguments, text)
	}
	Contains(s.t, text, saying...)
}

func (s session) tools() (tools []*sdk.Tool, names string) {
	s.t.Helper()
	list, err := s.ListTools(s.t.Context(), nil)
	Must(s.t, err)
	for _, tool := range list.Tools {
		names += " " + tool.Name
	}
	return list.Tools, strings.TrimSpace(names)
}
