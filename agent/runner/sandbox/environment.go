package sandbox

import (
	"os"
	"path"
	"slices"
	"strings"

	"delta/agent/runner/git"
)

// outsideVariables describe or lead to what a confined command cannot reach.
var outsideVariables = []string{
	"SSH_*", "GPG_*", "TMUX*", "STY", "ZELLIJ*", "KITTY_*", "WEZTERM_*", "NVIM", "VSCODE_*", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_*",
	"XDG_RUNTIME_DIR", "DOCKER_*", "SUDO_*", "KRB5CCNAME", "OP_SESSION*", "BW_SESSION", "AWS_CONTAINER_*", "OLDPWD", "TMP", "TEMP",
	"GIT_ASKPASS", "GIT_CONFIG_COUNT", "GIT_CONFIG_VALUE_*", "GIT_CONFIG_PARAMETERS",
}

// environment is the command's whole environment, in which each name appears once.
func (p Policy) environment(command Command) []string {
	inherited := slices.DeleteFunc(os.Environ(), p.withholds)
	own := []string{"PWD=" + command.Dir}
	if !p.Off {
		own = append(own, "TMPDIR="+p.tempFolder())
		own = append(own, p.cacheVariables(inherited)...)
	}
	all := slices.Concat(inherited, own, p.Env, command.Env)

	var environment []string
	seen := map[string]bool{}
	for _, variable := range slices.Backward(all) {
		name, _, _ := strings.Cut(variable, "=")
		if !seen[name] {
			seen[name] = true
			environment = append(environment, variable)
		}
	}
	return environment
}

func (p Policy) withholds(variable string) bool {
	name, value, _ := strings.Cut(variable, "=")
	upper := strings.ToUpper(name)
	switch {
	case strings.HasPrefix(upper, "DELTA_") || git.NamesRepository(variable):
		return true
	case p.Off || p.allowsEnv(name):
		return false
	case upper == "HTTP_PROXY" || upper == "HTTPS_PROXY" || upper == "ALL_PROXY":
		return false // even with a password, since there is no network without them
	}
	return matchesAny(outsideVariables, name) || slices.Contains(credentialVariables, name) || isSecretName(name) || holdsSecret(value)
}

func (p Policy) allowsEnv(name string) bool { return matchesAny(p.AllowEnv, name) }

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// lookup returns the first value of a variable that is not empty.
func lookup(environment []string, name string) string {
	for _, variable := range environment {
		value, found := strings.CutPrefix(variable, name+"=")
		if found && value != "" {
			return value
		}
	}
	return ""
}
