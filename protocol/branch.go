package protocol

import "fmt"

// BranchPrefix starts the name of each task's branch.
const BranchPrefix = "delta/"

// WorkspaceName names a task's workspace. It has part of the id, because another daemon's tasks have the same numbers.
func WorkspaceName(number int64, id ID) string { return fmt.Sprintf("%d-%.8s", number, id) }

// TaskBranch names the branch that has a task's work.
func TaskBranch(number int64, id ID) string { return BranchPrefix + WorkspaceName(number, id) }
