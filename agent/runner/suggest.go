package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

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

// Cautions says what about the repository would surprise the person once tasks run and land.
func (s *Site) Cautions(ctx context.Context) ([]string, error) {
	var cautions []string
	repository, way := s.repository, s.project.Land
	uncommitted, err := repository.Uncommitted(ctx)
	if err != nil {
		return nil, err
	}
	if len(uncommitted) > 0 {
		cautions = append(cautions, fmt.Sprintf("Tasks start from the commits of %s, so they will not see your uncommitted %s.", repository.Base, workspace.Named(uncommitted)))
	}
	if way == protocol.LandLocal && !strings.HasPrefix(repository.BaseRef, "refs/heads/") {
		cautions = append(cautions, fmt.Sprintf("Nothing can land on %s, which is not a local branch. Choose another --base, or another --land.", repository.Base))
	}
	if (way == protocol.LandPush || way == protocol.LandPR) && repository.Upstream.Remote == "" {
		cautions = append(cautions, fmt.Sprintf("Nothing can land until %s has an upstream. Set one with: git push -u origin %[1]s", repository.Base))
	}
	return cautions, nil
}
