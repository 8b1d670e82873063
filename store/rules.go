package store

import (
	"cmp"
	"slices"

	"delta/protocol"
)

// Rule is a rule as it is stored. Its logic names agents and projects by id.
type Rule struct {
	Resource
	protocol.RuleLogic
	RunCount     int64
	FailureCount int
	LastRunAt    protocol.Time
}

func (r *Rule) fields() []any {
	return r.Resource.fields(jsonObject{&r.RuleLogic}, &r.RunCount, &r.FailureCount, &r.LastRunAt)
}

var ruleTable = resourceTable[Rule]{"rules", resourceColumns + ", logic, run_count, failure_count, last_run_at", (*Rule).fields}

// ruleSet holds the active rules by event, oldest first. It never changes once it is in a [Directory].
type ruleSet map[protocol.EventType][]*Rule

// RulesOn returns the active rules that react to an event, oldest first. They are shared, and their counts are stale.
func (d *Directory) RulesOn(event protocol.EventType) []*Rule { return d.rules[event] }

func changesRules(e *Event) bool { return e.Type.Subject() == "rule" && e.Type != protocol.RuleRan }

func (r *Reader) loadRules(d *Directory) error {
	rules, err := ruleTable.where(r, " WHERE active ORDER BY number")
	d.rules = ruleSet{}
	for i, rule := range rules {
		d.rules[rule.Event] = append(d.rules[rule.Event], &rules[i])
	}
	return err
}

func (s ruleSet) with(rule Rule) ruleSet {
	next := ruleSet{}
	for event, rules := range s {
		next[event] = slices.DeleteFunc(slices.Clone(rules), func(old *Rule) bool { return old.ID == rule.ID })
	}
	if rule.Active {
		next[rule.Event] = append(next[rule.Event], &rule)
		slices.SortFunc(next[rule.Event], func(a, b *Rule) int { return cmp.Compare(a.Number, b.Number) })
	}
	return next
}

// Rules lists all rules, oldest first.
func (r *Reader) Rules() ([]Rule, error) { return ruleTable.where(r, " ORDER BY number") }

// DisabledRules lists the rules that their failures switched off.
func (r *Reader) DisabledRules() ([]Rule, error) {
	return ruleTable.where(r, " WHERE NOT active AND failure_count >= ? ORDER BY number LIMIT ?", protocol.FailuresToDisable, protocol.MaxInboxItems)
}

// CountRules counts all rules.
func (r *Reader) CountRules() (int, error) { return ruleTable.count(r) }

// FindRules looks rules up by id, name or short id.
func (r *Reader) FindRules(ref protocol.ID) ([]Rule, error) { return ruleTable.find(r, ref) }

// Rule returns the rule with that id, or nil.
func (r *Reader) Rule(id protocol.ID) (*Rule, error) { return ruleTable.byID(r, id) }

// SaveRule stores a new or changed rule. An event about the rule must go with it.
func (tx *Tx) SaveRule(rule *Rule) error {
	err := ruleTable.save(tx, rule, &rule.Resource)
	tx.editDirectory().rules = tx.rules.with(*rule)
	return err
}

// DeleteRule removes a rule and its runs. An event about the rule must go with it.
func (tx *Tx) DeleteRule(id protocol.ID) error {
	tx.editDirectory().rules = tx.rules.with(Rule{Resource: Resource{ID: id}})
	if err := tx.exec("DELETE FROM rules WHERE id = ?", id); err != nil {
		return err
	}
	return tx.purge(id, purgeRuleRuns)
}

var purgeRuleRuns = declarePurge("rule_runs", "rule", "number")

const ruleRunColumns = "id, rule, event, event_seq, origin_seq, task, depth, status, actions, created_at"

func runFields(r *protocol.RuleRun) []any {
	return []any{&r.ID, &r.RuleID, &r.Event, &r.EventSeq, &r.OriginSeq, &r.TaskNumber, &r.Depth, &r.Status, asJSON(&r.Actions), &r.CreatedAt}
}

// RuleRuns lists a rule's runs, newest first.
func (r *Reader) RuleRuns(rule protocol.ID, page protocol.Paging) ([]protocol.RuleRun, error) {
	runs, err := all(r, runFields, "SELECT "+ruleRunColumns+" FROM rule_runs WHERE rule = ? ORDER BY number DESC LIMIT ? OFFSET ?",
		rule, page.Size(), page.Offset)
	for i := range runs {
		runs[i].TaskID = r.TaskID(runs[i].TaskNumber)
	}
	return runs, err
}

// AddRuleRun logs and counts a run. A strike lengthens the rule's row of failures, and a success ends it.
func (tx *Tx) AddRuleRun(run protocol.RuleRun, strike bool) error {
	failures := "failure_count"
	switch {
	case strike:
		failures = "failure_count + 1"
	case run.Status == protocol.RunSucceeded:
		failures = "0"
	}
	if err := tx.exec("INSERT INTO rule_runs ("+ruleRunColumns+") VALUES ("+marks(10)+")", runFields(&run)...); err != nil {
		return err
	}
	return tx.exec("UPDATE rules SET run_count = run_count + 1, last_run_at = ?, failure_count = "+failures+" WHERE id = ?", tx.Now, run.RuleID)
}

// NumberEvents gives the events that have been emitted their numbers, and lets this write read them from the log.
func (tx *Tx) NumberEvents() error { return tx.flushEvents() }

// Causing runs act with the cause on each event that it emits, and returns those events.
func (tx *Tx) Causing(cause protocol.Cause, act func() error) ([]*Event, error) {
	before := len(tx.events)
	tx.Cause = &cause
	err := act()
	tx.Cause = nil
	return slices.Clip(tx.events[before:]), err
}
