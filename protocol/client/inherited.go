package client

import "os"

// The environment variables in which deltad run gives its command the claim, so that the command's own calls act on it.
const (
	EnvRun        = "DELTA_RUN" // the run's number
	EnvTaskID     = "DELTA_TASK_ID"
	EnvGeneration = "DELTA_CLAIM_GENERATION"
)

// keyInRun stands where a key would. The runner's socket puts the real one in its place.
const keyInRun = "run"

// InRun reports whether this process belongs to a command under deltad run.
func InRun() bool { return os.Getenv(EnvRun) != "" }
