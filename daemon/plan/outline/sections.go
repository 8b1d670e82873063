package outline

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
)

// section is the plan's own text or a part's, as it is written.
type section struct {
	title  string
	line   int    // of the title
	number string // that the heading or the list gives it
	ticked bool
	body   []int // its other lines
	indent int   // that those have for being in a list item
	fields []field
}

var (
	checkbox = pattern(`^(?:\[([ xX✓✔]?)\]|([☐☑☒✅])\x{fe0f}?)(?:\s+|$)`)
	// numbering matches "1.", "2)", "3.1", "Step 4:" and "Phase 5 –".
	numbering = pattern(`(?i)^(?:(?:` + partWords + `)\s*#?(\d+(?:\.\d+)*)\b[\s.:)–—-]*|(\d+(?:\.\d+)*)(?:[.:)]|\s+[–—-])\s+|(\d+(?:\.\d+)+)\s+)`)
	// trailingField matches "(After: 2)" at the end of a title.
	trailingField = pattern(`\s*\(([^()]+)\)$`)
)

const partWords = "step|part|phase|task|stage|milestone|item"

// sections divides the document. The first is the plan's own.
func (d *document) sections() ([]*section, error) {
	headings := d.headings()
	plan := &section{}
	if hasTitle(headings) {
		plan.title = plainTitle(d.headingText(headings[0]))
		plan.line = d.start(headings[0])
	}
	taken := make([]bool, len(d.lines))
	take := func(from, to int) {
		for line := from; line < to; line++ {
			taken[line] = true
		}
	}
	if hasTitle(headings) {
		take(plan.line, d.opened[headings[0]]+1)
		headings = headings[1:]
	}
	sections := []*section{plan}
	lists, isChecklist := d.partLists()
	level := partLevel(headings, isChecklist)
	if level == 0 {
		for _, list := range lists {
			for position, item := range d.items(list) {
				sections = append(sections, d.itemSection(list, item, position))
				take(d.start(item), d.end(item))
			}
		}
	} else {
		parts, err := d.headingSections(headings, level)
		if err != nil {
			return nil, err
		}
		sections = append(sections, parts...)
		take(parts[0].line, len(d.lines))
	}
	for line := range d.lines {
		if !taken[line] {
			plan.body = append(plan.body, line)
		}
	}
	return sections, nil
}

// headings returns those at the top level, without the text that has a rule right under it by accident.
func (d *document) headings() []*ast.Heading {
	var headings []*ast.Heading
	usesHashes := false
	for block := d.root.FirstChild(); block != nil; block = block.NextSibling() {
		if heading, ok := block.(*ast.Heading); ok {
			headings = append(headings, heading)
			usesHashes = usesHashes || heading.Level == 2 && !d.isUnderlined(heading)
		}
	}
	return slices.DeleteFunc(headings, func(heading *ast.Heading) bool {
		if heading.Level == 1 || !d.isUnderlined(heading) {
			return false
		}
		_, isField := readField(d.prose[d.opened[heading]-1], 0)
		_, endsPart := heading.NextSibling().(*ast.Heading)
		endsPart = endsPart || heading.NextSibling() == nil
		isProse := heading.Lines().Len() > 1 || strings.HasSuffix(d.headingText(heading), ".")
		return isField || usesHashes && (endsPart || isProse)
	})
}

// hasTitle reports whether the first heading is the plan's: it is of the first level, or all others are below it.
func hasTitle(headings []*ast.Heading) bool {
	if len(headings) == 0 {
		return false
	}
	first := headings[0]
	if first.Level == 1 {
		return true
	}
	hasPeer := slices.ContainsFunc(headings[1:], func(h *ast.Heading) bool { return h.Level <= first.Level })
	return len(headings) > 1 && !hasPeer
}

// partLevel returns the level of the headings that are parts, or 0 if the items of a list are.
func partLevel(headings []*ast.Heading, isChecklist bool) int {
	level := 0
	for _, heading := range headings {
		if heading.Level == 2 {
			return 2
		}
		if level == 0 || heading.Level < level {
			level = heading.Level
		}
	}
	if isChecklist {
		return 0
	}
	return level
}

func (d *document) headingSections(headings []*ast.Heading, level int) ([]*section, error) {
	headings = slices.DeleteFunc(slices.Clone(headings), func(h *ast.Heading) bool { return h.Level > level })
	var parts []*section
	for i, heading := range headings {
		if heading.Level < level {
			return nil, refuse(d.start(heading), "this is a second title; a plan has one, and its parts are ## headings")
		}
		end := len(d.lines)
		if i+1 < len(headings) {
			end = d.start(headings[i+1])
		}
		part := newPart(d.headingText(heading), d.start(heading))
		part.body = lineRange(d.opened[heading]+1, end)
		parts = append(parts, part)
	}
	return parts, nil
}

// partLists returns the lists whose items would be parts: the checklists, or else the numbered lists, or else all.
func (d *document) partLists() (lists []*ast.List, isChecklist bool) {
	var checklists, numbered []*ast.List
	for block := d.root.FirstChild(); block != nil; block = block.NextSibling() {
		list, ok := block.(*ast.List)
		if !ok {
			continue
		}
		lists = append(lists, list)
		if list.IsOrdered() {
			numbered = append(numbered, list)
		}
		if slices.ContainsFunc(d.items(list), func(item ast.Node) bool { return checkbox().MatchString(d.prose[d.start(item)]) }) {
			checklists = append(checklists, list)
		}
	}
	switch {
	case checklists != nil:
		return checklists, true
	case numbered != nil:
		return numbered, false
	default:
		return lists, false
	}
}

// items returns a list's items, but for those that are empty or are fields.
func (d *document) items(list *ast.List) []ast.Node {
	var items []ast.Node
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		_, isField := readField(d.prose[d.start(item)], 0)
		if item.HasChildren() && !isField {
			items = append(items, item)
		}
	}
	return items
}

func (d *document) itemSection(list *ast.List, item ast.Node, position int) *section {
	first := d.start(item.FirstChild())
	title, next := d.prose[first], first+1
	if heading, ok := item.FirstChild().(*ast.Heading); ok && title == "" {
		title = d.headingText(heading)
	}
	var wrapped []string
	for next < first+item.FirstChild().Lines().Len() && continuesSentence(d.prose[next]) {
		wrapped = append(wrapped, d.prose[next])
		next++
	}
	part := newPart(strings.Join(slices.Insert(wrapped, 0, title), " "), first)
	part.body = lineRange(next, d.end(item))
	part.indent = item.(*ast.ListItem).Offset
	if list.IsOrdered() {
		part.number = strconv.Itoa(list.Start + position)
	}
	return part
}

// continuesSentence tells a title that was wrapped from the description under it.
func continuesSentence(line string) bool {
	first, _ := utf8.DecodeRuneInString(line)
	_, isField := readField(line, 0)
	return unicode.IsLower(first) && !isField
}

func newPart(title string, line int) *section {
	part := &section{line: line}
	if box := checkbox().FindStringSubmatch(title); box != nil {
		mark := strings.TrimSpace(box[1] + box[2])
		part.ticked = mark != "" && mark != "☐"
		title = title[len(box[0]):]
	}
	for range 2 { // one for each kind of field
		bracket := trailingField().FindStringSubmatch(title)
		if bracket == nil {
			break
		}
		f, isField := readField(bracket[1], line)
		if !isField || f.mayBeProse {
			break
		}
		part.fields = append(part.fields, f)
		title = strings.TrimSuffix(title, bracket[0])
	}
	part.title = plainTitle(title)
	part.number, _ = splitNumber(part.title)
	return part
}

// splitNumber takes a title's own numbering off.
func splitNumber(title string) (number, rest string) {
	match := numbering().FindStringSubmatch(title)
	if match == nil {
		return "", title
	}
	return match[1] + match[2] + match[3], title[len(match[0]):]
}

var bold = pattern(`(^|\s)\*\*([^*\s](?:[^*]*[^*\s])?)\*\*`)

// plainTitle drops the marks for bold, as a title is shown as plain text.
func plainTitle(title string) string {
	return strings.Join(strings.Fields(bold().ReplaceAllString(title, "$1$2")), " ")
}

func lineRange(from, to int) []int {
	var lines []int
	for line := from; line < to; line++ {
		lines = append(lines, line)
	}
	return lines
}
