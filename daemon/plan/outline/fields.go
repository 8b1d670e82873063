package outline

import (
	"slices"
	"strings"
)

// field is a line such as "After: 2" or "**Priority:** high".
type field struct {
	isPriority bool
	// mayBeProse is set for "Dependencies:", which as often lists libraries. It is text unless it names a part.
	mayBeProse bool
	value      string
	line       int
}

var (
	fieldLine  = pattern("(?i)^([*_`]*)(after|depends[ _-]on|blocked[ _-]by|dependencies|priority)[*_`]*[\\s\u00a0]*[:：](?:[*_]+|`(?:\\s|$))?(.*)$")
	beforeLine = pattern(`(?i)^[*_]*before[*_]*:`)
	ruleLine   = pattern(`^\s*(-{3,}|\*{3,}|_{3,})\s*$`)
	listMarker = pattern(`^\s*([-*+]|\d+[.)])\s`)
)

func readField(text string, line int) (field, bool) {
	match := fieldLine().FindStringSubmatch(text)
	if match == nil {
		return field{}, false
	}
	name := strings.ToLower(match[2])
	value := strings.TrimSuffix(strings.TrimRight(match[3], " \\"), match[1])
	return field{isPriority: name == "priority", mayBeProse: name == "dependencies", value: strings.TrimSpace(value), line: line}, true
}

// readBody adds a section's fields to it, and returns the rest of its text.
func (d *document) readBody(s *section, names *names) string {
	var text []string
	followsBefore := false // "Before: 3 s" and "After: 1 s" describe a change
	for i := 0; i < len(s.body); i++ {
		line := s.body[i]
		fields, length := d.fieldsAt(s.body[i:])
		isProse := followsBefore && length > 0 && !fields[0].isPriority
		mayBeProse := length > 0 && (fields[0].mayBeProse || isProse)
		switch {
		case length > 0 && (!mayBeProse || slices.ContainsFunc(fields, names.knowsAny)):
			s.fields = append(s.fields, fields...)
			i += length - 1
		case !d.hidden[line]:
			text = append(text, dedent(d.lines[line], s.indent))
		}
		if !isBlank(d.lines[line]) {
			followsBefore = beforeLine().MatchString(d.prose[line])
		}
	}
	// A rule at the end only parts it from the next.
	for len(text) > 0 && (isBlank(text[len(text)-1]) || ruleLine().MatchString(text[len(text)-1])) {
		text = text[:len(text)-1]
	}
	return strings.TrimRight(strings.Join(text[firstFilled(text):], "\n"), " \t")
}

// fieldsAt reads the field on the first of the lines, if there is one, and says how many lines it takes. A bare "After:"
// takes the list under it.
func (d *document) fieldsAt(lines []int) (fields []field, length int) {
	head, isField := readField(d.prose[lines[0]], lines[0])
	if !isField {
		return nil, 0
	}
	if head.value != "" || head.isPriority {
		return []field{head}, 1
	}
	leastIndent := 0
	if listMarker().MatchString(d.lines[head.line]) {
		leastIndent = indentOf(d.lines[head.line]) + 1
	}
	length = 1
	for i, line := range lines[1:] {
		if isBlank(d.lines[line]) && fields == nil {
			continue
		}
		_, isNextField := readField(d.prose[line], line)
		if isNextField || !listMarker().MatchString(d.lines[line]) || indentOf(d.lines[line]) < leastIndent {
			break
		}
		fields = append(fields, field{mayBeProse: head.mayBeProse, value: d.prose[line], line: line})
		length = i + 2
	}
	if fields == nil {
		return []field{head}, 1
	}
	return fields, length
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func dedent(line string, indent int) string {
	if indent > 0 && strings.HasPrefix(line, "\t") {
		return line[1:]
	}
	return line[min(indent, len(line)-len(strings.TrimLeft(line, " "))):]
}

var priorityWord = pattern(`(?i)^\W*(?:p?([1-4])|(urgent|critical|highest)|(high)|(medium|normal)|(low|lowest))(?:$|[^\w.]|\.(?:\D|$))`)

func readPriority(f field) (int, error) {
	match := priorityWord().FindStringSubmatch(f.value)
	if match == nil {
		return 0, refuse(f.line, "the priority must be from 1, the most urgent, to 4, or urgent, high, medium or low, not %.40q", f.value)
	}
	if match[1] != "" {
		return int(match[1][0] - '0'), nil
	}
	return 1 + slices.IndexFunc(match[2:], func(word string) bool { return word != "" }), nil
}
