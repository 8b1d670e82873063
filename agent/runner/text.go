package runner

import (
	"fmt"
	"strings"

	"delta/protocol"
)

// line makes any text one line that the daemon takes.
func line(text string, most int) string {
	return protocol.Shorten(protocol.PrintableLine(readable(text)), most)
}

// storableLines fits a list of names to the limits of a change, and says how many more there were.
func storableLines(names []string) []string {
	var lines []string
	for i, name := range names {
		if i == protocol.MaxChangeNotes-1 && len(names) > protocol.MaxChangeNotes {
			return append(lines, fmt.Sprintf("and %d more", len(names)-i))
		}
		text := line(name, protocol.MaxNote)
		if text == "" {
			text = fmt.Sprintf("%.100q", name)
		}
		lines = append(lines, text)
	}
	return lines
}

// bullets lists texts that an agent or a repository may have chosen, for a prompt.
func bullets(texts []string, untrusted bool) string {
	var list strings.Builder
	for _, text := range texts {
		list.WriteString("- " + protocol.Quoted(text, untrusted) + "\n")
	}
	return list.String()
}
