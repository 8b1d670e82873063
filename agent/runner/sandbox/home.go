package sandbox

import (
	"os/exec"
	"slices"
)

// WithoutHome hides the whole home folder, but for what the policy allows in it, which makes a sandbox quicker to
// start. It changes nothing if one of the programs is installed there.
func (p Policy) WithoutHome(programs ...string) Policy {
	for _, home := range []string{homeFolder(), accountHome()} {
		isInHome := func(program string) bool {
			path, err := exec.LookPath(program)
			return err != nil || within(path, home) || within(resolve(path).path, resolve(home).path)
		}
		if home != "" && !slices.ContainsFunc(programs, isInHome) {
			p.Hidden = slices.Concat(p.Hidden, []string{home})
		}
	}
	return p
}
