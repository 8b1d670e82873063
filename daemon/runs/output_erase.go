package runs

import (
	"crypto/sha256"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"delta/protocol"
	"delta/store/redact"
)

// erasedLines says what has become of the lines that held an erased text. A program's last lines are sent again with each
// new one, and would bring it back. They are known by their hashes, so that the text is not kept.
type erasedLines map[[sha256.Size]byte]string

func (e erasedLines) apply(lines []string) []string {
	if len(e) == 0 {
		return lines
	}
	lines = slices.Clone(lines)
	for i, line := range lines {
		if replacement, found := e[sha256.Sum256([]byte(line))]; found {
			lines[i] = replacement
		}
	}
	return lines
}

// learn compares lines with the same lines after an erasure.
func (e erasedLines) learn(before, after []string) erasedLines {
	for i := range min(len(before), len(after)) {
		if strings.Count(after[i], protocol.ErasedMark) <= strings.Count(before[i], protocol.ErasedMark) {
			continue
		}
		if e == nil {
			e = erasedLines{}
		}
		for original, replacement := range e {
			if replacement == before[i] {
				e[original] = after[i]
			}
		}
		e[sha256.Sum256([]byte(before[i]))] = after[i]
	}
	return e
}

// Holding counts the tasks whose latest output holds a text.
func (s *LiveOutput) Holding(text string) int { return len(s.redacted(text)) }

// Erase takes a text out of each task's latest output, on every daemon.
func (s *LiveOutput) Erase(text string) {
	for task, shown := range s.redacted(text) {
		s.keep(task, shown, false)
		s.db.Signal(protocol.OutputShown, s.db.Directory().TaskNumber(task), shown)
	}
}

// redacted returns the outputs that hold a text, as they would be without. A screen may show only a part of a text of
// several lines, so each line counts.
func (s *LiveOutput) redacted(text string) map[protocol.ID]protocol.Output {
	var redactors []redact.Redactor
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if utf8.RuneCountInString(line) >= protocol.MinErased {
			redactors = append(redactors, redact.New(line))
		}
	}
	s.mu.Lock()
	latest := maps.Clone(s.latest)
	s.mu.Unlock()
	changed := map[protocol.ID]protocol.Output{}
	for task, known := range latest {
		shown := known.Output
		shown.Lines = slices.Clone(known.Lines)
		for i := range shown.Lines {
			for _, r := range redactors {
				shown.Lines[i] = r.Text(shown.Lines[i])
			}
		}
		if !slices.Equal(shown.Lines, known.Lines) {
			changed[task] = shown
		}
	}
	return changed
}
