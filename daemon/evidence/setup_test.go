package evidence_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// repo is a git repository of a test's own.
type repo struct {
	t    *testing.T
	path string
	date time.Time
}

func newRepo(t *testing.T) *repo {
	r := &repo{t: t, path: t.TempDir(), date: Epoch}
	r.git("init", "--quiet", "--initial-branch=main")
	return r
}

func (r *repo) clone() *repo {
	clone := &repo{t: r.t, path: r.t.TempDir(), date: r.date}
	clone.git("clone", "--quiet", r.path, ".")
	return clone
}

func (r *repo) git(args ...string) string {
	r.t.Helper()
	command := exec.Command("git", append([]string{"-C", r.path, "-c", "user.name=agent", "-c", "user.email=agent@example.com"}, args...)...)
	command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_COMMITTER_DATE="+r.date.Format(time.RFC3339))
	output, err := command.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (r *repo) commit(file, content string) string {
	r.t.Helper()
	Must(r.t, os.WriteFile(filepath.Join(r.path, file), []byte(content), 0o644))
	r.git("add", ".")
	r.git("commit", "--quiet", "--message", "Write "+file)
	return r.git("rev-parse", "HEAD")
}

// scene is a daemon with a worker who hands in tasks.
type scene struct {
	*Daemon
	worker *Caller
}

func newScene(t *testing.T, repository protocol.Repository, options ...Option) scene {
	d := Start(t, options...)
	Call(d.Operator, protocol.EvidenceSetRepository, repository)
	return scene{d, d.Worker("api-1")}
}

func cite(kind protocol.EvidenceKind, ref string) protocol.Evidence {
	return protocol.Evidence{Kind: kind, Ref: ref}
}

func (s scene) handIn(task protocol.Task, evidence ...protocol.Evidence) protocol.Task {
	s.T.Helper()
	claimed := s.worker.Claim(task)
	return Call(s.worker, protocol.TasksComplete, protocol.Completion{Fence: claimed.Fence(), Evidence: evidence})
}

// checkedAfter does something, waits for the next round of checks on the task, and returns its evidence.
func (s scene) checkedAfter(task protocol.Task, act func()) []protocol.Evidence {
	s.T.Helper()
	last := Call(s.Operator, protocol.EventsList, protocol.EventFilter{Latest: true, Limit: 1})[0].Seq
	act()
	s.Operator.AwaitEvent(protocol.EvidenceChecked, OnTask(task.ID), func(e protocol.Event) bool { return e.Seq > last })
	return s.Operator.Get(task.ID).Evidence
}

// checked hands a new task in with one item, and returns both once it has been checked.
func (s scene) checked(kind protocol.EvidenceKind, ref string) (protocol.Task, protocol.Evidence) {
	s.T.Helper()
	task := s.Operator.NewTask("Fix the retry")
	return task, s.checkedAfter(task, func() { s.handIn(task, cite(kind, ref)) })[0]
}

type expectation struct {
	kind   protocol.EvidenceKind
	ref    string
	check  protocol.Check
	saying string
}

func (s scene) expect(cases ...expectation) {
	s.T.Helper()
	for _, c := range cases {
		if _, got := s.checked(c.kind, c.ref); got.Check != c.check || !strings.Contains(got.Reason, c.saying) {
			s.T.Errorf("%s %q is %s (%s), want %s (%s)", c.kind, c.ref, got.Check, got.Reason, c.check, c.saying)
		}
	}
}

func (s scene) contradictions() (titles []string) {
	for _, item := range Call(s.Operator, protocol.InboxList, protocol.None{}) {
		if item.Kind == protocol.InboxContradicted {
			titles = append(titles, item.Title+" by "+string(item.Agent))
		}
	}
	return titles
}

func (s scene) count(kind protocol.EventType) (n int) {
	for _, e := range Call(s.Operator, protocol.EventsList, protocol.EventFilter{Limit: protocol.MaxPage}) {
		if e.Type == kind {
			n++
		}
	}
	return n
}
