package daemontest

import "testing"

// database returns the setting for a new, empty database.
func database(testing.TB) string { return "" }
