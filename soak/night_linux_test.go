package soak_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

// A habit is how testdata/agent.sh, or the person, treats a task.
type habit string

const (
	plain     habit = "plain"
	untidy    habit = "untidy"    // commits nothing
	asks      habit = "asks"      // waits for an answer
	breaks    habit = "breaks"    // fails the check at first
	conflicts habit = "conflicts" // adds a line at the same place as others
	clashes   habit = "clashes"   // takes a number that others take, which only the check of the merge can tell
	drafts    habit = "drafts"    // hands in a file for which it is sent back
	unread    habit = "unread"    // is never reviewed
)

// planHabits are those of one plan's parts. The last part is one that nothing waits for.
var planHabits = []habit{plain, plain, untidy, asks, breaks, conflicts, conflicts, clashes, clashes, drafts,
	plain, plain, untidy, asks, plain, plain, plain, drafts, plain, unread}

// part is a task of a plan, and what the person did about it.
type part struct {
	name  string
	habit habit
	needs string // another part's name, if any
	plan  protocol.ID
	task  protocol.Task

	words    []string         // that must reach its agent
	accepted *protocol.Change // the last one
}

// night is a daemon, a repository and its runners, all on one small disk.
type night struct {
	t          *testing.T
	disk       string
	repository string
	records    string // the agents' and the runners' own, on another disk
	env        []string
	daemon     *process
	runners    [3]*runner
	parts      []*part
	tally      ledger
}

func TestANightsWorkUnderFaults(t *testing.T) {
	tasks := nightSize(t)
	random := Varying(t)
	adoptOrphans(t)
	n := newNight(t, tasks)
	for len(n.parts) < tasks {
		n.plan(random, min(len(planHabits), tasks-len(n.parts)))
	}
	began := time.Now()
	for i := range n.runners {
		n.runners[i] = n.startRunner()
	}

	morning := n.startPerson(rand.New(rand.NewPCG(random.Uint64(), 0)))
	n.causeFaults(random, morning)
	for _, runner := range n.runners {
		runner.stop()
	}

	n.checkMain()
	n.checkNothingIsLost()
	n.checkRuns()
	requireIntactChain(n.daemon.operator)
	n.daemon.stop()
	n.checkNoProcessIsLeft()
	n.checkNoFolderIsLeft()
	t.Logf("%d tasks in %s: %v", tasks, time.Since(began).Round(time.Second), n.tally.counts)
}

func nightSize(t *testing.T) int {
	given := os.Getenv("DELTA_SOAK_TASKS")
	if given != "" {
		tasks, err := strconv.Atoi(given)
		Must(t, err)
		return tasks
	}
	tasks := Size(0, 200)
	if tasks == 0 {
		t.Skip("takes minutes at any size; run make soak, or set DELTA_SOAK_TASKS")
	}
	return tasks
}

func newNight(t *testing.T, tasks int) *night {
	n := &night{t: t, disk: string(NewHome(t)), records: t.TempDir()}
	mountSmallDisk(t, n.disk, 64+3*tasks)
	n.repository = filepath.Join(n.disk, "shop")
	home := filepath.Join(n.disk, "delta")
	for _, folder := range []string{home, n.repository, filepath.Join(n.disk, "home"), filepath.Join(n.disk, "tmp")} {
		Must(t, os.Mkdir(folder, 0o700))
	}
	n.env = []string{
		"PATH=" + filepath.Dir(Binary(t, "deltad")) + ":" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "NIGHT=" + n.records,
		"HOME=" + filepath.Join(n.disk, "home"), "TMPDIR=" + filepath.Join(n.disk, "tmp"), "DELTA_HOME=" + home,
	}
	var flags []string
	if OnPostgres() {
		flags = []string{"--db", Postgres(t)}
	}
	n.daemon = newProcess(t, client.Home(home), flags...)

	n.write(n.record("agent.sh"), n.read("testdata/agent.sh"))
	n.write(filepath.Join(n.repository, "check.sh"), n.read("testdata/check.sh"))
	for _, file := range []string{"CHANGES", "parts/README", "lib/start.sh", "migrations/0-start"} {
		n.write(filepath.Join(n.repository, file), "# The shop\n")
	}
	n.git("init", "--initial-branch=main")
	n.git("config", "user.name", "A Person")
	n.git("config", "user.email", "person@test.invalid")
	n.git("add", "--all")
	n.git("commit", "--message", "Start")
	n.deltad("init", "--name", "shop", "--check", "sh check.sh", "--allow-write", n.records)
	return n
}

// plan writes and approves a plan, a third of whose parts wait for an earlier one.
func (n *night) plan(random *rand.Rand, size int) {
	var markdown strings.Builder
	fmt.Fprintf(&markdown, "# The plan from part %d\n", len(n.parts))
	var parts []*part
	for i, habit := range planHabits[:size] {
		p := &part{name: fmt.Sprintf("part%03d", len(n.parts)+i), habit: habit}
		fmt.Fprintf(&markdown, "\n## %s\n", p.name)
		if i > 0 && random.IntN(3) == 0 {
			p.needs = parts[random.IntN(i)].name
			fmt.Fprintf(&markdown, "After: %s\n", p.needs)
		}
		parts = append(parts, p)
	}
	n.write(n.record("plan.md"), markdown.String())
	var plan protocol.Plan
	Must(n.t, protocol.Unmarshal([]byte(n.deltad("plan", "--json", "--approve", n.record("plan.md"))), &plan))
	Equal(n.t, "parts", len(plan.Parts), size)
	for i, p := range parts {
		p.plan = plan.ID
		p.task = plan.Parts[i].Task
		n.write(n.record("tasks/"+string(p.task.ID)), fmt.Sprintln(p.name, p.habit, p.needs))
	}
	n.parts = append(n.parts, parts...)
}

func (n *night) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir = n.repository
	command.Env = n.env
	return command
}

func (n *night) output(command *exec.Cmd) string {
	n.t.Helper()
	var complaint strings.Builder
	command.Stderr = &complaint
	out, err := command.Output()
	if err != nil {
		n.t.Fatalf("%v: %v\n%s", command.Args, err, &complaint)
	}
	return strings.TrimSpace(string(out))
}

func (n *night) git(args ...string) string {
	n.t.Helper()
	return n.output(n.command("git", args...))
}

// deltad runs a command as the person.
func (n *night) deltad(args ...string) string {
	n.t.Helper()
	command := n.command(Binary(n.t, "deltad"), args...)
	command.Stdin = strings.NewReader(Passphrase + "\n")
	return n.output(command)
}

func (n *night) record(name string) string { return filepath.Join(n.records, name) }

// recorded returns the lines of one of the agents' records.
func (n *night) recorded(name string) []string {
	content, _ := os.ReadFile(n.record(name)) // there is none before its first line
	return lines(string(content))
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

func (n *night) read(path string) string {
	n.t.Helper()
	content, err := os.ReadFile(path)
	Must(n.t, err)
	return string(content)
}

func (n *night) write(path, content string) {
	n.t.Helper()
	Must(n.t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(n.t, os.WriteFile(path, []byte(content), 0o644))
}
