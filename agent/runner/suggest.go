package runner

import (
	"context"
	"os"
	"path/filepath"
	"regexp"

	"delta/agent/runner/workspace"
	"delta/protocol"
)

// convention is the usual command of repositories that have a file, and in it any given pattern.
type convention struct {
	file, pattern, command string
}

var (
	usualSetups = []convention{
		{file: "pnpm-lock.yaml", command: "pnpm install --frozen-lockfile"},
		{file: "yarn.lock", command: "yarn install --frozen-lockfile"},
		{file: "package-lock.json", command: "npm ci"},
		{file: "uv.lock", command: "uv sync"},
	}
	usualChecks = []convention{
		{file: "Makefile", pattern: `(?m)^test *:`, command: "make test"},
		{file: "go.mod", command: "go test ./..."},
		{file: "Cargo.toml", command: "cargo test"},
		{file: "package.json", pattern: `"test" *: *"(?:[^e]|e[^c])`, command: "npm test"}, // npm's placeholder is an echo
		{file: "uv.lock", pattern: `name = "pytest"`, command: "uv run pytest"},
	}
)

// Suggest returns settings for a person to start from, for the repository that a folder is in. base may be empty.
func Suggest(ctx context.Context, dir, base string) (protocol.ProjectSettings, error) {
	repository, err := workspace.Open(ctx, dir, base)
	if err != nil {
		return protocol.ProjectSettings{}, err
	}
	defer repository.Close()
	return protocol.ProjectSettings{
		Name: filepath.Base(repository.Top), Base: repository.Base, Land: protocol.LandLocal,
		Setup: usualCommand(repository.Top, usualSetups), Check: usualCommand(repository.Top, usualChecks),
	}, nil
}

func usualCommand(top string, conventions []convention) string {
	for _, c := range conventions {
		content, err := os.ReadFile(filepath.Join(top, c.file))
		if err == nil && regexp.MustCompile(c.pattern).Match(content) {
			return c.command
		}
	}
	return ""
}

// Uncommitted names the files of the person's checkout whose present state no task sees. It is empty if there are none.
func (s *Site) Uncommitted(ctx context.Context) (string, error) {
	files, err := s.repository.Uncommitted(ctx)
	return workspace.Named(files), err
}
