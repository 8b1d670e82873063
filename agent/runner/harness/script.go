package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	// interpreters take a script as their first argument that is no option,
	interpreters = pattern(`^((ba|da|z|k)?sh|fish|python\d*(\.\d+)?|node|bun|tsx|ruby|perl|php)$`)
	// unless the option before it makes it a command or a module.
	takesNoScript = pattern(`^-[a-z]*[cm]$`)
)

// showCommand lets the sandbox read the program and the script that the person named, which may be in their checkout
// or in /tmp. It returns the arguments with which the program finds the script.
func (s *setup) showCommand(arguments []string) []string {
	s.showFile(s.path)
	i := slices.IndexFunc(arguments, func(argument string) bool { return !strings.HasPrefix(argument, "-") })
	if i < 0 || !interpreters().MatchString(programName(s.path)) {
		return arguments
	}
	if i > 0 && takesNoScript().MatchString(arguments[i-1]) {
		return arguments
	}
	script := arguments[i]
	if !filepath.IsAbs(script) {
		_, err := os.Lstat(filepath.Join(s.Policy.Dir, script))
		if err == nil { // the workspace has its own
			return arguments
		}
	}
	script, err := filepath.Abs(script)
	if err != nil || !s.showFile(script) {
		return arguments
	}
	arguments = slices.Clone(arguments)
	arguments[i] = script
	return arguments
}

// showFile shows no link, which a run could have made.
func (s *setup) showFile(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	if !strings.HasPrefix(path, s.Policy.Dir+string(filepath.Separator)) {
		s.Policy.Read = append(s.Policy.Read, path)
	}
	return true
}
