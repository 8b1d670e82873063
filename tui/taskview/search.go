package taskview

import (
	"strconv"
	"strings"

	"delta/protocol"
)

const searchHint = "words  status:  label:  agent:  project:  p:  due:  is:ready"

// applySearch narrows a filter by what the person typed after the slash.
func applySearch(filter protocol.TaskFilter, typed string) protocol.TaskFilter {
	var words []string
	for word := range strings.FieldsSeq(typed) {
		name, value, _ := strings.Cut(word, ":")
		priority, notNumber := strconv.Atoi(value)
		switch {
		case value == "":
			words = append(words, word)
		case name == "status":
			filter.Status = parseStatus(value)
		case name == "label":
			filter.Labels = append(filter.Labels, value)
		case name == "agent":
			filter.WorkedBy = protocol.ID(value)
		case name == "project":
			filter.ProjectID = protocol.ID(value)
		case name == "due":
			filter.Due = value
		case name == "p" && notNumber == nil:
			filter.Priority = &priority
		case word == "is:ready":
			filter.Ready = true
		default:
			words = append(words, word)
		}
	}
	filter.Search = strings.Join(words, " ")
	return filter
}

// parseStatus also takes the words that the lists show.
func parseStatus(word string) protocol.Status {
	switch word {
	case "done":
		return protocol.Completed
	case "held":
		return protocol.Claimed
	case "review":
		return protocol.InReview
	}
	return protocol.Status(word)
}
