package mcp

import (
	"fmt"

	"delta/protocol"
)

// descriptionPage is in characters. That many fit in a result, whatever the script, and leave room for the comments.
const descriptionPage = 8000

type reading struct {
	onTask
	Offset int `json:"offset,omitzero"`
}

// descriptionFrom returns a page of a description, and how to get the next if there is one.
func descriptionFrom(description protocol.Text, offset int) (page protocol.Text, more string) {
	all := []rune(description)
	start := min(max(offset, 0), len(all))
	end := min(start+descriptionPage, len(all))
	if end < len(all) {
		more = fmt.Sprintf("The description has %d more characters; call again with offset %d.", len(all)-end, end)
	}
	return protocol.Text(all[start:end]), more
}
