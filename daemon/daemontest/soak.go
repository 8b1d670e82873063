package daemontest

import "os"

// Size chooses between a test's quick size and the full one, which make soak asks for with DELTA_SOAK.
func Size[T any](quick, full T) T {
	if os.Getenv("DELTA_SOAK") != "" {
		return full
	}
	return quick
}
