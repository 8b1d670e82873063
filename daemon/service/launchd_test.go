//go:build unix

package service_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/daemon/service"
	"delta/protocol/client"
)

// fakeLaunchctl notes each verb. After a bootout, the next bootstrap exits with the code that it was made with.
const fakeLaunchctl = `#!/bin/sh
echo "$1" >>"$HOME/verbs"
read -r state <"$HOME/state"
case "$1 $state" in
bootout*) echo stopping >"$HOME/state" ;;
"bootstrap stopping") echo free >"$HOME/state"; echo "Bootstrap failed" >&2; exit %d ;;
esac
`

// withLaunchd returns a plan that acts on a fake launchctl, and a function that lists what that was asked to do.
func withLaunchd(t *testing.T, exitCode int) (service.Plan, func() string) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", home)
	Must(t, os.WriteFile(filepath.Join(home, "launchctl"), fmt.Appendf(nil, fakeLaunchctl, exitCode), 0o700))
	Must(t, os.WriteFile(filepath.Join(home, "state"), []byte("free\n"), 0o600))
	plan, err := service.Service{Program: "/opt/deltad", Home: client.Home(filepath.Join(home, "delta"))}.Plan("darwin")
	Must(t, err)
	return plan, func() string {
		verbs, err := os.ReadFile(filepath.Join(home, "verbs"))
		Must(t, err)
		return strings.Join(strings.Fields(string(verbs)), " ")
	}
}

func nothingInTheWay() error { return nil }

func TestInstallWaitsUntilLaunchdHasLetGo(t *testing.T) {
	plan, verbs := withLaunchd(t, 5)
	Must(t, plan.Install(t.Context(), nothingInTheWay))
	Must(t, plan.Install(t.Context(), nothingInTheWay))
	Must(t, plan.Uninstall(t.Context()))
	Must(t, plan.Install(t.Context(), nothingInTheWay))
	Equal(t, "verbs", verbs(), "enable bootstrap bootout enable bootstrap bootstrap bootout enable bootstrap bootstrap")
}

func TestAnotherRefusalOfLaunchdIsReportedAtOnce(t *testing.T) {
	plan, verbs := withLaunchd(t, 125)
	Must(t, plan.Install(t.Context(), nothingInTheWay))
	Contains(t, fmt.Sprint(plan.Install(t.Context(), nothingInTheWay)), "Bootstrap failed")
	Equal(t, "verbs", verbs(), "enable bootstrap bootout enable bootstrap")
}
