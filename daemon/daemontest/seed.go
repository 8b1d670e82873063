package daemontest

import (
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
)

// Varying returns a source of choices that differ from run to run. A test that fails says how to repeat them.
func Varying(t testing.TB) *rand.Rand {
	t.Helper()
	seed := rand.Uint64()
	if given := os.Getenv("DELTA_SEED"); given != "" {
		var err error
		seed, err = strconv.ParseUint(given, 10, 64)
		Must(t, err)
	}
	t.Logf("repeat this run with DELTA_SEED=%d", seed)
	return rand.New(rand.NewPCG(seed, 0))
}
