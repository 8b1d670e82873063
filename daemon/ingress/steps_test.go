package ingress_test

import (
	"strings"
	"sync"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestALargeDeliveryIsMadeInStepsAndEachTaskOnce(t *testing.T) {
	t.Parallel()
	const items = 220
	d := Start(t)
	source := d.Operator.NewSource("alerts", func(s *protocol.NewSource) { s.Template.Each = "items" })
	rule := d.Operator.NewRule("careful", protocol.TaskCreated, "if source eq ingress", "require_review")
	payload := `{"items":[` + strings.Repeat(`{"title":"alert"},`, items-1) + `{"title":"alert"}]}`
	d.InSteps(protocol.TaskCreated, items, func() {
		var copies sync.WaitGroup
		for range 2 {
			copies.Go(func() { d.Deliver(source, payload) })
		}
		copies.Wait()
	})

	// No claim can come between a task and its rule.
	createdAt := map[int64]protocol.Time{}
	for _, e := range d.Operator.AllEvents() {
		switch {
		case e.Type == protocol.TaskCreated:
			createdAt[e.TaskNumber] = e.At
		case e.Type == protocol.RuleRan && e.At == createdAt[e.TaskNumber]:
			delete(createdAt, e.TaskNumber)
		}
	}
	Equal(t, "tasks whose rule did not run in their own transaction", len(createdAt), 0)

	// Their logs are too long to delete at once.
	d.InSteps(protocol.FollowUpStarted, 2, func() {
		Call(d.Operator, protocol.RulesDelete, protocol.ByID{ID: rule.ID})
		Call(d.Operator, protocol.SourcesDelete, protocol.ByID{ID: source.ID})
	})
	status, export := d.HTTP("GET", protocol.Prefix+protocol.ExportPath, "", protocol.KeyHeader, d.Operator.Key)
	Equal(t, "the export's status", status, 200)
	Lacks(t, export, `"table":"rule_runs"`, `"table":"ingress_keys"`, `"table":"ingress_deliveries"`, `"table":"follow_ups"`)
}
