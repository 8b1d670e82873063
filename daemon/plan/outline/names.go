package outline

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"delta/protocol"
)

// names finds the parts and the tasks that an After line names.
type names struct {
	parts    []*section
	byTitle  map[string][]int // as written
	byShort  map[string][]int // without its numbering
	byNumber map[string][]int
}

// reference is a part, by its index, or a task that exists.
type reference struct {
	part int
	task int64
}

var (
	separator = pattern(`(?i)\s*[,;、，]\s*(?:and\s+)?|\s+(?:and|&|\+)\s+`)
	link      = pattern(`\[([^\[\]]+)\]\([^()]*\)`)
	taskNames = pattern(`^(?:task )?(#\d{1,18}(?: #\d{1,18})*)$`)
	positions = pattern(`^(?:(?:` + partWords + `)s? ?)?(\d{1,9}(?:\.\d+)*)(?: ?(?:[–—-]|to) ?(\d{1,9}))?$`)
	remark    = pattern(`\s*\([^()]*\)$`)
)

var noNames = []string{"", "-", "–", "—", "none", "nothing", "n/a", "(none)", "[]"}

const maxFieldBytes = 20_000

// A title is looked for among this many pieces of a list, as it may hold commas itself.
const maxPiecesInTitle = 8

func newNames(parts []*section) *names {
	n := &names{parts: parts, byTitle: map[string][]int{}, byShort: map[string][]int{}, byNumber: map[string][]int{}}
	for i, part := range parts {
		_, short := splitNumber(part.title)
		n.byTitle[fold(part.title)] = append(n.byTitle[fold(part.title)], i)
		n.byShort[fold(short)] = append(n.byShort[fold(short)], i)
		n.byNumber[part.number] = append(n.byNumber[part.number], i)
	}
	return n
}

// fold drops what two spellings of a title may differ in.
func fold(name string) string {
	name = strings.Map(func(r rune) rune {
		if strings.ContainsRune("*_`\\\"'“”‘’«»[]", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(link().ReplaceAllString(name, "$1")))
	return strings.TrimRight(strings.Join(strings.Fields(name), " "), ".:")
}

// knowsAny reports whether a field starts with the name of a part, or says that there is none.
func (n *names) knowsAny(f field) bool {
	if len(f.value) > maxFieldBytes {
		return false
	}
	pieces := separator().Split(f.value, 2)
	return len(n.find(fold(f.value))) > 0 || len(n.find(fold(pieces[0]))) > 0 || f.value != "" && slices.Contains(noNames, fold(f.value))
}

// resolve returns all that a field names.
func (n *names) resolve(f field) ([]reference, error) {
	if len(f.value) > maxFieldBytes {
		return nil, refuse(f.line, "this line has more than %d bytes; name the parts by position", maxFieldBytes)
	}
	// Each piece ends where a separator starts, and the last at the end.
	ends := separator().FindAllStringIndex(f.value, protocol.MaxDependencies*maxPiecesInTitle)
	ends = append(ends, []int{len(f.value), len(f.value)})
	var all []reference
	for start := 0; len(ends) > 0; {
		pieces := min(len(ends), maxPiecesInTitle)
		for pieces > 1 && n.titled(fold(f.value[start:ends[pieces-1][0]])) == nil {
			pieces--
		}
		found, err := n.resolveOne(f.value[start:ends[pieces-1][0]], f.line)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
		if len(all) > protocol.MaxDependencies {
			return nil, refuseTooMany(f.line)
		}
		start = ends[pieces-1][1]
		ends = ends[pieces:]
	}
	return all, nil
}

func refuseTooMany(line int) error {
	return refuse(line, "a part may come after at most %d others", protocol.MaxDependencies)
}

func (n *names) resolveOne(name string, line int) ([]reference, error) {
	folded := fold(name)
	meanings := n.find(folded)
	switch {
	case len(meanings) == 1:
		return meanings[0], nil
	case len(meanings) > 1:
		return nil, refuse(line, "%.60q could be the part on line %d or that on line %d; give them different titles, and name one",
			name, n.parts[meanings[0][0].part].line+1, n.parts[meanings[1][0].part].line+1)
	case slices.Contains(noNames, folded):
		return nil, nil
	}
	return nil, refuse(line, "this part comes after %.60q, which is no part of the plan; give a part's title or position, or a task as #41", name)
}

// find returns each thing that a folded name could mean.
func (n *names) find(name string) [][]reference {
	if parts := n.titled(name); parts != nil {
		return eachAlone(parts)
	}
	if match := taskNames().FindStringSubmatch(name); match != nil {
		var tasks []reference
		for word := range strings.FieldsSeq(match[1]) {
			number, _ := strconv.ParseInt(word[1:], 10, 64) // the pattern admits only what parses
			tasks = append(tasks, reference{part: none, task: number})
		}
		return [][]reference{tasks}
	}
	if match := positions().FindStringSubmatch(name); match != nil {
		if match[2] == "" {
			return eachAlone(n.numbered(match[1]))
		}
		return n.span(match[1], match[2])
	}
	if _, short := splitNumber(name); n.titled(short) != nil {
		return eachAlone(n.titled(short))
	}
	if bare := remark().ReplaceAllString(name, ""); bare != name && !remark().MatchString(bare) {
		return n.find(bare)
	}
	return nil
}

func (n *names) titled(name string) []int {
	if name == "" {
		return nil
	}
	if parts := n.byTitle[name]; parts != nil {
		return parts
	}
	return n.byShort[name]
}

// numbered prefers the number that a part was given to its position.
func (n *names) numbered(number string) []int {
	if parts := n.byNumber[number]; parts != nil {
		return parts
	}
	position, err := strconv.Atoi(number)
	if err != nil || position < 1 || position > len(n.parts) || n.parts[position-1].number != "" {
		return nil
	}
	return []int{position - 1}
}

// span reads a range such as 1-3.
func (n *names) span(from, to string) [][]reference {
	first, last := n.numbered(from), n.numbered(to)
	if len(first) != 1 || len(last) != 1 || first[0] > last[0] {
		return nil
	}
	var parts []reference
	for part := first[0]; part <= last[0]; part++ {
		parts = append(parts, reference{part: part})
	}
	return [][]reference{parts}
}

// eachAlone stops at two, which is enough to show that a name is ambiguous.
func eachAlone(parts []int) [][]reference {
	var meanings [][]reference
	for _, part := range parts[:min(len(parts), 2)] {
		meanings = append(meanings, []reference{{part: part}})
	}
	return meanings
}
