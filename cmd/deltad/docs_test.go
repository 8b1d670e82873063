package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
)

func pages(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, err := filepath.Glob(filepath.Join(Root(), pattern))
		Must(t, err)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			Must(t, err)
			texts[path] = string(text)
		}
	}
	return texts
}

// Each page's commands run in order on a daemon of their own, with an operator's passphrase on standard input.
func TestTheDocsCommandsRun(t *testing.T) {
	t.Parallel()
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```")
	ours := regexp.MustCompile(`^(export DELTA_AGENT|eval "\$\(deltad|(DELTA_AGENT=\S+ |sudo (-u \S+ )?)?deltad )`)
	// These would reach another host, change the machine, start another program or wait, so only their flags are checked.
	unsafe := regexp.MustCompile(`example\.com|^sudo |deltad (start|stop|run|service) ?|--wait`)
	comment := regexp.MustCompile(`\s+# .*`)
	folder := filepath.Dir(Binary(t, "deltad"))
	for path, text := range pages(t) {
		var script []string
		for _, block := range blocks.FindAllStringSubmatch(text, -1) {
			for line := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", "")) {
				if line = comment.ReplaceAllString(strings.TrimSpace(line), ""); !ours.MatchString(line) {
					continue
				}
				if unsafe.MatchString(line) {
					line, _, _ = strings.Cut(line[strings.Index(line, "deltad "):], " -- ")
					line += " --help"
				}
				script = append(script, `{ `+line+`; } >/dev/null <"$HOME/pass"; echo "exit $?:" '`+strings.ReplaceAll(line, "'", "")+`'`)
			}
		}
		if len(script) == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			d, home := Start(t, RealClock), t.TempDir()
			Must(t, os.WriteFile(filepath.Join(home, "pass"), []byte(Passphrase+"\n"+Passphrase+"\n"), 0o600))
			if !strings.Contains(text, "\ndeltad agent add api-1") {
				d.Worker("api-1")
			}
			shell := exec.CommandContext(t.Context(), "sh", "-c", strings.Join(script, "\n"))
			shell.Dir = home
			shell.Env = []string{"HOME=" + home, "DELTA_HOME=" + string(d.Home), "PATH=" + folder + string(os.PathListSeparator) + os.Getenv("PATH")}
			output, err := shell.CombinedOutput()
			Must(t, err)
			// Most examples name tasks and files that are not there, but none may be misunderstood.
			Lacks(t, string(output), "unknown flag", "unknown command", "panic", "See: deltad")
			if filepath.Base(path) == "README.md" {
				Equal(t, "commands that succeeded in\n"+string(output), strings.Count(string(output), "exit 0:"), len(script))
			}
		})
	}
}

func TestTheDocsPointAtWhatExists(t *testing.T) {
	t.Parallel()
	var tests strings.Builder
	Must(t, filepath.WalkDir(Root(), func(path string, _ os.DirEntry, err error) error {
		if strings.HasSuffix(path, "_test.go") {
			source, err := os.ReadFile(path)
			tests.Write(source)
			return err
		}
		return err
	}))
	links, names := regexp.MustCompile(`\]\(([^)#:]+)(#[^)]*)?\)`), regexp.MustCompile("`(Test\\w+)")
	for path, text := range pages(t) {
		for _, link := range links.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s links to %s, which is missing", path, link[1])
			}
		}
		for _, name := range names.FindAllStringSubmatch(text, -1) {
			if !strings.Contains(tests.String(), "func "+name[1]) {
				t.Errorf("%s names %s, which is missing", path, name[1])
			}
		}
	}
}
