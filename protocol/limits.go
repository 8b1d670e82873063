package protocol

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Limits on input. Text is counted in characters.
const (
	MaxBodyBytes      = 1 << 20
	MaxIdempotencyKey = 200
	MaxContent        = 2000
	MaxDescription    = 100_000
	MaxComment        = 5000
	MaxNote           = 500 // a state's detail, a handoff note, evidence
	MaxName           = 100
	MaxLabels         = 50
	MaxDependencies   = 200
	MaxEvidence       = 5
	MaxURL            = 2000
	DefaultPage       = 100
	MaxPage           = 500
	MaxWaitSeconds    = 50
)

// MaxIngressDescription is below [MaxDescription], because one delivery can repeat a text in a thousand tasks.
const MaxIngressDescription = 10_000

// CheckText refuses text that is longer than most characters, or that a database cannot hold.
func CheckText[S ~string](field string, text S, most int) error {
	switch s := string(text); {
	case len(s) > most && utf8.RuneCountInString(s) > most:
		return Invalid.Errorf("%s has %d characters; shorten it to %d", field, utf8.RuneCountInString(s), most)
	case strings.ContainsRune(s, 0):
		return Invalid.Errorf("%s holds a NUL character; remove it", field)
	case !utf8.ValidString(s):
		return Invalid.Errorf("%s is not UTF-8", field)
	}
	return nil
}

// RequireText is [CheckText] for a field that must not be blank.
func RequireText[S ~string](field string, text S, most int) error {
	if strings.TrimSpace(string(text)) == "" {
		return Invalid.Errorf("%s is required and must not be blank", field)
	}
	return CheckText(field, text, most)
}

// RequireLine is [RequireText] for a field of one line.
func RequireLine[S ~string](field string, text S, most int) error {
	if strings.ContainsFunc(string(text), func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }) {
		return Invalid.Errorf("%s must be one line, without control characters", field)
	}
	return RequireText(field, text, most)
}

// CheckRange refuses a number outside least to most.
func CheckRange[N int | int64 | float64](field string, n, least, most N) error {
	if within := n >= least && n <= most; !within { // false for NaN too
		return Invalid.Errorf("%s must be from %v to %v, not %v", field, least, most, n)
	}
	return nil
}

// CheckGivenRange is [CheckRange] for a field that may be absent.
func CheckGivenRange[N int | int64 | float64](field string, n *N, least, most N) error {
	if n == nil {
		return nil
	}
	return CheckRange(field, *n, least, most)
}

// CheckCount refuses a list of more than most items.
func CheckCount(field string, count, most int) error {
	if count > most {
		return Invalid.Errorf("%s has %d items; at most %d are allowed", field, count, most)
	}
	return nil
}

// RequireOneOf refuses a value outside a vocabulary.
func RequireOneOf[S ~string](field string, value S, allowed ...S) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = string(name)
	}
	return Invalid.Errorf("%s must be one of %s, not %.40q", field, strings.Join(names, ", "), value)
}

// CheckOneOf is [RequireOneOf] for a field that may be empty.
func CheckOneOf[S ~string](field string, value S, allowed ...S) error {
	if value == "" {
		return nil
	}
	return RequireOneOf(field, value, allowed...)
}

// CheckDate refuses anything but the empty text and a real YYYY-MM-DD.
func CheckDate[S ~string](field string, date S) error {
	if date == "" {
		return nil
	}
	if _, err := time.Parse(time.DateOnly, string(date)); err != nil {
		return Invalid.Errorf("%s must be a date such as 2026-06-10, not %.40q", field, date)
	}
	return nil
}

// CheckLabels checks a list of labels.
func CheckLabels(labels []string) error {
	if err := CheckCount("labels", len(labels), MaxLabels); err != nil {
		return err
	}
	for _, label := range labels {
		if err := RequireLine("a label", label, MaxName); err != nil {
			return err
		}
	}
	return nil
}

// Paging selects part of a list.
type Paging struct {
	Limit  int `json:"limit,omitzero"`
	Offset int `json:"offset,omitzero"`
}

// Size is how many items to return: the default when none was asked for, and never above [MaxPage].
func (p Paging) Size() int {
	if p.Limit == 0 {
		return DefaultPage
	}
	return min(p.Limit, MaxPage)
}

// Validate implements [Validator].
func (p Paging) Validate() error {
	if p.Limit < 0 || p.Offset < 0 {
		return Invalid.Errorf("limit and offset must not be negative")
	}
	return CheckRange("offset", p.Offset, 0, 1<<31-1)
}
