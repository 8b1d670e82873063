package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Denial is something that the sandbox kept from a command, and the option that would allow it.
type Denial struct {
	Flag  string // --allow-read, --allow-write or --allow-env
	Value string // a path, or the name of a variable
}

func (d Denial) String() string {
	argument := d.Value
	if !plainWord().MatchString(argument) {
		argument = "'" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
	}
	return d.Value + " was denied; allow it with " + d.Flag + " " + argument
}

var (
	plainWord    = pattern(`^[\w/.@+-]+$`)
	writeRefused = pattern(`(?i)read-only file ?system|EROFS|operation not permitted|EPERM`)
	readRefused  = pattern(`(?i)permission denied|EACCES|no such file|ENOENT|not found|not exist|can(no|')t (open|connect|find)|refused`)
	// A quoted path may hold spaces.
	pathInText   = pattern("['\"‘`](/[^'\"’`\\pC]+)['\"’`]|(?:^|[\\s=(\\[]|://)(/[^\\s'\"’`:,;()\\[\\]\\pC]+)")
	variableName = pattern(`\b[A-Z][A-Z0-9_]{3,}\b`)
)

// maxDenials keeps the advice readable.
const maxDenials = 10

// Denials reads a failed command's output for what the policy kept from it. The command wrote that output, so these are
// for a person to judge, and never to be allowed unasked.
func (p Policy) Denials(output string) []Denial {
	if p.Off {
		return nil
	}
	v, err := p.view(Command{Env: os.Environ()})
	if err != nil {
		return nil
	}
	var denials []Denial
	for line := range strings.Lines(output) {
		for _, denial := range slices.Concat(v.deniedPaths(line), p.deniedVariables(line)) {
			if len(denials) < maxDenials && !slices.Contains(denials, denial) {
				denials = append(denials, denial)
			}
		}
	}
	return denials
}

func (v *view) deniedPaths(line string) []Denial {
	writing := writeRefused().MatchString(line)
	if !writing && !readRefused().MatchString(line) {
		return nil
	}
	var denials []Denial
	for _, match := range pathInText().FindAllStringSubmatch(line, maxDenials) {
		path := resolve(strings.TrimRight(match[1]+match[2], ".")).path
		access := v.at(path)
		info, err := os.Stat(path)
		there := err == nil
		switch {
		case there && info.Mode().Type() == fs.ModeSocket && !slices.Contains(v.sockets, path):
			denials = append(denials, Denial{"--allow-write", path})
		case there && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && access == readable:
			// The program that is complaining.
		case writing && access == readable:
			denials = append(denials, Denial{"--allow-write", folderToAllow(path)})
		case there && access == hidden, there && access == private && v.ruleFor(path) != path:
			denials = append(denials, Denial{"--allow-read", path})
		}
	}
	return denials
}

// folderToAllow is the nearest folder that exists, unless that is as wide as the home folder.
func folderToAllow(path string) string {
	home := resolve(homeFolder()).path
	for !isFolder(path) && !within(home, filepath.Dir(path)) {
		path = filepath.Dir(path)
	}
	return path
}

func (p Policy) deniedVariables(line string) []Denial {
	var denials []Denial
	for _, name := range variableName().FindAllString(line, maxDenials) {
		value, set := os.LookupEnv(name)
		if set && p.withholds(name+"="+value) && !strings.HasPrefix(name, "DELTA_") {
			denials = append(denials, Denial{"--allow-env", name})
		}
	}
	return denials
}
