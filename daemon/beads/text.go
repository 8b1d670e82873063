package beads

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
)

// The key of the fact that holds what has no field on a task.
const factKey = "beads"

// split cuts text after at most so many characters, and if it can, at the end of a line or a word.
func split(text string, most int) (head, rest string) {
	if len(text) <= most {
		return text, ""
	}
	end := 0
	for ; most > 0 && end < len(text); most-- {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	for _, separator := range []byte{'\n', ' '} {
		if at := strings.LastIndexByte(text[:end], separator); end < len(text) && at > end/2 {
			return text[:at+1], text[at+1:]
		}
	}
	return text[:end], text[end:]
}

// body joins an issue's long texts. It begins with the whole title, if that is too long for a task's content.
func (r *record) body(longTitle bool) string {
	var sections []string
	add := func(heading, text string) {
		if strings.TrimSpace(text) != "" {
			sections = append(sections, heading+text)
		}
	}
	if longTitle {
		add("", r.Title)
	}
	add("", r.Description)
	add("## Design\n\n", r.Design)
	add("## Acceptance criteria\n\n", r.Acceptance)
	add("## Notes\n\n", r.Notes)
	return protocol.Storable(strings.Join(sections, "\n\n"))
}

// labels divides an issue's labels into those that a task can have, and the others.
func (r *record) labels() (usable, odd []string) {
	for _, label := range r.Labels {
		label = strings.TrimSpace(label)
		switch {
		case label == "" || slices.Contains(usable, label):
		case len(usable) == protocol.MaxLabels, strings.EqualFold(label, protocol.IngressLabel), protocol.CheckLabels([]string{label}) != nil:
			odd = append(odd, label)
		default:
			usable = append(usable, label)
		}
	}
	return usable, odd
}

// fact returns what no field of the task holds. If that is too much for a fact, it comes back as overflow instead.
func (r *record) fact(oddLabels []string) (value jsontext.Value, overflow string, err error) {
	rest := record{ID: r.ID, Type: r.Type, Labels: oddLabels, DeferUntil: r.DeferUntil, Rest: r.Rest}
	if r.Status != "open" && r.Status != "closed" {
		rest.Status = r.Status
	}
	if protocol.FirstPriority+r.Priority > protocol.LastPriority {
		rest.Priority = r.Priority
	}
	for _, d := range r.Dependencies {
		if d.Type != blocks && d.Type != parentChild {
			rest.Dependencies = append(rest.Dependencies, d)
		}
	}
	whole, err := protocol.Marshal(&rest)
	patch := protocol.ContextPatch{Context: protocol.ContextValues{factKey: whole}}
	if err != nil || len(whole) <= protocol.MaxContextBytes/2 && patch.Validate() == nil {
		return whole, "", err
	}
	value, err = protocol.Marshal(&record{ID: r.ID})
	return value, string(whole), err
}

// author cannot be taken for an agent or a person of this daemon, whatever name the file gives.
func author(name string) string {
	const suffix = " (imported)"
	return protocol.Shorten(protocol.PrintableLine(cmp.Or(strings.TrimSpace(name), source)), protocol.MaxName-len(suffix)) + suffix
}
