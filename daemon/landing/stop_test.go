package landing_test

import (
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestWhenLandingStopsEveryWaitingChangeGoesToItsDependents(t *testing.T) {
	for name, stop := range map[string]func(*scene) error{
		"switched off": func(s *scene) error {
			settings := Call(s.Operator, protocol.ProjectsSettings, protocol.SettingsFilter{})[0]
			settings.Land = protocol.LandOff
			_, err := protocol.ProjectsConfigure.Call(s.T.Context(), s.Operator, settings)
			return err
		},
		"removed": func(s *scene) error {
			_, err := protocol.ProjectsDelete.Call(s.T.Context(), s.Operator, protocol.ByID{ID: "shop"})
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, "", onGitHub)
			var last protocol.RunRef
			var all []protocol.ID
			for range 20 {
				last = s.accept(s.Operator.NewTask("part", func(f *protocol.TaskFields) { f.ProjectID = "shop" }), pushedCommit)
				all = append(all, last.ID)
			}
			dependent := s.Operator.NewTask("the rest", func(f *protocol.TaskFields) { f.DependsOn = all })

			lease := protocol.LandingLease{ID: "shop", Holder: "here", Taking: []protocol.RunRef{last}, Final: true}
			Call(s.runner, protocol.LandingsLease, lease)
			Equal(t, "while the base moves", protocol.CodeOf(stop(s)), protocol.Conflict)
			Equal(t, "the dependent meanwhile", s.Operator.Get(dependent.ID).Stage, protocol.StageBlocked)

			lease.Final = false
			Call(s.runner, protocol.LandingsLease, lease)
			Must(t, stop(s))
			Equal(t, "waiting changes", len(Call(s.Operator, protocol.LandingsList, protocol.LandingFilter{Pending: true})), 0)
			s.runner.Claim(dependent)
		})
	}
}
