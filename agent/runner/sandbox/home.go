package sandbox

import (
	"os/exec"
	"slices"
)

// WithoutHome hides the whole home folder, but for what the policy allows in it, which makes a sandbox quicker to
// start. It changes nothing if one of the programs is installed there.
func (p Policy) WithoutHome(programs ...string) Policy {
	home := homeFolder()
	if home == "" {
		return p
	}
	realHome := resolve(home).path
	for _, program := range programs {
		path, err := exec.LookPath(program)
		if err != nil || within(path, home) || within(resolve(path).path, realHome) {
			return p
		}
	}
	p.Hidden = slices.Concat(p.Hidden, []string{home})
	return p
}
