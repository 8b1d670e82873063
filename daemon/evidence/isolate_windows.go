package evidence

import "os/exec"

// isolate has nothing to do on Windows, which has no sessions.
func isolate(*exec.Cmd) {}
