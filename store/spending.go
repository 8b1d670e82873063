package store

import (
	"slices"
	"time"

	"delta/protocol"
)

// Spent is the usage of any number of runs.
type Spent struct {
	InputTokens    int64
	OutputTokens   int64
	Microdollars   int64
	UnpricedTokens int64
	Priced         int64 // more than zero if any of the runs reported a price
}

const spentColumns = "input_tokens, output_tokens, microdollars, unpriced_tokens, priced"

func (s *Spent) fields() []any {
	return []any{&s.InputTokens, &s.OutputTokens, &s.Microdollars, &s.UnpricedTokens, &s.Priced}
}

// Spent returns a run's usage as a sum of one.
func (u Usage) Spent() Spent {
	s := Spent{InputTokens: max(u.InputTokens, 0), OutputTokens: max(u.OutputTokens, 0), Microdollars: max(u.Microdollars, 0)}
	if u.Microdollars == notReported {
		s.UnpricedTokens = s.Tokens()
	} else {
		s.Priced = 1
	}
	return s
}

// Tokens counts input and output together.
func (s Spent) Tokens() int64 { return s.InputTokens + s.OutputTokens }

// Plus adds two sums.
func (s Spent) Plus(other Spent) Spent { return s.plusTimes(other, 1) }

func (s Spent) plusTimes(other Spent, factor int64) Spent {
	return Spent{
		InputTokens:    s.InputTokens + factor*other.InputTokens,
		OutputTokens:   s.OutputTokens + factor*other.OutputTokens,
		Microdollars:   s.Microdollars + factor*other.Microdollars,
		UnpricedTokens: s.UnpricedTokens + factor*other.UnpricedTokens,
		Priced:         s.Priced + factor*other.Priced,
	}
}

// Wire returns the wire form.
func (s Spent) Wire() protocol.Spent {
	usage := Usage{InputTokens: s.InputTokens, OutputTokens: s.OutputTokens, Microdollars: s.Microdollars}
	if s.Tokens() == 0 {
		usage.InputTokens = notReported
		usage.OutputTokens = notReported
	}
	if s.Priced == 0 {
		usage.Microdollars = notReported
	}
	return protocol.Spent{RunUsage: usage.Wire(), UnpricedTokens: s.UnpricedTokens}
}

// Lineage lists the numbers of a task and its ancestors, from the task up.
func (r *Reader) Lineage(t *Task) ([]int64, error) {
	numbers := []int64{t.Number}
	for t != nil && t.Parent != 0 {
		numbers = append(numbers, t.Parent)
		parent, err := r.Task(t.Parent)
		if err != nil {
			return nil, err
		}
		t = parent
	}
	return numbers, nil
}

// Spend raises a run's usage to what has been reported, and books the difference to this quarter of an hour, to the task
// and to its ancestors. No figure ever falls, or a key could lift a budget. The caller saves the run.
func (tx *Tx) Spend(t *Task, run *Run, reported Usage) (grew bool, err error) {
	before := run.Spent()
	run.InputTokens = max(run.InputTokens, reported.InputTokens)
	run.OutputTokens = max(run.OutputTokens, reported.OutputTokens)
	run.Microdollars = max(run.Microdollars, reported.Microdollars)
	after := run.Spent()
	if after == before {
		return false, nil
	}
	more := after.plusTimes(before, -1)
	err = tx.exec(`INSERT INTO spending (quarter, task, run, project, root, agent, input_tokens, output_tokens, microdollars, priced)
		VALUES (`+marks(10)+`) ON CONFLICT (quarter, task, run, project) DO UPDATE SET input_tokens = spending.input_tokens + excluded.input_tokens,
		output_tokens = spending.output_tokens + excluded.output_tokens, microdollars = spending.microdollars + excluded.microdollars`,
		int64(quarterOf(tx.Now)), t.Number, run.Number, t.Project, t.RootNumber(), run.Agent, more.InputTokens, more.OutputTokens, more.Microdollars, after.Priced)
	if err != nil {
		return false, err
	}
	if more.Priced > 0 { // a price may come long after its tokens
		err = tx.exec("UPDATE spending SET priced = 1 WHERE quarter >= ? AND task = ? AND run = ?", int64(quarterOf(run.StartedAt)), t.Number, run.Number)
		if err != nil {
			return false, err
		}
	}
	return true, tx.addToLineage(t, more)
}

func (tx *Tx) addToLineage(t *Task, more Spent) error {
	lineage, err := tx.Lineage(t)
	if err != nil {
		return err
	}
	for _, number := range lineage {
		total, err := tx.SpentUnder(number)
		if err != nil {
			return err
		}
		total = total.Plus(more)
		if err := tx.upsert("task_spending", "task, "+spentColumns, "task", append([]any{number}, total.fields()...)); err != nil {
			return err
		}
	}
	return nil
}

// SpentUnder is all that a task and its descendants have used.
func (r *Reader) SpentUnder(task int64) (Spent, error) {
	var total Spent
	_, err := r.one("SELECT "+spentColumns+" FROM task_spending WHERE task = ?", []any{task}, total.fields()...)
	return total, err
}

// SpendingQuery selects the quarters of an hour that overlap a period.
type SpendingQuery struct {
	Since, Until protocol.Time // Until is the first moment after it
	Project      protocol.ID
	By           protocol.CostGroup
}

// Spending is a sum, with the one field that it was grouped by.
type Spending struct {
	Task    int64
	Agent   ActorNumber
	Project protocol.ID
	Date    string
	Spent

	quarter int64
}

// Spending adds up a period. Its cost follows the period's length, whatever came before.
func (r *Reader) Spending(q SpendingQuery) ([]Spending, error) {
	var c conditions
	c.add("quarter BETWEEN ? AND ?", int64(quarterOf(q.Since)), int64(quarterOf(q.Until-1)))
	c.addIf(q.Project != "", "project = ?", q.Project)
	key, field := spendingKey(q.By)
	fields := func(s *Spending) []any { return append([]any{field(s)}, s.fields()...) }
	sums, err := all(r, fields, "SELECT "+key+`, CAST(sum(input_tokens) AS BIGINT), CAST(sum(output_tokens) AS BIGINT), CAST(sum(microdollars) AS BIGINT),
		CAST(sum((1 - priced) * (input_tokens + output_tokens)) AS BIGINT), max(priced) FROM spending`+c.where()+" GROUP BY 1 ORDER BY 1", c.args...)
	if err != nil || q.By != protocol.PerDay {
		return sums, err
	}
	return r.intoDays(sums), nil
}

func spendingKey(by protocol.CostGroup) (column string, field func(*Spending) any) {
	switch by {
	case protocol.PerTask:
		return "task", func(s *Spending) any { return &s.Task }
	case protocol.PerPlan:
		return "root", func(s *Spending) any { return &s.Task }
	case protocol.PerAgent:
		return "agent", func(s *Spending) any { return &s.Agent }
	case protocol.PerProject:
		return "project", func(s *Spending) any { return &s.Project }
	default:
		return "quarter", func(s *Spending) any { return &s.quarter }
	}
}

// intoDays joins quarters of an hour, given in order, and returns the latest day first.
func (r *Reader) intoDays(quarters []Spending) []Spending {
	var days []Spending
	for _, sum := range slices.Backward(quarters) {
		start := protocol.Time(0).Add(time.Duration(sum.quarter-int64(firstQuarter)) * 15 * time.Minute)
		date := start.DayIn(r.zone).Date()
		if len(days) == 0 || days[len(days)-1].Date != date {
			days = append(days, Spending{Date: date})
		}
		day := &days[len(days)-1]
		day.Spent = day.Plus(sum.Spent)
	}
	return days
}

// Total adds up sums.
func Total(sums []Spending) Spent {
	var total Spent
	for _, sum := range sums {
		total = total.Plus(sum.Spent)
	}
	return total
}
