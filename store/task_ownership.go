package store

import "delta/task"

// These are the rules of task/ownership.go as conditions on a row of tasks. The "+ 0" keeps the planner from choosing
// an index for them.

// ownedBy is [task.Task.OwnedBy].
func ownedBy(agent ActorNumber) string {
	return itoa(agent) + " IN (created_by + 0, assigned_to + 0, holder + 0)"
}

// visibleTo is [task.Task.VisibleTo].
func visibleTo(worker ActorNumber) string {
	return "(" + ownedBy(worker) + " OR " + inStages([]task.Stage{task.Free}) + ")"
}

// descriptionVisibleTo is [task.Task.DescriptionVisibleTo].
func descriptionVisibleTo(worker ActorNumber) string {
	return "(source_ingress = '' OR " + ownedBy(worker) + ")"
}
