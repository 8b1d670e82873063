package outline

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// pattern compiles an expression when it is first used, because hooks start this program on every prompt.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	markdownFence = pattern("(?i)^(```+|~~~+) *(markdown|md)$")
	matterEntry   = pattern(`^([\w-]+) *[:=](.*)$`)
)

// splitLines takes any line ends, and gives the spaces that word processors put after a marker their plain form.
func splitLines(markdown string) []string {
	markdown = strings.TrimPrefix(markdown, "\ufeff")
	markdown = strings.NewReplacer("\r\n", "\n", "\r", "\n", "#\u00a0", "# ", "-\u00a0", "- ").Replace(markdown)
	return strings.Split(strings.TrimRight(markdown, " \t\n\x1a"), "\n")
}

func firstFilled(lines []string) int {
	return max(slices.IndexFunc(lines, func(line string) bool { return !isBlank(line) }), 0)
}

// clearFence blanks the code fence in which a model has wrapped its whole answer. Lines keep their numbers.
func clearFence(lines []string) {
	first, last := firstFilled(lines), len(lines)-1
	fence := markdownFence().FindStringSubmatch(strings.TrimSpace(lines[first]))
	if fence != nil && strings.TrimSpace(lines[last]) == fence[1] {
		lines[first] = ""
		lines[last] = ""
	}
}

// clearFrontMatter blanks YAML or TOML front matter, and returns the title that it gives, if any.
func clearFrontMatter(lines []string) string {
	lines = lines[firstFilled(lines):]
	rule := strings.TrimSpace(lines[0])
	if rule != "---" && rule != "+++" || len(lines) < 2 || !matterEntry().MatchString(lines[1]) {
		return ""
	}
	length := slices.IndexFunc(lines[1:], func(line string) bool { return strings.TrimRight(line, " \t") == rule })
	if length < 0 {
		return ""
	}
	var title string
	for _, line := range lines[1 : 1+length] {
		entry := matterEntry().FindStringSubmatch(line)
		if entry != nil && strings.EqualFold(entry[1], "title") {
			title = strings.Trim(entry[2], ` "'`)
		}
	}
	clear(lines[:length+2])
	return title
}
