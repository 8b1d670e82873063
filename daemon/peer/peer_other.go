//go:build !linux && !darwin

package peer

// Here a process knows only its own environment.

func pidAt(int) int { return 0 }

func inspect(int) process { return process{} }
