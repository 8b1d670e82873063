package loop

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Deltad names the daemon's program. It prefers the one beside this program, which is of the same version.
func Deltad() string {
	self, err := os.Executable()
	if err != nil {
		return "deltad"
	}
	beside, err := exec.LookPath(filepath.Join(filepath.Dir(self), "deltad"))
	if err != nil {
		return "deltad"
	}
	return beside
}
