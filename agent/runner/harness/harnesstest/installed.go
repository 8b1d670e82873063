package harnesstest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const (
	// EnvPrefix names the npm prefix folder in which the harnesses are installed.
	EnvPrefix = "DELTA_HARNESSES"
	// EnvRequired makes a test fail where it would be skipped for lack of a harness.
	EnvRequired = "DELTA_REQUIRE_HARNESSES"

	envIsolated = "DELTA_LOOPBACK_ONLY"
)

// Main is the TestMain of a package that uses [Install]. Where the harnesses are installed, it runs the tests in a
// network namespace that has only loopback.
func Main(m *testing.M) {
	if os.Getenv(EnvPrefix) == "" || os.Getenv(envIsolated) != "" {
		m.Run()
		return
	}
	tests := exec.Command("bwrap", append([]string{"--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", "--"}, os.Args...)...)
	tests.Env = append(os.Environ(), envIsolated+"=1")
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	err := tests.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "the real harnesses are tested in bubblewrap:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Installation is a harness as a person would have it, but set to use a scripted model.
type Installation struct {
	// Program is the path of the harness, which is also first on the PATH of Env.
	Program string
	// Home is a scratch home folder.
	Home string
	// Env is the whole environment.
	Env []string
}

// Install sets up claude, codex, gemini, opencode or copilot in a new home folder. It skips the test where the harness is absent.
func Install(t testing.TB, name string, model *Model) Installation {
	t.Helper()
	program := find(t, name)
	node, err := exec.LookPath("node")
	must(t, err)
	// Codex refuses a home under the temporary folder, and the sandbox has a /tmp of its own.
	home, err := os.MkdirTemp("/var/tmp", "delta-home-") //nolint:usetesting // see above
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })

	bin := filepath.Join(home, "bin")
	must(t, os.Mkdir(bin, 0o755))
	must(t, os.Symlink(program, filepath.Join(bin, name)))
	must(t, os.Symlink(node, filepath.Join(bin, "node")))
	i := Installation{
		Program: filepath.Join(bin, name),
		Home:    home,
		Env:     []string{"HOME=" + home, "PATH=" + bin + ":/usr/bin:/bin", "LANG=C.UTF-8", "SHELL=/bin/bash"},
	}
	i.WriteFile(t, ".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	i.configure(t, name, model.URL)
	return i
}

func find(t testing.TB, name string) string {
	t.Helper()
	platform := "linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	// npm skips the install scripts that would link the native programs.
	inPackage := map[string]string{
		"claude":   "@anthropic-ai/claude-code-" + platform + "/claude",
		"codex":    ".bin/codex",
		"gemini":   ".bin/gemini",
		"opencode": "opencode-" + platform + "/bin/opencode",
		"copilot":  "@github/copilot-" + platform + "/copilot",
	}
	prefix := os.Getenv(EnvPrefix)
	program := filepath.Join(prefix, "node_modules", inPackage[name])
	_, err := os.Stat(program)
	if prefix == "" || err != nil {
		message := fmt.Sprintf("%s is not installed in the npm prefix that %s names; see docs/harnesses.md", name, EnvPrefix)
		if os.Getenv(EnvRequired) != "" {
			t.Fatal(message)
		}
		t.Skip(message)
	}
	if os.Getenv(envIsolated) == "" {
		t.Fatal("this package's TestMain must call harnesstest.Main")
	}
	return program
}

func (i *Installation) configure(t testing.TB, name, url string) {
	switch name {
	case "claude":
		i.Env = append(i.Env, "ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL="+url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
		i.WriteFile(t, ".claude.json", `{"hasCompletedOnboarding":true}`)
	case "codex":
		i.Env = append(i.Env, "OPENAI_API_KEY=dummy")
		i.WriteFile(t, ".codex/config.toml", fmt.Sprintf(codexSettings, url))
	case "gemini":
		i.Env = append(i.Env, "GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL="+url)
		i.WriteFile(t, ".gemini/settings.json", geminiSettings)
	case "opencode":
		i.Env = append(i.Env, "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1")
		i.WriteFile(t, ".config/opencode/opencode.json", fmt.Sprintf(opencodeSettings, url))
	case "copilot":
		i.Env = append(i.Env, "COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_PROVIDER_BASE_URL="+url+"/v1", "COPILOT_MODEL=scripted")
	}
}

const codexSettings = `model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`

const geminiSettings = `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "maxAttempts": 1}
}
`

const opencodeSettings = `{
  "$schema": "https://opencode.ai/config.json",
  "model": "scripted/scripted",
  "provider": {"scripted": {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "%s/v1", "apiKey": "dummy"},
    "models": {"scripted": {"cost": {"input": 1, "output": 2}}}
  }}
}
`

// WriteFile writes a file in the home folder.
func (i Installation) WriteFile(t testing.TB, name, content string) {
	t.Helper()
	path := filepath.Join(i.Home, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

// Enter makes the installation's environment this process's, until the test ends.
func (i Installation) Enter(t testing.TB) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		t.Setenv(name, "")
		must(t, os.Unsetenv(name))
	}
	for _, variable := range i.Env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// Command returns a command that runs the harness, and ends with the test.
func (i Installation) Command(t testing.TB, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), i.Program, arguments...)
	command.Env = i.Env
	return command
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
