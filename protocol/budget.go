package protocol

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// Operations on budgets. One is for a task with its descendants, or for each day of a project.
var (
	BudgetsList = declare[None, []Budget](Spec{Name: "budgets.list", Route: "GET /budgets", Role: Coordinator,
		Help: "List the budgets of projects and unfinished tasks, with what has been used of them."})
	BudgetsSet = declare[NewBudget, Budget](Spec{Name: "budgets.set", Route: "PUT /budgets", Role: Operator,
		Help: "Set the budget of a task or of a project's day. With no limit, lift it."})
)

// Events about budgets carry a [Subject], whose note is the limit. Only a project's has an id and a name.
const (
	BudgetSet     EventType = "budget.set"
	BudgetLifted  EventType = "budget.lifted"
	BudgetReached EventType = "budget.reached"
)

// Limit is the most that may be used. With both figures, the first to be reached counts.
type Limit struct {
	CostUSD *float64 `json:"cost_usd"`
	Tokens  *int64   `json:"tokens"` // input and output together
}

// None reports whether nothing is limited.
func (l Limit) None() bool { return l.CostUSD == nil && l.Tokens == nil }

// Validate implements [Validator].
func (l Limit) Validate() error {
	const leastDollars, mostDollars, mostTokens = 1e-6, 1e9, 1e15
	return cmp.Or(CheckGivenRange("cost_usd", l.CostUSD, leastDollars, mostDollars), CheckGivenRange("tokens", l.Tokens, 1, mostTokens))
}

// Words is the limit, exactly, as [ParseLimit] reads it.
func (l Limit) Words() string {
	var parts []string
	if l.CostUSD != nil {
		dollars := strconv.FormatFloat(*l.CostUSD, 'f', -1, 64)
		if strings.Index(dollars, ".") == len(dollars)-2 && len(dollars) > 2 {
			dollars += "0"
		}
		parts = append(parts, "$"+dollars)
	}
	if l.Tokens != nil {
		parts = append(parts, exactCount(*l.Tokens)+" tokens")
	}
	return cmp.Or(strings.Join(parts, " or "), "none")
}

func exactCount(count int64) string {
	switch {
	case count%1e6 == 0:
		return strconv.FormatInt(count/1e6, 10) + "M"
	case count%1e3 == 0:
		return strconv.FormatInt(count/1e3, 10) + "k"
	}
	return strconv.FormatInt(count, 10)
}

// ParseLimit reads a limit as a person writes it: "5" or "$5", "2M tokens", both joined by "or", or "none".
func ParseLimit(text string) (Limit, error) {
	var limit Limit
	lower := strings.ToLower(strings.TrimSpace(text))
	if lower == "none" {
		return limit, nil
	}
	for part := range strings.SplitSeq(lower, " or ") {
		count, inTokens := strings.CutSuffix(strings.TrimSpace(part), "tokens")
		dollars, isDollars := parseAmount(strings.TrimPrefix(count, "$"))
		tokens, isCount := parseCount(count)
		switch {
		case inTokens && isCount && limit.Tokens == nil:
			limit.Tokens = &tokens
		case !inTokens && isDollars && limit.CostUSD == nil:
			limit.CostUSD = &dollars
		default:
			return Limit{}, Invalid.Errorf(`%.40q is not a budget; write dollars as 5 or 0.50, tokens as "2M tokens", or "none"`, text)
		}
	}
	return limit, limit.Validate()
}

// parseAmount takes only digits and a point: a comma means different things in different countries.
func parseAmount(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	amount, err := strconv.ParseFloat(text, 64)
	return amount, err == nil && strings.Trim(text, "0123456789.") == ""
}

func parseCount(text string) (int64, bool) {
	text = strings.TrimSpace(text)
	scale := 1.0
	if digits, found := strings.CutSuffix(text, "k"); found {
		text = digits
		scale = 1e3
	} else if digits, found := strings.CutSuffix(text, "m"); found {
		text = digits
		scale = 1e6
	}
	amount, ok := parseAmount(text)
	return int64(math.Round(min(amount*scale, 1e18))), ok
}

// NewBudget names either a task or a project.
type NewBudget struct {
	TaskID    ID `json:"task_id,omitzero"`
	ProjectID ID `json:"project_id,omitzero"`
	Limit
}

// Validate implements [Validator].
func (n NewBudget) Validate() error {
	if (n.TaskID == "") == (n.ProjectID == "") {
		return Invalid.Errorf("a budget is for a task or for a project; give task_id or project_id")
	}
	return n.Limit.Validate()
}

// Budget is a person's limit on a task with its descendants, or on each day of a project.
type Budget struct {
	TaskID     ID     `json:"task_id"`
	TaskNumber int64  `json:"task_number,omitzero"`
	ProjectID  ID     `json:"project_id"`
	Name       string `json:"name"` // the task's content, or the project's name
	Untrusted  bool   `json:"untrusted"`
	Limit      Limit  `json:"limit"`
	Spent      Spent  `json:"spent"`      // by a project, today
	ReachedAt  Time   `json:"reached_at"` // null while work may go on
	SetBy      string `json:"set_by"`     // an operator's name
}

// Use says how much of the limit is gone, such as "$5.02 of $5".
func (b Budget) Use() string {
	var parts []string
	if b.Limit.CostUSD != nil {
		cost := Dollars(*cmp.Or(b.Spent.CostUSD, new(0.0)))
		if b.Spent.CostUSD == nil && b.Spent.Tokens() > 0 {
			cost = "an unknown part"
		}
		parts = append(parts, cost+" of "+Limit{CostUSD: b.Limit.CostUSD}.Words())
	}
	if b.Limit.Tokens != nil {
		parts = append(parts, TokenCount(b.Spent.Tokens())+" of "+Limit{Tokens: b.Limit.Tokens}.Words())
	}
	return strings.Join(parts, ", ")
}

// Raised is a limit to offer: each figure that has been reached becomes twice what is used, rounded up.
func (b Budget) Raised() Limit {
	raised := b.Limit
	if raised.CostUSD != nil && b.Spent.CostUSD != nil && *b.Spent.CostUSD >= *raised.CostUSD {
		raised.CostUSD = new(math.Ceil(*b.Spent.CostUSD*20) / 10)
	}
	if raised.Tokens != nil && b.Spent.Tokens() >= *raised.Tokens {
		raised.Tokens = new((2*b.Spent.Tokens() + 999) / 1000 * 1000)
	}
	return raised
}
