package sandbox

import (
	"regexp"
	"slices"
	"sync"

	"delta/protocol/credential"
)

// pattern compiles on first use, since hooks start this program on every prompt.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	secretName = pattern(`(?i)(token|secrets?|passw(or)?d|passphrase|(api|access|private|secret)_?keys?|credentials?|authident)($|[^a-z])` +
		`|(^|_)(pass|auth|pat|dsn|cookie|creds|jwt|webhook|connection_string)($|_)|_(key|pwd)($|_)`)
	// A user with a password, or one so long that it is a token.
	urlLogin      = pattern(`://([^/\s:@"']*:[^/\s@"']+|[\w-]{20,})@`)
	innerPassword = pattern(`(?i)(password|pwd|secret|token|accountkey)=[^\s;&]`)
	// Only a literal value: one that a shell would compute is no secret yet.
	assignment = pattern("([\\w.-]+)([ \\t]*=[ \\t]*|: +)(\"[^\"\\n$`]+\"|'[^'\\n]+'|[^\\s\"'$`(){};=:\\[][^\\s\"'$`(){};]*)")
	fishSet    = pattern(`(set +(?:-\w+ +)*(\w+)) +[^\n(;]+`)
	header     = pattern(`(?i)(authorization: *)\w+ +[\w.~+/=-]+`)
	xmlSecret  = pattern(`(<(?:password|passphrase)>)[^<]+`)
)

func isSecretName(name string) bool { return secretName().MatchString(name) }

func holdsSecret(value string) bool {
	return len(credential.Find(value)) > 0 || urlLogin().MatchString(value) || innerPassword().MatchString(value)
}

// scrub empties the credentials in a settings file or a shell's start-up file, and leaves its syntax whole.
func scrub(text string) string {
	text = urlLogin().ReplaceAllString(text, "://")
	text = assignment().ReplaceAllStringFunc(text, func(whole string) string {
		parts := assignment().FindStringSubmatch(whole)
		if !isSecretName(parts[1]) {
			return whole
		}
		return parts[1] + parts[2] + `""`
	})
	text = fishSet().ReplaceAllStringFunc(text, func(whole string) string {
		parts := fishSet().FindStringSubmatch(whole)
		if !isSecretName(parts[2]) {
			return whole
		}
		return parts[1] + ` ""`
	})
	text = header().ReplaceAllString(text, "$1")
	text = xmlSecret().ReplaceAllString(text, "$1")
	for _, found := range slices.Backward(credential.Find(text)) {
		text = text[:found.Start] + text[found.End:]
	}
	return text
}
