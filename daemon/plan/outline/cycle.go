package outline

import (
	"fmt"
	"slices"
	"strings"

	"delta/protocol"
)

// checkCycles refuses parts that wait for each other.
func checkCycles(parts []Item) error {
	const unseen, onPath, cleared = 0, 1, 2
	state := make([]int, len(parts))
	var path []int
	var visit func(part int) error
	visit = func(part int) error {
		state[part] = onPath
		path = append(path, part)
		for i, earlier := range parts[part].After {
			switch state[earlier] {
			case onPath:
				cycle := append([]int{part}, path[slices.Index(path, earlier):]...)
				return protocol.Cycle.Errorf("line %d: this makes a cycle, in which each part waits for the next: %s",
					parts[part].afterLines[i], describeCycle(parts, cycle))
			case unseen:
				if err := visit(earlier); err != nil {
					return err
				}
			}
		}
		path = path[:len(path)-1]
		state[part] = cleared
		return nil
	}
	for part := range parts {
		if state[part] != unseen {
			continue
		}
		if err := visit(part); err != nil {
			return err
		}
	}
	return nil
}

func describeCycle(parts []Item, cycle []int) string {
	const mostShown, longestTitle = 8, 40
	var titles []string
	for _, part := range cycle[:min(len(cycle), mostShown)] {
		titles = append(titles, fmt.Sprintf("%q (line %d)", protocol.Shorten(parts[part].Title, longestTitle), parts[part].Line))
	}
	if len(cycle) > mostShown {
		titles = append(titles, fmt.Sprintf("%d more", len(cycle)-mostShown))
	}
	return strings.Join(titles, " → ")
}
