package service

import (
	"fmt"
	"html"
	"os"
	"path/filepath"

	"delta/daemon"
)

const label = "delta.deltad"

// What launchctl exits with while an earlier bootout is under way.
const (
	launchdIOError           = 5
	launchdInProgress        = 36
	launchdAlreadyInProgress = 37
)

// launchd rotates no logs, so the daemon keeps its own, as it does after "deltad start".
const propertyList = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
	<key>Label</key><string>` + label + `</string>
	<key>ProgramArguments</key>
	<array>
		<string>%s</string>
		<string>serve</string>
		<string>--background</string>
		<string>--home</string>
		<string>%s</string>
	</array>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>Umask</key><integer>63</integer>
	<key>StandardOutPath</key><string>%s</string>
	<key>StandardErrorPath</key><string>%s</string>
%s</dict>
</plist>
`

func (s Service) launchd() (Plan, error) {
	folder := "/Library/LaunchDaemons"
	domain := "system"
	identity := "\t<key>UserName</key><string>" + html.EscapeString(s.User) + "</string>\n"
	if s.User == "" {
		own, err := os.UserHomeDir()
		if err != nil {
			return Plan{}, err
		}
		folder = filepath.Join(own, "Library", "LaunchAgents")
		domain = fmt.Sprint("gui/", os.Getuid())
		identity = ""
	}
	path := filepath.Join(folder, label+".plist")
	text := fmt.Sprintf(propertyList, html.EscapeString(s.Program), html.EscapeString(string(s.Home)),
		html.EscapeString(s.Home.Path("start.log")), html.EscapeString(s.Home.Path(daemon.CrashLog)), identity)
	return Plan{
		Path: path, Text: text, service: s,
		prepare:   command{"launchctl", "enable", domain + "/" + label},
		start:     command{"launchctl", "bootstrap", domain, path},
		stop:      command{"launchctl", "bootout", domain + "/" + label},
		busyCodes: []int{launchdIOError, launchdInProgress, launchdAlreadyInProgress},
	}, nil
}
