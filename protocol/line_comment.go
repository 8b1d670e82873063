package protocol

import (
	"cmp"
	"fmt"
)

// MaxLineComments bounds those of one review.
const MaxLineComments = 100

// Lines are a place in a change.
type Lines struct {
	File    string `json:"file"`
	Line    int    `json:"line"`              // from 1; 0 means the whole file
	EndLine int    `json:"end_line,omitzero"` // of a range
	Old     bool   `json:"old,omitzero"`      // the numbers are the base's, as for removed lines
	Code    string `json:"code,omitzero"`     // the lines themselves, which are the agent's text
	Run     int    `json:"run,omitzero"`      // whose change it is; the daemon sets it
}

// Place names the lines, such as "store/task.go:12-14".
func (l Lines) Place() string {
	place := l.File
	if l.Line > 0 {
		place += fmt.Sprint(":", l.Line)
	}
	if l.EndLine > l.Line {
		place += fmt.Sprint("-", l.EndLine)
	}
	if l.Old {
		place += " (before the change)"
	}
	return place
}

// Lead introduces, in a prompt, a person's comment on the lines. The code stays outside the person's label.
func (l Lines) Lead(untrusted bool) string {
	lead := "Sent back in review, about " + Quoted(PrintableLine(l.Place()), untrusted)
	if l.Code != "" {
		lead += "\n  Code: " + Quoted(l.Code, untrusted)
	}
	return lead + "\n  Comment"
}

// LineComment is what a reviewer says about some lines.
type LineComment struct {
	Lines
	Text string `json:"text"`
}

// Validate implements [Validator].
func (c LineComment) Validate() error {
	return cmp.Or(
		RequireText("a comment's file", c.File, MaxURL),
		CheckRange("a comment's line", c.Line, 0, 1<<31-1),
		CheckRange("a comment's end_line", c.EndLine, 0, 1<<31-1),
		CheckText("a comment's code", c.Code, MaxContent),
		RequireText("a comment's text", c.Text, MaxComment),
	)
}
