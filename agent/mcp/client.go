package mcp

import (
	"context"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// clientTraits are what a harness was seen to do with a call.
type clientTraits struct {
	callTimeout time.Duration // unless its settings say otherwise
	// A result is no sure way to the model: Gemini CLI tells it to distrust one, and Codex gives it to a script, which
	// may drop it. So a person's words are left for the hook to repeat.
	unsureResults bool
}

var (
	knownClients = map[string]clientTraits{
		"claude-code":           {callTimeout: 660 * time.Second},
		"codex-mcp-client":      {callTimeout: 300 * time.Second, unsureResults: true},
		"gemini-cli-mcp-client": {callTimeout: 600 * time.Second, unsureResults: true},
	}
	unknownClient = clientTraits{callTimeout: 35 * time.Second}
)

type clientKey struct{}

func clientOf(request *sdk.CallToolRequest) clientTraits {
	info := request.ClientInfo()
	if info == nil {
		return unknownClient
	}
	traits, known := knownClients[info.Name]
	if !known {
		return unknownClient
	}
	return traits
}

func clientIn(ctx context.Context) clientTraits {
	traits, _ := ctx.Value(clientKey{}).(clientTraits)
	return traits
}
