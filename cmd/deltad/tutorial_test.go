package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "delta/daemon/daemontest"
)

const tutorialPage = "tutorial.md"

// The tutorial's shell blocks are one script. Only the typing of the passphrase is added.
func TestTheTutorialEndsWithItsPlanOnMain(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(Root(), "docs", tutorialPage))
	Must(t, err)
	script := `deltad() { echo "` + Passphrase + `" | command deltad "$@"; }` + "\n"
	for _, block := range shellBlock.FindAllStringSubmatch(string(page), -1) {
		script += block[1]
	}
	program, folder, home := Binary(t, "deltad"), t.TempDir(), NewHome(t)
	t.Cleanup(func() { Must(t, exec.Command(program, "stop", "--home", string(home)).Run()) })
	Must(t, os.WriteFile(filepath.Join(folder, ".gitconfig"), []byte("[user]\nname = Reader\nemail = reader@test.invalid\n"), 0o600))
	shell := exec.CommandContext(t.Context(), "sh", "-ec", script+"git show main:prices.txt; deltad task show 1")
	shell.Dir = folder
	shell.Env = []string{
		"HOME=" + folder, "USER=reader", "DELTA_HOME=" + string(home), "DELTA_LISTEN=127.0.0.1:0",
		"PATH=" + filepath.Dir(program) + string(os.PathListSeparator) + os.Getenv("PATH"),
	}
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	Contains(t, string(output), "task 2 waiting", "Task 2 landed", "Task 3: Sell cake", "the operator reader", "tea 4\ncoffee 3\ncake 5\n", "completed")
}
