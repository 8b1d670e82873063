package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"delta/protocol"
)

func init() { suites = append(suites, suite{"rules", measureRules}, suite{"ingress", measureIngress}) }

// loadRules adds 100 rules on the three events of a cycle. Each is tested against every such event, and fails only at
// its last condition, so the cycle's own work stays the same.
func loadRules(d *deltad) (finish func()) {
	events := []protocol.EventType{protocol.TaskCreated, protocol.TaskClaimed, protocol.TaskCompleted}
	for i := range 100 {
		addRule(d, events[i%len(events)], "set_priority 1", "source neq ingress", "priority gte 2", fmt.Sprint("label has team-", i))
	}
	return func() {}
}

func addRule(d *deltad, event protocol.EventType, action string, conditions ...string) {
	rule := protocol.NewRule{Name: string(protocol.NewID()), RuleLogic: protocol.RuleLogic{Event: event, Actions: []protocol.Action{must(protocol.ParseAction(action))}}}
	for _, condition := range conditions {
		rule.Conditions = append(rule.Conditions, must(protocol.ParseCondition(condition)))
	}
	must(protocol.RulesCreate.Call(d.r.ctx, d.operator, rule))
}

func measureRules(r *run) {
	sides := alternate(r.rounds, r.round(64, false, nil), r.round(64, false, loadRules))
	r.compareRates("100 rules loaded, against none", sides[1], sides[0], 0.8)
}

// failedRun is as large as the payload that GitHub sends, and has what the preset reads at its end.
func failedRun(id int) []byte {
	return fmt.Appendf(nil, `{"sender":{%s"id":1},"action":"completed","workflow":{"name":"tests"},"repository":{"full_name":"example/shop"},`+
		`"workflow_run":{"id":%d,"run_attempt":1,"conclusion":"failure","head_branch":"main","html_url":"https://ci.example.com/runs/%[2]d"}}`,
		bytes.Repeat([]byte(`"url":"https://ci.example.com/example/shop/hooks",`), 440), id)
}

func measureIngress(r *run) {
	d := r.serve(r.newHome())
	author, agent := d.worker("author"), d.worker("fixer")
	source := must(protocol.SourcesCreate.Call(r.ctx, d.operator, protocol.NewSource{
		Preset: "github-ci-failure", SourceSettings: protocol.SourceSettings{Name: "ci", Scheme: protocol.SchemeHMAC},
	}))
	loadRules(d)
	addRule(d, protocol.TaskCreated, "assign fixer", "source eq ingress", "label has ci")
	runs := 0
	sides := alternate(100*r.rounds,
		func() time.Duration {
			time.Sleep(3 * time.Millisecond) // as the other side does, so that it too finds the machine idle
			return d.durableWrite(author)
		},
		func() time.Duration {
			runs++
			request := must(http.NewRequestWithContext(r.ctx, http.MethodPost, source.IngestURL, bytes.NewReader(failedRun(runs))))
			request.Header.Set(protocol.IngressSignatureHeader, protocol.SignIngress(source.Secret, protocol.At(time.Now()), failedRun(runs)))
			var claim protocol.Claim
			took := wakeTime(func() (err error) {
				claim, err = protocol.TasksClaim.Call(r.ctx, agent, protocol.ClaimNext{Wait: 10})
				return err
			}, func() {
				response, err := http.DefaultClient.Do(request)
				check(err)
				must(io.Copy(io.Discard, response.Body))
				check(response.Body.Close())
			})
			if claim.Task == nil || claim.Task.AssignedTo == "" {
				check(errors.New("the signed event was not routed to the waiting agent"))
			}
			must(protocol.TasksComplete.Call(r.ctx, agent, protocol.Completion{Fence: claim.Task.Fence()}))
			return took
		})
	r.compareTimes("signed POST to the agent holding the routed task, against one durable write", median(sides[1]), median(sides[0]), 5)
}
