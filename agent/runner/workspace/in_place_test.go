//go:build unix

package workspace_test

import (
	"testing"

	"delta/agent/runner/workspace"
	. "delta/daemon/daemontest"
)

func TestInPlaceAChangeIsTheCommandsOwnCommits(t *testing.T) {
	const own = "own() { (export GIT_REFLOG_ACTION='claim 1'; commit $1 $1); }; other() { (export GIT_REFLOG_ACTION='claim 12'; commit $1 $1); }\n"
	for _, c := range []struct {
		before, during, files string
		commits               int
	}{
		{"", "echo loose >a", "", 0},
		{"", "other x; own a; own b; other y", "a b", 2},
		{"", "own a; other x; own b", "", 2},
		{"git checkout -q --orphan new; git rm -qrf .", "own a", "a", 1},
	} {
		t.Run(c.during, func(t *testing.T) {
			s := newShop(t, c.before)
			shared, err := workspace.InPlace(t.Context(), s.Dir, "claim 1")
			Must(t, err)
			s.Sh(own + c.during)
			change, err := shared.Save(t.Context())
			Must(t, err)
			Equal(t, "files", s.changed(change), c.files)
			Equal(t, "commits", len(change.Commits), c.commits)
		})
	}
}
