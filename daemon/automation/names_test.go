package automation_test

import (
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/store"
)

func TestARuleCannotTakeAnothersName(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		route := d.Operator.NewRule("Route CI", protocol.TaskCreated, "add_label a")
		other := d.Operator.NewRule("other", protocol.TaskCreated, "add_label b")
		Refused(d.Operator, protocol.RulesCreate, protocol.NewRule{Name: " route  ci ", RuleLogic: route.RuleLogic}, protocol.NameTaken, "already a rule")
		Refused(d.Operator, protocol.RulesUpdate, protocol.RuleEdit{ID: other.ID, Name: protocol.Set("ROUTE CI")}, protocol.NameTaken)
		respelled := Call(d.Operator, protocol.RulesUpdate, protocol.RuleEdit{ID: route.ID, Name: protocol.Set("route CI")})
		Equal(t, "its own name in another case", respelled.Name, "route CI")
	})
}

func TestRulesStoredWithOneNameKeepWorking(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Operator.NewRule("twin", protocol.TaskCreated, "add_label a")
	second := d.Operator.NewRule("second", protocol.TaskCreated, "add_label b")
	d.Seed(func(tx *store.Tx) error {
		rule, err := tx.Rule(second.ID)
		if err != nil {
			return err
		}
		rule.Name = "twin"
		return tx.SaveRule(rule)
	})
	Equal(t, "both rules' labels", d.Operator.Get(d.Operator.NewTask("task").ID).Labels, []string{"a", "b"})
	Refused(d.Operator, protocol.RulesGet, protocol.ByID{ID: "twin"}, protocol.Conflict, "give an id")
	off := Call(d.Operator, protocol.RulesUpdate, protocol.RuleEdit{ID: second.ID, Name: protocol.Set("twin"), Active: new(false)})
	Equal(t, "whether it is on", off.Active, false)
}
