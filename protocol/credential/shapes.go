package credential

import (
	"regexp"
	"slices"
	"sync"

	"delta/protocol"
)

//go:generate go run ./generate v8.30.1

const deltaKey = `(` + protocol.KeyPrefix + `(?:[a-z]+_)?[A-Za-z0-9]{16,})`

var deltaKeyPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(deltaKey) })

// DeltaKeys returns all in a text that has the shape of an agent's key or an operator's token.
func DeltaKeys(text string) []string { return deltaKeyPattern().FindAllString(text, -1) }

type shape struct {
	kind string
	form form
	// A match begins with one of the openings, in any letter case. They are separated by "|".
	openings string
	// The first group of pattern is the secret.
	pattern string
	// confirm is set where the pattern also matches ordinary text.
	confirm func(secret string) bool
	// A doubtful shape also matches code and examples.
	doubtful bool
}

func (s shape) compile() *regexp.Regexp {
	if s.form == token {
		return regexp.MustCompile(s.pattern)
	}
	return regexp.MustCompile(`\A(?:` + s.pattern + `)`)
}

func allShapes() []shape { return slices.Concat(commonShapes, gitleaksShapes, placedShapes) }

const (
	pemStart  = "-----BEGIN "
	keyArmour = `[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`
)

// commonShapes take any length, so that they also find a token that was cut short or whose issuer has made it longer.
var commonShapes = []shape{
	{kind: "private key", form: block, openings: pemStart, pattern: `(?s)(` + pemStart + keyArmour + `.*?-----END ` + keyArmour + `)`, confirm: holdsBase64},
	{kind: "private key", form: block, openings: pemStart,
		pattern: `(` + pemStart + keyArmour + `(?:(?:[\s|>]|\\[nr])*(?:[\w+/=]{16,}|(?:Proc-Type|DEK-Info|Version): .*))+)`},
	{kind: "Delta key", form: phrase, openings: protocol.KeyPrefix, pattern: deltaKey},
	{kind: "answer link", form: phrase, openings: "/answer/", pattern: `/answer/(\w{32,})`},
	{kind: "webhook secret", openings: "whsec_", pattern: `(whsec_[\w+/=-]{16,})`, confirm: notPlaceholder},
	{kind: "AWS key", openings: "akia|asia", pattern: `((?:AKIA|ASIA)[A-Z0-9]{16,})`},
	// The secret half has no prefix, and is known by following the other, as in the file that AWS hands out.
	{kind: "AWS key", form: phrase, openings: "akia|asia", confirm: hasBothCases,
		pattern: `(?:AKIA|ASIA)[A-Z0-9]{16,32}[\s,;:|"']{1,8}(?:/ )?([A-Za-z0-9/+]{40})(?:[^\w/+]|$)`},
	{kind: "AWS key", form: phrase, openings: "secret_access|secretaccess", confirm: hasBothCases,
		pattern: `(?i)secret_?access_?key` + assignment + `([A-Za-z0-9/+]{40})(?:[^\w/+]|$)`},
	{kind: "Google key", openings: "aiza|ya29.|gocspx-", pattern: `(AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,})`},
	{kind: "GitHub token", form: phrase, openings: "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", pattern: `(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})`},
	{kind: "GitLab token", openings: "glpat-", pattern: `(glpat-[\w.-]{19,}\w)`},
	{kind: "Slack token", openings: "xox|xapp-", pattern: `((?:xox[a-z]|xapp)-\d[\w-]{9,})`},
	{kind: "Slack webhook", form: phrase, openings: "hooks.slack.com", pattern: `hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})`},
	{kind: "Stripe key", openings: "sk_live_|sk_test_|rk_live_|rk_test_", pattern: `([sr]k_(?:live|test)_[A-Za-z0-9]{16,})`},
	{kind: "API key", openings: "sk-", pattern: `(sk-(?:ant-[a-z]+\d\d|proj|svcacct|admin|or-v1)-[\w-]{20,})`},
	{kind: "API key", openings: "sk-", pattern: `(sk-[\w-]{20,})`, confirm: looksRandom},
	{kind: "API key", openings: "npm_|hf_|gsk_|xai-|dop_v1_|doo_v1_|dor_v1_|pypi-|sg.",
		pattern: `((?:npm_|hf_|gsk_|xai-|do[opr]_v1_)[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}|SG\.[\w-]{20,}\.[\w-]{20,})`},
	{kind: "API key", openings: "bedrock-api-key-|atlasv1.", pattern: `((?:bedrock-api-key-|atlasv1\.)[\w+/=-]{40,})`},
	{kind: "signed token", openings: "eyj", pattern: `(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)`},
}

const (
	passwordOpenings = "password|passwd|passphrase"
	passwordName     = `(?i)(?:` + passwordOpenings + `)`
	secretOpenings   = passwordOpenings + "|secret|token|api|access|private|accountkey|account_key|account-key|account key"
	secretName       = `(?i)(?:` + passwordOpenings + `|secret|token|(?:api|access|account|private|secret)[_ -]?key)`
	settingOpenings  = "password=|passwd=|_pass=|_pwd=|secret=|_token=|api_key=|secret_key=|access_key=|private_key=|signing_key=|encryption_key=|master_key="
	settingName      = `(?:PASSWORD|PASSWD|_PASS|_PWD|SECRET|_TOKEN|(?:API|SECRET|ACCESS|PRIVATE|SIGNING|ENCRYPTION|MASTER)_KEY)=["']?`
	flagOpenings     = "--password|--passphrase|--secret|--token|--api-key"
	flagName         = `(?:` + flagOpenings + `) +["']?`

	assigned      = `(?:\\?["'])?[ \t]*(?::=|=>|[=:])[ \t]*`
	assignment    = assigned + `(?:\\?["'])?`
	valueRune     = `[^\s"'\\,;()]`
	lastValueRune = `[^\s"'\\,;().]`
	// A value that begins otherwise stands for a secret, as ${PASS} and <yours> do, or is a mask.
	literalStart = `[^\s"'\\$<{\[*,)]`
	randomValue  = `([\w+/~-]{16,}=*)`
	urlPassword  = `://[^\s:/@"]*:([^\s/"$<{\[%*][^\s/"]*)@`
)

// placedShapes know a credential by what stands before it.
var placedShapes = []shape{
	{kind: "password", form: phrase, openings: "://", pattern: urlPassword, confirm: notPlaceholder},
	{kind: "token", form: phrase, openings: "authorization", pattern: `(?i)authorization` + assignment + `(?:bearer|basic|token) +([\w.~+/=-]{12,})`, confirm: looksRandom},
	{kind: "token", form: phrase, openings: "bearer ", pattern: `(?i)bearer +([\w.~+/=-]{20,})`, confirm: looksRandom},
	{kind: "secret", form: phrase, openings: secretOpenings, pattern: secretName + assignment + randomValue, confirm: looksRandom},
	{kind: "secret", form: phrase, openings: settingOpenings, pattern: settingName + randomValue, confirm: looksRandom},
	{kind: "secret", form: phrase, openings: flagOpenings, pattern: flagName + randomValue, confirm: looksRandom},

	doubtful("password", "://", urlPassword, nil),
	doubtful("token", "authorization", `(?i)authorization`+assignment+`(?:bearer|basic|token) +([\w.~+/=-]{12,})`, nil),
	doubtful("token", "bearer ", `(?i)bearer +([\w.~+/=-]{20,})`, looksSecret),
	// Quotes show where a password ends, whatever it holds.
	doubtful("secret", passwordOpenings, passwordName+assigned+`"(`+literalStart+`(?:[^"\\\n]|\\.){3,200})"`, notStandIn),
	doubtful("secret", passwordOpenings, passwordName+assigned+`\\"(`+literalStart+`[^"\\\n]{3,200})\\"`, notStandIn),
	doubtful("secret", passwordOpenings, passwordName+assigned+`'(`+literalStart+`[^'\n]{3,200})'`, notStandIn),
	doubtful("secret", settingOpenings, settingName+`([^\s"'$<{\[][^\s"']{5,})`, notStandIn),
	doubtful("secret", flagOpenings, flagName+`(`+literalStart+`[^\s"']{5,})`, looksSecret),
	doubtful("secret", passwordOpenings, passwordName+assignment+`([^\s"'$<{\[(]`+valueRune+`{4,}`+lastValueRune+`)`, looksSecret),
	doubtful("secret", secretOpenings, secretName+assignment+`([^\s"'$<{\[(]`+valueRune+`{6,}`+lastValueRune+`)`, looksSecret),
	// In a sentence, an early hyphen is more likely an adjective's, as in "the token is base64-encoded".
	doubtful("secret", secretOpenings, secretName+` is ["']?([\w!@#%^&*+/=]{7}`+valueRune+`*`+lastValueRune+`)`, looksSecret),
}

func doubtful(kind, openings, pattern string, confirm func(string) bool) shape {
	return shape{kind: kind, form: phrase, openings: openings, pattern: pattern, confirm: confirm, doubtful: true}
}
