// Package page fits sections of entries into a budget of bytes.
package page

import (
	"fmt"
	"sort"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// Entry is one item of a list. It is shown whole or not at all, unless it has a Body.
type Entry struct {
	Text string
	// Body is the stored text within an entry that is too important to leave out, and Frame makes the entry of any
	// beginning of it.
	Body  string
	Frame func(body string) string
	// Exempt has the entry shown whole, and its text not counted against the budget.
	Exempt bool
	// OnShown, if set, is called for an entry that made it onto the page, in order of importance.
	OnShown func()

	shown string
}

// Cuttable returns an entry whose body is cut short where it does not fit.
func Cuttable(body string, frame func(string) string) Entry {
	return Entry{Text: frame(body), Body: body, Frame: frame}
}

// Section is a heading over entries, the most important first.
type Section struct {
	Heading   string
	One, Many string // what an entry is called, where those left out are counted
	// Percent is how much of the budget the section may take before those after it have had their turn.
	Percent  int
	Reversed bool // show the most important entry last, as the latest message is
	Entries  []Entry
	More     int // entries that were not even offered

	used int
}

const (
	bullet      = "- "
	cutMark     = " … (cut short)"
	shortestCut = 20 // characters
)

// Fit returns the head and as many entries as fit in budget bytes, with a last line that counts the rest.
func Fit(head string, sections []*Section, budget int) (text string, leftOut int) {
	room := budget - len(head)
	fill(sections, room)
	if footer(sections, budget) != "" {
		for _, s := range sections {
			s.clear()
		}
		fill(sections, room-len(footer(sections, budget))) // no footer is longer than that of an empty page
	}
	var page strings.Builder
	page.WriteString(head)
	for _, s := range sections {
		s.write(&page)
		leftOut += s.leftOut()
	}
	return page.String() + footer(sections, budget), leftOut
}

func fill(sections []*Section, room int) {
	whole := room
	for _, s := range sections {
		room -= s.grow(min(room, whole*s.Percent/100))
	}
	for _, s := range sections {
		room -= s.grow(room)
	}
}

func (s *Section) heading() string { return "\n## " + s.Heading + "\n" }

// grow shows more of the section, and returns how many bytes that took.
func (s *Section) grow(room int) (took int) {
	for i := range s.Entries {
		e, overhead := &s.Entries[i], 0
		if e.shown == "" {
			overhead = len(bullet + "\n")
		}
		if s.used+took == 0 {
			overhead += len(s.heading())
		}
		if e.Exempt {
			took += overhead
			e.shown = e.Text
			continue
		}
		if text := e.within(room - took - overhead + len(e.shown)); len(text) > len(e.shown) || text == e.Text {
			took += overhead + len(text) - len(e.shown)
			e.shown = text
		}
	}
	s.used += took
	return took
}

func (e *Entry) within(room int) string {
	if len(e.Text) <= room {
		return e.Text
	}
	if e.Frame == nil || room < shortestCut {
		return ""
	}
	body := []rune(e.Body)
	cut := func(length int) string { return e.Frame(string(body[:length])) + cutMark }
	length := sort.Search(min(len(body), room), func(n int) bool { return len(cut(n)) > room }) - 1
	if length < shortestCut {
		return ""
	}
	return cut(length)
}

func (s *Section) clear() {
	s.used = 0
	for i := range s.Entries {
		s.Entries[i].shown = ""
	}
}

func (s *Section) write(page *strings.Builder) {
	if s.used > 0 {
		page.WriteString(s.heading())
	}
	for i, e := range s.Entries {
		if e.shown != "" && e.OnShown != nil {
			e.OnShown()
		}
		if s.Reversed {
			e = s.Entries[len(s.Entries)-1-i]
		}
		if e.shown != "" {
			page.WriteString(bullet + e.shown + "\n")
		}
	}
}

func (s *Section) leftOut() int {
	count := s.More
	for _, e := range s.Entries {
		if e.shown == "" {
			count++
		}
	}
	return count
}

// footer gives only the total on a page too small for the details.
func footer(sections []*Section, budget int) string {
	const detailsFrom = 1000
	var counts []string
	total := 0
	for _, s := range sections {
		if count := s.leftOut(); count > 0 {
			counts, total = append(counts, english.Plural(count, s.One, s.Many)), total+count
		}
	}
	switch {
	case total == 0:
		return ""
	case budget < detailsFrom:
		counts = []string{english.Plural(total, "entry", "entries")}
	}
	return fmt.Sprintf("\nLeft out: %s.\n", strings.Join(counts, ", "))
}
