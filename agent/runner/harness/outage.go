package harness

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The patterns are compiled on first use, because hooks start this program at every tool call.
var (
	// loginError and limitError are for text that is known to be a harness's own error.
	loginError = pattern(`\b(401|403)\b|unauthori[sz]ed|authenticat|api[ _-]?key|/login|log(ged)? ?in\b|sign(ed)? ?in\b|` +
		`(access|refresh|oauth) token|credentials|auth method`)
	limitError = pattern(`\b(402|429|503|529)\b|(usage|rate|session|weekly|spend(ing)?)[ _-]?limit|hit your .*limit|quota|` +
		`credit balance|out of credits|resource[ _]exhausted|too many requests|overloaded|at capacity|high demand`)

	// outageLine is for output that may be anything, so the line must open with words that only an account's trouble has.
	outageLine = pattern(`^(\W*(\w+ )?error\W+)?(` +
		`(claude( ai)? |your )?(usage|session|weekly|monthly|daily|5-hour) limit (has been |was |is )?(reached|exceeded)|` +
		`you(.ve| have) (hit|reached|exceeded) your .*(limit|quota)|you exceeded your current quota|quota exceeded|` +
		`(your )?credit balance is too low|invalid api key|not logged in|please (run /login|set an auth method)|` +
		`(your )?(oauth token|login) (has )?(expired|been revoked)|api error\W+(401|402|429|529)\b)`)
	testFailure    = pattern(`^(--- )?(FAIL|FAILED|not ok)\b|\b\d+ (failed|failing)\b`)
	escapeSequence = pattern("\x1b\\[[0-?]*[ -/]*[@-~]")
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + expression) })
}

// reportedOutage returns a harness's own error if it is about a limit or the login.
func reportedOutage(failure string) string {
	if loginError().MatchString(failure) || limitError().MatchString(failure) {
		return failure
	}
	return ""
}

// printedOutage returns the line in which a command that has failed gave a limit or its login as the cause.
func printedOutage(output string) string {
	const lastLines = 3
	lines := strings.FieldsFunc(escapeSequence().ReplaceAllString(output, ""), func(r rune) bool { return r == '\n' || r == '\r' })
	lines = lines[max(len(lines)-lastLines, 0):]
	if slices.ContainsFunc(lines, testFailure().MatchString) {
		return ""
	}
	for _, line := range lines {
		if outageLine().MatchString(line) {
			return line
		}
	}
	return ""
}
