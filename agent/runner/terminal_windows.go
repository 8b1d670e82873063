package runner

import (
	"context"
	"errors"
	"os"

	"delta/agent/runner/sandbox"
)

func runOnOwnTerminal(context.Context, sandbox.Policy, []string, *os.File, *os.File) error {
	return errors.New("there is no shell in a workspace on Windows; run Delta in WSL 2")
}
