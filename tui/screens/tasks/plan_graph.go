package tasks

import (
	"slices"
	"strings"

	"delta/protocol"
)

// A graph with more lanes would leave no room for the titles. The column of numbers then has to do.
const maxLanes = 10

// inWorkingOrder puts each part after those that it waits for, and otherwise keeps the order.
func inWorkingOrder(parts []protocol.PlanTask) []protocol.PlanTask {
	left := make(map[int64]*protocol.PlanTask, len(parts))
	for i := range parts {
		left[parts[i].Number] = &parts[i]
	}
	ordered := make([]protocol.PlanTask, 0, len(parts))
	var place func(number int64)
	place = func(number int64) {
		part := left[number]
		if part == nil {
			return
		}
		delete(left, number)
		for _, earlier := range part.After {
			place(earlier)
		}
		ordered = append(ordered, *part)
	}
	for i := range parts {
		place(parts[i].Number)
	}
	return ordered
}

// drawGraph returns a line for each of the ordered parts, as git draws commits: a lane runs down from a part to the last
// that waits for it. The lines are empty where that would take too many lanes.
func drawGraph(parts []protocol.PlanTask) []string {
	lastWaiter := map[int64]int{}
	for i := range parts {
		for _, earlier := range parts[i].After {
			lastWaiter[earlier] = i
		}
	}
	var lanes []int64 // the part that each comes from, or 0 if it is free
	rows := make([][]rune, len(parts))
	for i := range parts {
		part := &parts[i]
		joins := func(from int64) bool { return from != 0 && slices.Contains(part.After, from) }
		ends := func(from int64) bool { return joins(from) && lastWaiter[from] == i }
		own := slices.IndexFunc(lanes, ends)
		if own < 0 {
			own = slices.Index(lanes, 0)
		}
		if own < 0 {
			own = len(lanes)
			lanes = append(lanes, 0)
		}
		if len(lanes) > maxLanes {
			return make([]string, len(parts))
		}
		rows[i] = drawLanes(lanes, own, joins, ends)
		for lane, from := range lanes {
			if ends(from) {
				lanes[lane] = 0
			}
		}
		if lastWaiter[part.Number] > i {
			lanes[own] = part.Number
		}
	}
	lines := make([]string, len(parts))
	for i, row := range rows {
		lines[i] = string(row) + strings.Repeat(" ", 2*len(lanes)-len(row))
	}
	return lines
}

// drawLanes draws one row, with two cells for each lane.
func drawLanes(lanes []int64, own int, joins, ends func(from int64) bool) []rune {
	left, right := own, own
	for lane, from := range lanes {
		if joins(from) {
			left = min(left, lane)
			right = max(right, lane)
		}
	}
	var row []rune
	for lane, from := range lanes {
		side := 1 // between the ends of the line across
		switch lane {
		case left:
			side = 0
		case right:
			side = 2
		}
		gap := ' '
		if lane >= left && lane < right {
			gap = '─'
		}
		switch {
		case lane == own:
			row = append(row, '●', gap)
		case ends(from):
			row = append(row, []rune("╰┴╯")[side], gap)
		case joins(from):
			row = append(row, []rune("├┼┤")[side], gap)
		case from != 0:
			row = append(row, '│', gap)
		default:
			row = append(row, gap, gap)
		}
	}
	return row
}
