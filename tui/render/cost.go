package render

import (
	"delta/protocol"
	"delta/tui/look"
)

// ShortCost fits a column. It shows tokens where there is no price.
func ShortCost(usage protocol.RunUsage) look.Line {
	switch {
	case usage.CostUSD != nil:
		return look.Plain.Text(protocol.Dollars(*usage.CostUSD))
	case usage.Tokens() > 0:
		return look.Muted.Text(protocol.TokenCount(usage.Tokens()) + " tok")
	}
	return ""
}

// Size shows the lines that a change adds and removes. It is empty until there are any.
func Size(size *protocol.ChangeSize) look.Line {
	if size == nil || size.Files == 0 {
		return ""
	}
	return look.Good.Textf("+%d", size.Added) + " " + look.Bad.Textf("-%d", size.Removed)
}

// BudgetUse says how much of a budget is gone.
func BudgetUse(budget protocol.Budget) look.Line {
	if budget.ReachedAt != 0 {
		return look.Bad.Text("! " + budget.Use())
	}
	return look.Plain.Text(budget.Use())
}

// BudgetSubject says what a budget is for.
func BudgetSubject(budget protocol.Budget) look.Line {
	if budget.TaskID == "" {
		return look.Muted.Text("each day of ") + look.Plain.Cell(budget.Name)
	}
	return Number(budget.TaskNumber) + " " + look.VoiceOf(budget.Untrusted, false).Cell(budget.Name)
}

// Hearing says whether the model has had a person's words.
func Hearing(heard *bool) look.Line {
	if heard != nil && !*heard {
		return look.Warn.Text(protocol.Hearing(heard))
	}
	return look.Muted.Text(protocol.Hearing(heard))
}
