package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"delta/agent/mcp"
	"delta/agent/runner/sandbox"
	"delta/protocol"
)

const (
	// greetingPatience ends the wait for a program that does not speak the protocol.
	greetingPatience = 2 * time.Minute
	// acpPatience is how long an agent has to answer a cancellation, and to exit once its input is closed.
	acpPatience = time.Second
)

func (s *setup) runACP(ctx context.Context) (Result, error) {
	arguments := s.arguments
	if !s.acp {
		arguments = geminiACPArguments(s)
	}
	agentInput, requests, err := os.Pipe()
	if err != nil {
		return Result{}, fmt.Errorf("%w: %w", ErrNotStarted, err)
	}
	defer requests.Close()
	replies, agentOutput := io.Pipe()
	client := newACPClient(s)
	connection := acp.NewClientSideConnection(client, requests, replies)
	connection.SetLogger(slog.New(slog.DiscardHandler))

	// The agent outlives ctx for a moment, to hear that it is cancelled and report its usage.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	var complaints tail
	exited := make(chan error, 1)
	go func() {
		stderr := io.MultiWriter(&complaints, s.stderr)
		messages := acpMessages(agentOutput, stderr)
		err := s.run(running, sandbox.Command{Args: arguments, Stdin: agentInput, Stdout: messages, Stderr: stderr})
		messages.flush()
		agentInput.Close()
		agentOutput.Close()
		exited <- err
	}()
	// This also ends a write to an agent that does not read.
	stopLate := context.AfterFunc(ctx, func() {
		if s.mustBeKilled() {
			stop()
		}
		time.AfterFunc(acpPatience, stop)
	})
	defer stopLate()

	err = client.converse(ctx, connection)
	requests.Close()
	replies.Close()
	time.AfterFunc(acpPatience, stop)
	exit := <-exited

	result := client.finish(err, complaints.String())
	result.Usage = s.finalUsage(result.Usage)
	if errors.Is(exit, ErrNotStarted) {
		return Result{Session: s.Session}, exit
	}
	if errors.Is(err, ErrCannotResume) && result.Outage == "" {
		result.Session = ""
	} else if errors.Is(err, ErrCannotResume) {
		err = errors.New(result.Outage)
	}
	return result, err
}

// acpMessages passes on the protocol's messages, and keeps whatever else an agent prints for the log.
func acpMessages(connection, log io.Writer) *lineWriter {
	return &lineWriter{each: func(line string) {
		if gjson.Get(line, "jsonrpc").Exists() {
			fmt.Fprintln(connection, line)
		} else {
			fmt.Fprintln(log, line)
		}
	}}
}

// converse opens a session and sends the prompt.
func (c *acpClient) converse(ctx context.Context, agent *acp.ClientSideConnection) error {
	session, err := c.openSession(ctx, agent)
	if err != nil {
		return err
	}
	c.begin(ctx, session)
	running := context.WithoutCancel(ctx) // the prompt ends with the agent's answer, or its exit
	stop := context.AfterFunc(ctx, func() {
		if !c.setup.mustBeKilled() {
			_ = agent.Cancel(running, acp.CancelNotification{SessionId: session}) // it is stopped next anyway
		}
	})
	defer stop()
	response, err := agent.Prompt(running, acp.PromptRequest{SessionId: session, Prompt: []acp.ContentBlock{acp.TextBlock(c.setup.Prompt)}})
	if err != nil {
		return err
	}
	c.noteTokens(response.Usage)
	if response.StopReason != acp.StopReasonEndTurn {
		return fmt.Errorf("the agent stopped early: %s", response.StopReason)
	}
	return nil
}

func (c *acpClient) openSession(ctx context.Context, agent *acp.ClientSideConnection) (acp.SessionId, error) {
	ctx, cancel := context.WithTimeout(ctx, greetingPatience)
	defer cancel()
	greeting, err := agent.Initialize(ctx, acp.InitializeRequest{
		ProtocolVersion: acp.ProtocolVersionNumber,
		ClientInfo:      &acp.Implementation{Name: "delta", Version: protocol.Version},
	})
	if err != nil {
		return "", fmt.Errorf("%w: it did not answer in the Agent Client Protocol; does it need an argument such as --acp? %w", ErrNotStarted, err)
	}

	s := c.setup
	server := &acp.McpServerStdio{Name: mcp.Name, Command: s.Deltad, Args: serverArguments, Env: []acp.EnvVariable{}}
	for name, value := range s.runVariables() {
		server.Env = append(server.Env, acp.EnvVariable{Name: name, Value: value})
	}
	servers := []acp.McpServer{{Stdio: server}}
	session := acp.SessionId(s.Session)
	switch {
	case session == "":
		created, err := agent.NewSession(ctx, acp.NewSessionRequest{Cwd: s.Policy.Dir, McpServers: servers})
		if err != nil {
			return "", fmt.Errorf("%w: %w", ErrNotStarted, err)
		}
		return created.SessionId, nil
	case greeting.AgentCapabilities.SessionCapabilities.Resume != nil:
		_, err = agent.ResumeSession(ctx, acp.ResumeSessionRequest{SessionId: session, Cwd: s.Policy.Dir, McpServers: servers})
	case greeting.AgentCapabilities.LoadSession:
		_, err = agent.LoadSession(ctx, acp.LoadSessionRequest{SessionId: session, Cwd: s.Policy.Dir, McpServers: servers})
	default:
		return "", ErrCannotResume
	}
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrCannotResume, err)
	}
	return session, nil
}

// acpFailure returns an agent's error in its own words.
func acpFailure(refusal *acp.RequestError) string {
	data := gjson.ParseBytes(refusal.Data)
	detail := cmp.Or(data.Get("details").String(), data.Get("message").String(), data.Get("error").String(), data.Str)
	if detail == "" {
		return refusal.Message
	}
	return refusal.Message + ": " + detail
}
