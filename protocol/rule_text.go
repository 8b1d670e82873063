package protocol

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
)

// ParseCondition reads "FIELD OP [VALUE]", such as "label has bug" or "project_id is_null".
func ParseCondition(text string) (Condition, error) {
	field, op, value := parseComparison(text)
	c := Condition{Field: Field(field), Op: op, Value: value}
	return c, c.Validate()
}

// String is the form that [ParseCondition] reads.
func (c Condition) String() string { return formatComparison(string(c.Field), c.Op, c.Value) }

// ParseFilter reads "PATH OP [VALUE]", such as "run.result eq failure". A string that looks like a number is quoted.
func ParseFilter(text string) (Filter, error) {
	path, op, value := parseComparison(text)
	f := Filter{Path: path, Op: op, Value: value}
	return f, f.Validate()
}

// String is the form that [ParseFilter] reads.
func (f Filter) String() string { return formatComparison(f.Path, f.Op, f.Value) }

func parseComparison(text string) (subject string, op Comparison, value Value) {
	subject, text = firstWord(text)
	word, text := firstWord(text)
	return subject, Comparison(word), ParseValue(text)
}

func formatComparison(subject string, op Comparison, value Value) string {
	return strings.TrimSpace(fmt.Sprint(subject, " ", op, " ", value))
}

func firstWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

// ParseAction reads an action as JSON, or in short: "assign AGENT", "set_priority N", "add_label LABEL",
// "add_comment TEXT", "create_task TEXT", "delegate AGENT TEXT", "set_evidence_policy required" or "require_review".
func ParseAction(text string) (a Action, err error) {
	word, rest := firstWord(text)
	a.Type = ActionType(word)
	switch a.Type {
	case DoAssign:
		a.AgentID = ID(rest)
	case DoSetPriority:
		priority, err := strconv.Atoi(rest)
		if err != nil {
			return a, Invalid.Errorf("set_priority takes a whole number, not %.40q", rest)
		}
		a.Priority = &priority
	case DoAddLabel:
		a.Label = rest
	case DoAddComment, DoCreateTask:
		a.Content = Template(rest)
	case DoDelegate:
		agent, content := firstWord(rest)
		a.AgentID = ID(agent)
		a.Content = Template(content)
	case DoRequireEvidence:
		a.Policy = rest
	case DoRequireReview:
		if rest != "" {
			return a, Invalid.Errorf("require_review takes nothing, not %.40q", rest)
		}
	default:
		if strings.HasPrefix(word, "{") {
			a.Type = ""
			if err := Unmarshal([]byte(text), &a); err != nil {
				return a, err
			}
			// The API ignores a field that it does not know, but one that a person typed is a mistake.
			if unknown, ok := errors.AsType[*json.SemanticError](json.Unmarshal([]byte(text), new(Action), json.RejectUnknownMembers(true))); ok {
				return a, Invalid.Errorf("an action has no field %.40q", unknown.JSONPointer.LastToken())
			}
		}
	}
	return a, a.Validate()
}

// String is the form that [ParseAction] reads: the short one, where that says it all.
func (a Action) String() string {
	short := []string{string(a.Type)}
	if a.Type == DoSetPriority && a.Priority != nil {
		short = append(short, strconv.Itoa(*a.Priority))
	}
	for _, word := range []string{string(a.AgentID), a.Label, a.Policy, string(a.Content)} {
		if word != "" {
			short = append(short, word)
		}
	}
	text := strings.Join(short, " ")
	parsed, _ := ParseAction(text) // what does not parse will not equal
	whole, _ := Marshal(a)
	if again, _ := Marshal(parsed); string(again) == string(whole) && !strings.Contains(text, "\n") {
		return text
	}
	return string(whole)
}
