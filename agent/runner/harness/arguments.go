package harness

import (
	"slices"
	"strings"
)

// arguments are those that the person gave a harness.
type arguments []string

// find returns the position of the first of some options, or -1.
func (a arguments) find(names ...string) int {
	for i, word := range a {
		if word == "--" {
			break
		}
		name, _, _ := strings.Cut(word, "=")
		if slices.Contains(names, name) {
			return i
		}
	}
	return -1
}

func (a arguments) has(names ...string) bool { return a.find(names...) >= 0 }

// cut removes an option whose value may be missing, and returns that value.
func (a arguments) cut(names ...string) (arguments, string) {
	i := a.find(names...)
	if i < 0 {
		return a, ""
	}
	_, value, joined := strings.Cut(a[i], "=")
	end := i + 1
	if !joined && end < len(a) && !strings.HasPrefix(a[end], "-") {
		value = a[end]
		end++
	}
	return slices.Concat(a[:i], a[end:]), value
}

func (a arguments) without(words ...string) arguments {
	return slices.DeleteFunc(slices.Clone(a), func(word string) bool { return slices.Contains(words, word) })
}
