package automation

import (
	"fmt"
	"slices"

	"delta/daemon/resource"
	"delta/protocol"
	"delta/store"
)

// react runs the rules on the events of one request. Each event begins a cascade of its own.
func react(tx *store.Tx, events []*store.Event) error {
	for _, e := range events {
		if len(tx.RulesOn(e.Type)) == 0 {
			continue
		}
		c := cascade{tx: tx, origin: e}
		if err := c.run(); err != nil {
			return err
		}
	}
	return nil
}

// cascade is all that one event causes. It goes breadth first, so the bounds cut off the most remote effects.
type cascade struct {
	tx      *store.Tx
	origin  *store.Event
	waiting []*store.Event // that rules have caused, and not yet seen
	actions int
	// reserved counts the actions that people's rules have yet to take on the current event. A key's rules leave room
	// for them, or a key could crowd out a rule that it may not change.
	reserved int
	cutOff   []protocol.ID // rules whose log already says that this cascade met a bound
}

func (c *cascade) run() error {
	err := c.answer(c.origin)
	for ; err == nil && len(c.waiting) > 0; c.waiting = c.waiting[1:] {
		err = c.answer(c.waiting[0])
	}
	return err
}

// answer tests every rule before it runs any, so that all see the task in the same state.
func (c *cascade) answer(e *store.Event) error {
	rules := c.tx.RulesOn(e.Type)
	if len(rules) == 0 {
		return nil
	}
	t, err := c.tx.Task(e.Task)
	if t == nil || t.Draft { // a rule could copy a draft into work
		return err
	}
	var matching []*store.Rule
	for _, rule := range rules {
		if matches(c.tx.Directory, rule, t) {
			matching = append(matching, rule)
		}
	}
	if len(matching) == 0 {
		return nil
	}
	if err := c.tx.NumberEvents(); err != nil {
		return err
	}
	matching, err = withoutAuthors(&c.tx.Reader, matching, e, t)
	if err != nil {
		return err
	}
	matching = slices.DeleteFunc(matching, func(rule *store.Rule) bool { return slices.Contains(c.cutOff, rule.ID) })
	for _, rule := range matching {
		c.reserved += reservedFor(rule)
	}
	for _, rule := range matching {
		c.reserved -= reservedFor(rule)
		if err := c.runRule(rule, e, t); err != nil {
			return err
		}
	}
	return nil
}

func reservedFor(rule *store.Rule) int {
	if rule.Protected {
		return len(rule.Actions)
	}
	return 0
}

func (c *cascade) runRule(rule *store.Rule, e *store.Event, t *store.Task) error {
	cause := answering(rule, e)
	run := newRun(cause, e, c.tx.Now)
	caused, err := c.tx.Causing(cause, func() error {
		for _, a := range rule.Actions {
			result, err := c.attempt(step{rule: rule, action: a, event: e.Type, task: t}, cause.Depth)
			if err != nil {
				return err
			}
			addResult(&run, result)
		}
		return nil
	})
	if err != nil {
		return err
	}
	c.waiting = append(c.waiting, caused...)
	return record(c.tx, rule, e, run)
}

func (c *cascade) attempt(s step, depth int) (protocol.ActionResult, error) {
	var bound string
	switch {
	case depth > protocol.MaxCascadeDepth:
		bound = tooDeep(c.origin.Seq)
	case c.actions >= protocol.MaxCascadeActions:
		bound = fmt.Sprintf("event %d has already led to %d actions", c.origin.Seq, protocol.MaxCascadeActions)
	case !s.rule.Protected && c.actions+c.reserved >= protocol.MaxCascadeActions:
		bound = fmt.Sprintf("people's rules need the rest of the %d actions that event %d may lead to", protocol.MaxCascadeActions, c.origin.Seq)
	default:
		c.actions++
		return s.take(c.tx)
	}
	c.cutOff = append(c.cutOff, s.rule.ID)
	return s.result(protocol.RunSkippedLimit, bound), nil
}

func tooDeep(origin int64) string {
	return fmt.Sprintf("event %d has already led through %d rules", origin, protocol.MaxCascadeDepth)
}

// answering is the cause of what a rule does about an event.
func answering(rule *store.Rule, e *store.Event) protocol.Cause {
	if earlier := e.Cause(); earlier != nil {
		return protocol.Cause{Rule: rule.ID, Event: e.Seq, Origin: earlier.Origin, Depth: earlier.Depth + 1}
	}
	return protocol.Cause{Rule: rule.ID, Event: e.Seq, Origin: e.Seq, Depth: 1}
}

func newRun(cause protocol.Cause, e *store.Event, at protocol.Time) protocol.RuleRun {
	return protocol.RuleRun{
		RuleID: cause.Rule, Event: e.Type, EventSeq: cause.Event, OriginSeq: cause.Origin, Depth: cause.Depth,
		TaskNumber: e.Task, Status: protocol.RunSucceeded, CreatedAt: at,
	}
}

var bestToWorst = []protocol.RunStatus{protocol.RunSucceeded, protocol.RunSkippedClaimed, protocol.RunSkippedLimit, protocol.RunFailed}

func addResult(run *protocol.RuleRun, result protocol.ActionResult) {
	run.Actions = append(run.Actions, result)
	if slices.Index(bestToWorst, result.Status) > slices.Index(bestToWorst, run.Status) {
		run.Status = result.Status
	}
}

// record logs a run, and switches off a rule that keeps failing.
func record(tx *store.Tx, rule *store.Rule, e *store.Event, run protocol.RuleRun) error {
	run.ID = protocol.NewID()
	tx.Emit(store.Daemon, protocol.RuleRan, run.TaskNumber, protocol.Subject{ID: rule.ID, Name: rule.Name, Note: string(run.Status)})
	strike := run.Status == protocol.RunFailed && answersForFailure(tx.Directory, rule, e)
	if err := tx.AddRuleRun(run, strike); err != nil || !strike {
		return err
	}
	counted, err := tx.Rule(rule.ID)
	if err != nil || counted.FailureCount < protocol.FailuresToDisable {
		return err
	}
	counted.Active = false
	failure := slices.IndexFunc(run.Actions, func(a protocol.ActionResult) bool { return a.Status == protocol.RunFailed })
	resource.Announce(tx, store.Daemon, protocol.RuleDisabled, counted.Resource, run.Actions[failure].Detail)
	return tx.SaveRule(counted)
}

// answersForFailure reports whether a failed run counts towards switching the rule off. Keys and outside senders choose
// what a task holds, so a person's rule answers only for its own defects, and for a task as a person has just made it.
func answersForFailure(d *store.Directory, rule *store.Rule, e *store.Event) bool {
	if !rule.Protected || e.Type == protocol.TaskCreated && d.Actor(e.Actor).IsPerson() {
		return true
	}
	return slices.ContainsFunc(rule.Actions, func(a protocol.Action) bool { return defect(d, a) != "" })
}
