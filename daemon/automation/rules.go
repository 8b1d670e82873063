// Package automation holds the rules that react to events about tasks.
//
// Rules run as the last part of the write that emitted an event. So an event and all that it causes are kept together
// or not at all, nothing happens twice, and no agent can claim a new task before the rules have routed it.
package automation

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"delta/daemon/api"
	"delta/daemon/resource"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

const kind resource.Kind = "rule"

// Bind serves rules, and makes them run. Call it before the first write.
func Bind(s *api.Server) {
	api.Read(s, protocol.RulesList, list)
	api.Read(s, protocol.RulesGet, get)
	api.Write(s, protocol.RulesCreate, create)
	api.Write(s, protocol.RulesUpdate, update)
	api.Write(s, protocol.RulesDelete, remove)
	api.Read(s, protocol.RulesRuns, runs)
	api.Handle(s, protocol.RulesTest, replayer{s.DB}.replay)
	api.Read(s, protocol.TasksOrigin, origin)
	s.DB.AfterWrites(react)
}

func find(r *store.Reader, ref protocol.ID) (*store.Rule, error) {
	found, err := r.FindRules(ref)
	return resource.One(kind, ref, found, err)
}

func view(d *store.Directory, rule store.Rule) protocol.Rule {
	return protocol.Rule{
		Resource: d.WireResource(rule.Resource), Name: rule.Name, RuleLogic: rule.RuleLogic, Summary: summarise(d, rule.RuleLogic),
		RunCount: rule.RunCount, FailureCount: rule.FailureCount, LastRunAt: rule.LastRunAt,
	}
}

func list(r *store.Reader, _ *store.Actor, _ protocol.None) ([]protocol.Rule, error) {
	rules, err := r.Rules()
	return work.Each(rules, func(rule store.Rule) protocol.Rule { return view(r.Directory, rule) }), err
}

func get(r *store.Reader, _ *store.Actor, in protocol.ByID) (protocol.Rule, error) {
	rule, err := find(r, in.ID)
	if err != nil {
		return protocol.Rule{}, err
	}
	return view(r.Directory, *rule), nil
}

func create(tx *store.Tx, by *store.Actor, in protocol.NewRule) (out protocol.Rule, err error) {
	count, err := tx.CountRules()
	if err != nil {
		return out, err
	}
	rule := &store.Rule{}
	rule.Resource, err = resource.New(tx, by, kind, count, in.Active)
	if err != nil {
		return out, err
	}
	rule.RuleLogic, err = pin(tx.Directory, in.RuleLogic)
	if err != nil {
		return out, err
	}
	return save(tx, by, rule, in.Name, protocol.RuleCreated, "")
}

func update(tx *store.Tx, by *store.Actor, in protocol.RuleEdit) (out protocol.Rule, err error) {
	rule, err := find(&tx.Reader, in.ID)
	if err != nil {
		return out, err
	}
	wasActive := rule.Active
	next := protocol.NewRule{Name: in.Name.Or(rule.Name), RuleLogic: protocol.RuleLogic{
		Event: in.Event.Or(rule.Event), Conditions: in.Conditions.Or(rule.Conditions), Actions: in.Actions.Or(rule.Actions),
	}}
	if err := resource.Change(tx, by, kind, &rule.Resource, in.Active); err != nil {
		return out, err
	}
	if err := next.Validate(); err != nil {
		return out, err
	}
	// Only what was sent is looked up, so a rule whose agent has gone can still be switched off.
	sent, err := pin(tx.Directory, protocol.RuleLogic{Conditions: in.Conditions.Value, Actions: in.Actions.Value})
	if err != nil {
		return out, err
	}
	in.Conditions.Value = sent.Conditions
	in.Actions.Value = sent.Actions
	rule.Event = next.Event
	rule.Conditions = in.Conditions.Or(rule.Conditions)
	rule.Actions = in.Actions.Or(rule.Actions)
	if in.Event.Set || in.Conditions.Set || in.Actions.Set {
		resource.TakeOver(by, &rule.Resource)
	}
	// A person who switches a disabled rule off has seen it, which takes it out of the inbox.
	if in.Active != nil && (*in.Active || by.IsPerson()) {
		rule.FailureCount = 0
	}
	return save(tx, by, rule, next.Name, protocol.RuleUpdated, resource.Switched(wasActive, rule.Active))
}

func save(tx *store.Tx, by *store.Actor, rule *store.Rule, name string, event protocol.EventType, note string) (protocol.Rule, error) {
	if err := resource.RequireClean(tx, by, "add or change a rule"); err != nil {
		return protocol.Rule{}, err
	}
	if err := resource.RequireFreeName(kind, name, rule.Name, tx.FindRules); err != nil {
		return protocol.Rule{}, err
	}
	var projects []protocol.ID
	if by.IsPerson() {
		eachReference(rule.RuleLogic, func(*protocol.ID) {}, func(project *protocol.ID) { projects = append(projects, *project) })
	}
	for _, project := range projects {
		if err := tx.ProtectProject(project); err != nil {
			return protocol.Rule{}, err
		}
	}
	rule.Name = strings.TrimSpace(name)
	resource.Announce(tx, by.Number, event, rule.Resource, note)
	return view(tx.Directory, *rule), tx.SaveRule(rule)
}

func remove(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.OK, error) {
	rule, err := find(&tx.Reader, in.ID)
	if err != nil {
		return protocol.OK{}, err
	}
	if err := resource.Change(tx, by, kind, &rule.Resource, nil); err != nil {
		return protocol.OK{}, err
	}
	if err := resource.RequireClean(tx, by, "remove a rule"); err != nil {
		return protocol.OK{}, err
	}
	resource.Announce(tx, by.Number, protocol.RuleDeleted, rule.Resource, "")
	return protocol.Done, tx.DeleteRule(rule.ID)
}

func runs(r *store.Reader, _ *store.Actor, in protocol.LogPage) ([]protocol.RuleRun, error) {
	rule, err := find(r, in.ID)
	if err != nil {
		return nil, err
	}
	return r.RuleRuns(rule.ID, in.Paging)
}

// Inbox lists the rules that their failures switched off.
func Inbox(r *store.Reader) ([]protocol.InboxItem, error) {
	rules, err := r.DisabledRules()
	return work.Each(rules, func(rule store.Rule) protocol.InboxItem {
		return protocol.InboxItem{
			Kind: protocol.InboxDisabledRule, Ref: protocol.Text(rule.ID), Since: rule.LastRunAt,
			Title: fmt.Sprintf("The rule %s failed %d times in a row", rule.Name, rule.FailureCount),
		}
	}), err
}

// eachReference returns a copy of the logic, in which the functions have seen or changed each agent and project.
func eachReference(logic protocol.RuleLogic, agent, project func(*protocol.ID)) protocol.RuleLogic {
	logic.Conditions = slices.Clone(logic.Conditions)
	logic.Actions = slices.Clone(logic.Actions)
	for i := range logic.Conditions {
		c := &logic.Conditions[i]
		switch ref := (*protocol.ID)(&c.Value.Text); c.Field {
		case protocol.FieldProject:
			project(ref)
		case protocol.FieldAssignee, protocol.FieldCreator:
			agent(ref)
		}
	}
	for i := range logic.Actions {
		a := &logic.Actions[i]
		agent(&a.AgentID)
		agent(&a.AssignedTo)
		project(&a.ProjectID)
	}
	return logic
}

// pin puts valid logic in the form in which it is stored and matched: ids for names, and one spelling for each value.
func pin(d *store.Directory, logic protocol.RuleLogic) (protocol.RuleLogic, error) {
	var outcomes []error
	logic = eachReference(logic,
		func(agent *protocol.ID) { outcomes = append(outcomes, resource.PinAgent(d, agent)) },
		func(project *protocol.ID) { outcomes = append(outcomes, resource.PinProject(d, project)) })
	if err := cmp.Or(outcomes...); err != nil {
		return protocol.RuleLogic{}, err
	}
	for i, c := range logic.Conditions {
		if c.Field == protocol.FieldPriority {
			logic.Conditions[i].Value = protocol.NumberValue(priorityIn(c))
		} else if !c.Value.IsZero() {
			logic.Conditions[i].Value = protocol.StringValue(strings.TrimSpace(c.Value.Text))
		}
	}
	return logic, nil
}

func priorityIn(c protocol.Condition) int {
	priority, _ := strconv.Atoi(c.Value.Text) // validated
	return priority
}

func summarise(d *store.Directory, logic protocol.RuleLogic) string {
	named := eachReference(logic,
		func(agent *protocol.ID) { *agent = resource.AgentName(d, *agent) },
		func(project *protocol.ID) { *project = resource.ProjectName(d, *project) })
	summary := "on " + string(named.Event)
	if len(named.Conditions) > 0 {
		summary += " if " + strings.Join(work.Each(named.Conditions, protocol.Condition.String), " and ")
	}
	return summary + ": " + strings.Join(work.Each(named.Actions, protocol.Action.String), "; ")
}
