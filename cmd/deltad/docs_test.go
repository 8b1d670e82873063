package main_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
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

var (
	shellBlock   = regexp.MustCompile("(?s)```sh\n(.*?)```")
	shellComment = regexp.MustCompile(`\s+# .*`)
	ourCommand   = regexp.MustCompile(`^(export DELTA_AGENT|eval "\$\(deltad|(DELTA_AGENT=\S+ |sudo (-u \S+ )?)?deltad )`)
	// These would reach another host, change the machine, stop the test's own daemon or wait, so only their flags are checked.
	unrunnable = regexp.MustCompile(`://\S*example\.com|^sudo |^deltad stop|--loop|--wait`)
)

func commandsIn(page string) (commands []string) {
	for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", "")) {
			line = shellComment.ReplaceAllString(strings.TrimSpace(line), "")
			switch {
			case !ourCommand.MatchString(line):
				continue
			case unrunnable.MatchString(line):
				line, _, _ = strings.Cut(line[strings.Index(line, "deltad "):], " -- ")
				line += " --help"
			case strings.HasPrefix(line, "deltad erase"):
				line += " --yes" // there is no terminal to ask at
			}
			commands = append(commands, line)
		}
	}
	return commands
}

// Each page's commands must succeed in order, on a daemon of their own. Standard input holds an operator's passphrase,
// and then an address for a command that asks for more.
func TestTheDocsCommandsSucceed(t *testing.T) {
	t.Parallel()
	program := Binary(t, "deltad")
	for path, text := range pages(t) {
		commands := commandsIn(text)
		if len(commands) == 0 || filepath.Base(path) == tutorialPage {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			folder, home := t.TempDir(), NewHome(t)
			Must(t, os.WriteFile(filepath.Join(folder, "typed"), []byte(Passphrase+"\n"+NewReceiver(t).URL+"/topic\n"), 0o600))
			switch {
			case commands[0] == "deltad start":
				t.Cleanup(func() { Must(t, exec.Command(program, "stop", "--home", string(home)).Run()) })
			case slices.Contains(commands, "deltad agent add api-1"):
				home = Start(t, RealClock).Home
			default:
				home = runningExample(t, folder)
			}
			var script strings.Builder
			for _, command := range commands {
				fmt.Fprintf(&script, "{ %s; } <typed\n", command)
			}
			shell := exec.CommandContext(t.Context(), "sh", "-exc", script.String())
			shell.Dir = folder
			shell.Env = []string{
				"HOME=" + folder, "DELTA_HOME=" + string(home), "DELTA_LISTEN=127.0.0.1:0",
				"PATH=" + filepath.Dir(program) + string(os.PathListSeparator) + os.Getenv("PATH"),
			}
			if output, err := shell.CombinedOutput(); err != nil {
				t.Fatalf("%v:\n%s", err, output)
			}
		})
	}
}

// runningExample sets up what the pages take for granted: the agent api-1, which has handed in task 40 and holds task 41
// as claim 3, the project web, and some files.
func runningExample(t *testing.T, folder string) client.Home {
	t.Helper()
	d := Start(t, RealClock)
	agent := d.Worker("api-1")
	Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "web"})
	var tasks []protocol.Task
	for range 41 {
		tasks = append(tasks, d.Operator.NewTask("Migrate the users table"))
	}
	Call(agent, protocol.TasksComplete, protocol.Completion{
		Fence: new(agent.Claim(tasks[39])).Fence(), Evidence: []protocol.Evidence{{Kind: protocol.EvidenceCommit, Ref: "9fceb02"}},
	})
	for range 2 {
		Call(agent, protocol.TasksRelease, protocol.Release{Fence: new(agent.Claim(tasks[40])).Fence()})
	}
	agent.Claim(tasks[40])
	for _, repository := range []string{"src/web", "src/tools"} {
		Must(t, exec.CommandContext(t.Context(), "git", "init", "--quiet", filepath.Join(folder, repository)).Run())
	}
	Must(t, os.CopyFS(folder, fstest.MapFS{
		"payload.json":        {Data: []byte(`{"id":1,"result":"failure","service":{"name":"web"}}`)},
		".beads/issues.jsonl": {Data: []byte(`{"id":"bd-1","title":"Fix the login redirect"}`)},
		"key.pem":             {Data: []byte("a leaked\nkey\n")},
	}))
	return d.Home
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
