package agent_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
)

func TestAProgramOutsideTheCheckoutBuildsAsTheManualSays(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	read := func(name string) []byte {
		content, err := os.ReadFile(filepath.Join(Root(), name))
		Must(t, err)
		return content
	}
	run := func(environment []string, words ...string) string {
		command := exec.CommandContext(t.Context(), words[0], words[1:]...)
		command.Dir = folder
		command.Env = environment
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", words, err, output)
		}
		return string(output)
	}
	Must(t, os.WriteFile(filepath.Join(folder, "main.go"), read("agent/example/orders/main.go"), 0o644))
	// With the checkout's sums, and without go mod tidy, the build needs no module that the checkout has not fetched.
	Must(t, os.WriteFile(filepath.Join(folder, "go.sum"), read("go.sum"), 0o644))
	for _, line := range regexp.MustCompile(`(?m)^go mod (init|edit) [^#\n]*`).FindAllString(string(read("docs/engine.md")), -1) {
		words := strings.Fields(line)
		for i := range words {
			words[i] = strings.Replace(words[i], "../delta", Root(), 1)
		}
		run(nil, words...)
	}
	run(nil, "go", "build", "-mod=mod", "-o", "shop")

	d := Start(t)
	output := run([]string{"DELTA_URL=" + d.URL, "DELTA_KEY=" + d.Worker("shop").Key}, filepath.Join(folder, "shop"))
	Contains(t, output, "order 1043 for Acme (earlier: Shipped 40 hinges to Acme as order 1042)")
}
