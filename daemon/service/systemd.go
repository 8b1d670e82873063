package service

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"delta/protocol"
)

const unitName = "deltad.service"

// Exit status 2 is a wrong setting and 6 another daemon in the home folder; a restart mends neither.
const unit = `[Unit]
Description=Delta daemon
After=network.target

[Service]
ExecStart=%s serve --home %s
Restart=on-failure
RestartSec=2
RestartPreventExitStatus=2 6
UMask=0077
%s
[Install]
WantedBy=%s
`

func (s Service) systemd() (Plan, error) {
	folder := "/etc/systemd/system"
	scope := "--system"
	identity := "User=" + s.User + "\nNoNewPrivileges=yes\n"
	target := "multi-user.target"
	if s.User == "" {
		config, err := os.UserConfigDir()
		if err != nil {
			return Plan{}, err
		}
		folder = filepath.Join(config, "systemd", "user")
		scope = "--user"
		identity = ""
		target = "default.target"
	} else if protocol.CheckName(strings.TrimPrefix(s.User, "_")) != nil {
		return Plan{}, protocol.Invalid.Errorf("%q is not the name of an OS user", s.User)
	}
	// Variables are expanded in arguments, but not in the program's path.
	home := strings.ReplaceAll(quoteForUnit(string(s.Home)), "$", "$$")
	return Plan{
		Path: filepath.Join(folder, unitName), Text: fmt.Sprintf(unit, quoteForUnit(s.Program), home, identity, target), service: s,
		prepare: command{"systemctl", scope, "daemon-reload"},
		start:   command{"systemctl", scope, "enable", "--now", unitName},
		stop:    command{"systemctl", scope, "disable", "--now", unitName},
	}, nil
}

func quoteForUnit(word string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`).Replace(word) + `"`
}
