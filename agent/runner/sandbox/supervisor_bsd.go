//go:build unix && !linux && !darwin

package sandbox

func prepare(confinement) error { return nil }

// killStrays has no way to find the processes that left the command's group.
func killStrays(confinement) {}
