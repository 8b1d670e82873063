// Package credential finds credentials in text, by their shape or by the name that they are assigned to, and masks
// them. It does not guess from randomness alone, so hashes and ids stay.
package credential

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"delta/protocol"
)

type shape struct {
	kind string
	// The first group of pattern is the secret.
	pattern *regexp.Regexp
	// hints spare most texts the pattern: a match holds one of them, in lower case.
	hints []string
	// confirm is set where the pattern also matches ordinary text.
	confirm func(secret string) bool
}

const (
	keyArmour = `[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`
	// An escaped line break, as in JSON, also ends the word before.
	wordStart     = `(?:\b|\\[nrt]|_)`
	secretName    = `(?i)(?:password|passwd|passphrase|secret|token|(?:api|access|account|private|secret)[_ -]?key)`
	valueRune     = `[^\s"'\\,;()]`
	lastValueRune = `[^\s"'\\,;().]`
	assigned      = `(?:\\?["'])?[ \t]*(?::=|=>|[=:])[ \t]*`
	assignment    = assigned + `(?:\\?["'])?`
	passwordName  = `(?i)(?:password|passwd|passphrase)`
	// A value that begins otherwise stands for a secret, as ${PASS} and <yours> do, or is a mask.
	literalStart = `[^\s"'\\$<{\[*,)]`
)

var shapes = sync.OnceValue(func() []shape {
	known := func(kind, pattern string, hints ...string) shape {
		return shape{kind: kind, pattern: regexp.MustCompile(pattern), hints: hints}
	}
	token := func(kind, pattern string, hints ...string) shape {
		return known(kind, wordStart+"("+pattern+")", hints...)
	}
	only := func(confirm func(string) bool, s shape) shape {
		s.confirm = confirm
		return s
	}
	loose := func(s shape) shape { return only(looksSecret, s) }
	return []shape{
		known("private key", `(?s)(-----BEGIN `+keyArmour+`.*?-----END `+keyArmour+`)`, "private key"),
		known("private key", `(-----BEGIN `+keyArmour+`(?:(?:\s|\\[nr])*(?:[\w+/=]{16,}|(?:Proc-Type|DEK-Info|Version): .*))+)`, "private key"),
		known("Delta key", `(`+protocol.KeyPrefix+`(?:[a-z]+_)?[A-Za-z0-9]{16,}[\w-]*)`, protocol.KeyPrefix),
		known("answer link", `/answer/([\w-]{32,})`, "/answer/"),
		token("webhook secret", `whsec_[\w+/=-]{16,}`, "whsec_"),
		token("AWS key", `(?:AKIA|ASIA)[A-Z0-9]{16,}`, "akia", "asia"),
		// The secret half has no prefix, and is known by following the other, as in the file that AWS hands out.
		only(hasBothCases, known("AWS key", `\[masked AWS key\][\s,;:|"']{1,8}(?:/ )?([A-Za-z0-9/+]{40})(?:[^\w/+]|$)`, "akia", "asia")),
		token("Google key", `AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}`, "aiza", "ya29.", "gocspx-"),
		token("GitHub token", `gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}`, "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
		token("GitLab token", `glpat-[\w.-]{19,}\w`, "glpat-"),
		token("Slack token", `(?:xox[a-z]|xapp)-[\w-]{10,}`, "xox", "xapp-"),
		known("Slack webhook", `hooks\.slack\.com/services/([\w/]{20,})`, "hooks.slack.com"),
		token("Stripe key", `[sr]k_(?:live|test)_[A-Za-z0-9]{16,}`, "k_live_", "k_test_"),
		loose(token("API key", `sk-[\w-]{20,}`, "sk-")),
		token("API key", `(?:npm|hf|gsk|do[opr]_v1)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}|SG\.[\w-]{20,}\.[\w-]{20,}`,
			"npm_", "hf_", "gsk_", "_v1_", "pypi-", "sg."),
		token("signed token", `eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*`, "eyj"),
		known("password", `://[^\s:/@]*:([^\s/$<{\[][^\s/]*)@`, "://"),
		known("token", `(?i)authorization`+assignment+`(?:bearer|basic|token) +([\w.~+/=-]{12,})`, "authorization"),
		loose(known("token", `(?i)\bbearer +([\w.~+/=-]{20,})`, "bearer")),
		// Quotes show where a password ends, whatever it holds.
		known("secret", passwordName+assigned+`"(`+literalStart+`(?:[^"\\\n]|\\.){3,200})"`, "pass"),
		known("secret", passwordName+assigned+`\\"(`+literalStart+`[^"\\\n]{3,200})\\"`, "pass"),
		known("secret", passwordName+assigned+`'(`+literalStart+`[^'\n]{3,200})'`, "pass"),
		known("secret", `(?:PASSWORD|PASSWD|_PASS|_PWD|SECRET|_TOKEN|(?:API|SECRET|ACCESS|PRIVATE|SIGNING|ENCRYPTION|MASTER)_KEY)=["']?([^\s"'$<{\[][^\s"']{5,})`,
			"password=", "passwd=", "_pass=", "_pwd=", "secret=", "_token=", "_key="),
		loose(known("secret", `--(?:password|passphrase|secret|token|api-key) +["']?(`+literalStart+`[^\s"']{5,})`, "--")),
		loose(known("secret", passwordName+assignment+`([^\s"'$<{\[(]`+valueRune+`{4,}`+lastValueRune+`)`, "pass")),
		loose(known("secret", secretName+assignment+`([^\s"'$<{\[(]`+valueRune+`{6,}`+lastValueRune+`)`, "pass", "secret", "token", "key")),
		// In a sentence, an early hyphen is more likely an adjective's, as in "the token is base64-encoded".
		loose(known("secret", secretName+` is ["']?([\w!@#%^&*+/=]{7}`+valueRune+`*`+lastValueRune+`)`, "pass", "secret", "token", "key")),
	}
})

// Mask replaces each credential with a mark such as "[masked AWS key]", and returns the kinds that it found.
func Mask(text string) (masked string, kinds []string) {
	lower := strings.ToLower(text)
	for _, s := range shapes() {
		if !slices.ContainsFunc(s.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			continue
		}
		if masked := s.mask(text); masked != text {
			if text = masked; !slices.Contains(kinds, s.kind) {
				kinds = append(kinds, s.kind)
			}
		}
	}
	return text, kinds
}

func (s shape) mask(text string) string {
	var masked strings.Builder
	done := 0
	for _, match := range s.pattern.FindAllStringSubmatchIndex(text, -1) {
		if from, to := match[2], match[3]; s.confirm == nil || s.confirm(text[from:to]) {
			masked.WriteString(text[done:from] + "[masked " + s.kind + "]")
			done = to
		}
	}
	return masked.String() + text[done:]
}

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
