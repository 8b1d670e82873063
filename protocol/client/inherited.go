package client

// The environment variables in which deltad run gives its command the claim, so that the command's own calls act on it.
const (
	EnvTaskID     = "DELTA_TASK_ID"
	EnvGeneration = "DELTA_CLAIM_GENERATION"
)
