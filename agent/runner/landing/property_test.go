//go:build unix

package landing_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"delta/agent/runner/git/gittest"
	"delta/agent/runner/landing"
	. "delta/daemon/daemontest"
)

const orderVariable = "LANDING_TEST_ORDER"

// order is what a lander in a process of its own is to do.
type order struct {
	Dir     string
	Way     landing.Way
	Squash  bool
	Changes []accepted
}

type accepted struct {
	Task               int64
	Base, Head, Digest string
}

// TestLanderProcess is a runner for the property test to kill. It lists the commits that passed its check.
func TestLanderProcess(t *testing.T) {
	if os.Getenv(orderVariable) == "" {
		t.Skip("it is started by another test")
	}
	var o order
	Must(t, json.Unmarshal([]byte(os.Getenv(orderVariable)), &o))
	t.Setenv("LANDER", fmt.Sprint(os.Getpid()))
	s := shopIn(gittest.Folder{T: t, Dir: o.Dir}, o.Way)
	s.Squash = o.Squash
	s.recordPasses()
	var changes []landing.Change
	for _, c := range o.Changes {
		changes = append(changes, landing.Change{Task: c.Task, Base: c.Base, Head: c.Head, Digest: c.Digest})
	}
	_, err := s.Land(t.Context(), changes)
	Must(t, err)
}

func (s *shop) recordPasses() {
	check := s.Check
	s.Check = func(ctx context.Context, commit string) (landing.Verdict, error) {
		verdict, err := check(ctx, commit)
		if verdict.Passed {
			s.Sh("echo " + commit + " >>../passed")
		}
		return verdict, err
	}
}

// killingGit kills the lander as it starts git for the nth time. That git still runs, as an orphan would.
const killingGit = `#!/bin/sh
read left <"$COUNTDOWN"
echo $((left - 1)) >"$COUNTDOWN"
if [ "$left" = 0 ]; then kill -9 "$LANDER"; fi
exec "$REAL_GIT" "$@"
`

func startDoomedLander(t *testing.T, o order, gitCalls int) *exec.Cmd {
	realGit, err := exec.LookPath("git")
	Must(t, err)
	encoded, err := json.Marshal(o)
	Must(t, err)
	folder := t.TempDir()
	gittest.Folder{T: t, Dir: folder}.Sh(fmt.Sprintf("cat >git <<'END'\n%sEND\nchmod +x git; echo %d >countdown", killingGit, gitCalls))
	lander := exec.Command(os.Args[0], "-test.run=^TestLanderProcess$")
	lander.Env = append(os.Environ(), orderVariable+"="+string(encoded), "PATH="+folder+":"+os.Getenv("PATH"),
		"REAL_GIT="+realGit, "COUNTDOWN="+filepath.Join(folder, "countdown"), "TMPDIR="+folder)
	Must(t, lander.Start())
	return lander
}

func TestWhatWasReviewedIsWhatLands_UnderConflictsFailuresAndKilledRunners(t *testing.T) {
	for seed := range uint64(Size(4, 200)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 15))
			s := newShop(t, []landing.Way{landing.Local, landing.Push}[seed%2], "")
			s.Squash = seed%4 > 1
			s.recordPasses()
			s.base().Sh("git config core.logAllRefUpdates true; touch ../passed")
			start := s.Sh("git rev-parse main")

			o := order{Dir: s.Dir, Way: s.Way, Squash: s.Squash}
			var changes []landing.Change
			filesOf := map[int64][]string{}
			for task := int64(1); task <= 6; task++ {
				other := []string{"", "", "bad", "shared", "shared"}[random.IntN(5)]
				filesOf[task] = strings.Fields(fmt.Sprint("own", task, " ", other))
				change := s.accept(fmt.Sprintf("for file in %s; do commit $file %d; done", strings.Join(filesOf[task], " "), task))
				s.Sh("git update-ref refs/heads/" + change.Branch + " $(git commit-tree -p " + change.Head + " -m unreviewed main^{tree})")
				changes = append(changes, change)
				o.Changes = append(o.Changes, accepted{Task: task, Base: change.Base, Head: change.Head, Digest: change.Digest})
			}

			for range 2 {
				var landers sync.WaitGroup
				for range 2 {
					lander := startDoomedLander(t, o, 30+random.IntN(90))
					landers.Go(func() { t.Log("a lander ended with", lander.Wait()) })
				}
				landers.Wait()
			}
			results, err := s.Land(t.Context(), changes)
			Must(t, err)

			want := []string{"readme:start"}
			sharedTaken := false
			log := s.base().Sh("git log --format=%B main")
			for _, result := range results {
				files := filesOf[result.Task]
				outcome, landings := landing.Landed, 1
				if slices.Contains(files, "bad") {
					outcome, landings = landing.Failed, 0
				} else if slices.Contains(files, "shared") && sharedTaken {
					outcome, landings = landing.Conflict, 0
				}
				Equal(t, fmt.Sprint("the outcome of ", result), result.Outcome, outcome)
				Equal(t, "its landings", strings.Count(log, fmt.Sprintf("Delta-Task: %d\n", result.Task)), landings)
				for _, file := range files[:len(files)*landings] {
					want = append(want, fmt.Sprint(file, ":", result.Task))
					sharedTaken = sharedTaken || file == "shared"
				}
			}
			slices.Sort(want)
			Equal(t, "main", strings.Fields(s.base().Sh("git grep . main | cut -d: -f2-")), want)
			Lacks(t, log, "unreviewed")
			Equal(t, "the checkout", s.Sh("git status --porcelain"), "")
			passed := s.Sh("cat ../passed") + start
			for _, tip := range strings.Fields(s.base().Sh("git log --walk-reflogs --format=%H main")) {
				Contains(t, passed, tip)
			}
		})
	}
}
