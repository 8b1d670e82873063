package workspace_test

import (
	"syscall"
	"testing"

	"delta/agent/runner/sandbox"
	. "delta/daemon/daemontest"
)

func TestACheckoutIsSweptThoughItsRunnerDiedBeforeRecordingIt(t *testing.T) {
	s := newShop(t, "")
	repository := s.open()
	s.Sh(`touch .git/delta/check-A.lock; mkdir -p "$PWD.worktrees/.state/check-A/harness"`)
	Must(t, repository.Sweep(t.Context(), sandbox.Policy{}, nil))
	Lacks(t, s.Sh(`ls "$PWD.worktrees/.state" .git/delta`), "check-")
}

func TestACheckoutIsRemovedFromAFullDisk(t *testing.T) {
	s := newShop(t, "")
	records := s.Sh(`mkdir -p .git/delta; echo "$PWD/.git/delta"`)
	err := syscall.Mount("tmpfs", records, "tmpfs", 0, "size=64k")
	if err != nil {
		t.Skipf("needs the right to mount a small disk: %v", err)
	}
	t.Cleanup(func() { Must(t, syscall.Unmount(records, syscall.MNT_DETACH)) })
	checkout, err := s.open().Checkout(t.Context(), s.Sh("git rev-parse HEAD"), sandbox.Policy{})
	Must(t, err)
	s.Sh("head -c 64k /dev/zero > .git/delta/ballast || true")
	Must(t, checkout.Remove())
	Lacks(t, s.Sh(`ls "$PWD.worktrees" .git/delta`), "check-")
}
