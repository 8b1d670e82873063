package credential

import (
	"slices"
	"strings"
)

// hasBothCases tells a key from a commit hash, which is as long.
func hasBothCases(value string) bool {
	return value != strings.ToLower(value) && value != strings.ToUpper(value)
}

// looksSecret tells a secret from a word, a number or a path.
func looksSecret(value string) bool {
	hasLetters := strings.ToLower(value) != strings.ToUpper(value)
	isPlace := strings.Contains(value, "://") || strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./")
	return hasLetters && strings.ContainsAny(value, "0123456789") && !isPlace
}

// looksRandom tells a generated value from a name in code. Nearly half of its characters begin a new run of digits or
// letters, or a new capital, and a fifth at most of a name's do.
func looksRandom(value string) bool {
	turns := 0
	for i := 1; i < len(value); i++ {
		before, r := rune(value[i-1]), rune(value[i])
		if isAlphanumeric(before) && isAlphanumeric(r) && (isDigit(before) != isDigit(r) || isLower(before) && isUpper(r)) {
			turns++
		}
	}
	hasDigit := strings.ContainsFunc(value, isDigit)
	return (hasDigit && 5*turns > len(value) || 3*turns > len(value)) && notPlaceholder(value)
}

// standIns are the passwords of examples, tests and throwaway databases.
var standIns = []string{
	"", "pass", "passwd", "password", "pw", "pwd", "secret", "token", "test", "testing", "testpass", "testpassword", "mypassword", "mysecretpassword",
	"example", "dummy", "changeme", "user", "dev", "root", "admin", "guest", "postgres", "mysql", "redis", "x-oauth-basic",
}

func notStandIn(value string) bool {
	return !slices.Contains(standIns, strings.Trim(strings.ToLower(value), ".…"))
}

func notPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	holds := func(word string) bool { return strings.Contains(lower, word) }
	return notStandIn(value) && !slices.ContainsFunc([]string{"your", "example", "dummy", "placeholder", "changeme", "xxxxx"}, holds)
}

// holdsBase64 tells a key from code that only names its first and last line.
func holdsBase64(text string) bool {
	const shortestLine = 24
	run := 0
	for _, r := range text {
		run++
		if !isAlphanumeric(r) && r != '+' && r != '/' {
			run = 0
		}
		if run == shortestLine {
			return true
		}
	}
	return false
}
