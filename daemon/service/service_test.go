package service_test

import (
	"encoding/xml"
	"testing"

	. "delta/daemon/daemontest"
	"delta/daemon/service"
	"delta/protocol"
)

var awkward = service.Service{Program: "/opt/my tools/deltad", Home: `/srv/50% "R&D" <$HOME>`, User: "delta"}

func TestAPathStaysOneWordForSystemd(t *testing.T) {
	plan, err := awkward.Plan("linux")
	Must(t, err)
	Equal(t, "path", plan.Path, "/etc/systemd/system/deltad.service")
	Contains(t, plan.Text, "\n"+`ExecStart="/opt/my tools/deltad" serve --home "/srv/50%% \"R&D\" <$$HOME>"`+"\n", "\nUser=delta\n")
}

func TestAPathStaysOneWordForLaunchd(t *testing.T) {
	plan, err := awkward.Plan("darwin")
	Must(t, err)
	var list struct {
		Arguments []string `xml:"dict>array>string"`
	}
	Must(t, xml.Unmarshal([]byte(plan.Text), &list))
	Equal(t, "arguments", list.Arguments, []string{awkward.Program, "serve", "--background", "--home", string(awkward.Home)})
	Contains(t, plan.Text, "<key>UserName</key><string>delta</string>")
}

func TestWhatCannotBeWrittenIsRefused(t *testing.T) {
	for _, wrong := range []service.Service{{Home: "/srv\nUser=root"}, {Home: "/srv", User: "two words"}} {
		_, err := wrong.Plan("linux")
		Equal(t, "refusal", protocol.CodeOf(err), protocol.Invalid)
	}
	_, err := awkward.Plan("windows")
	Contains(t, err.Error(), "deltad start")
}
