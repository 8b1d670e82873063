package diff

import (
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// longestStyled bounds, in bytes, the lines whose words are compared and coloured. Longer ones are not written by hand.
const longestStyled = 2000

// ChangedWords returns the parts of each line's [Shown] text that the other lacks. It returns none for lines that have
// little in common.
func ChangedWords(before, after string) (removed, added []Span) {
	if len(before) > longestStyled || len(after) > longestStyled {
		return nil, nil
	}
	before, after = Show(before).Text, Show(after).Text
	oldWords, oldStarts := splitWords(before)
	newWords, newStarts := splitWords(after)
	changed := 0
	for _, edit := range lcs.DiffLines(oldWords, newWords) {
		removed = append(removed, Span{oldStarts[edit.Start], oldStarts[edit.End]})
		added = append(added, Span{newStarts[edit.ReplStart], newStarts[edit.ReplEnd]})
		changed += len(strings.TrimSpace(before[oldStarts[edit.Start]:oldStarts[edit.End]]))
		changed += len(strings.TrimSpace(after[newStarts[edit.ReplStart]:newStarts[edit.ReplEnd]]))
	}
	const mostPercent = 60
	if 100*changed > mostPercent*(len(strings.TrimSpace(before))+len(strings.TrimSpace(after))) {
		return nil, nil
	}
	return removed, added
}

// splitWords cuts a line into names, numbers and single other characters. starts has one more entry, for the end.
func splitWords(line string) (words []string, starts []int) {
	inWord := false
	for at, r := range line {
		isLetter := r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
		if !isLetter || !inWord {
			starts = append(starts, at)
		}
		inWord = isLetter
	}
	starts = append(starts, len(line))
	for i := range len(starts) - 1 {
		words = append(words, line[starts[i]:starts[i+1]])
	}
	return words, starts
}
