package daemontest

import (
	"net/http"
	"strings"

	"delta/protocol"
)

// NewSource adds an ingress source that makes a task from a payload's title and body, with any changes to it.
func (c *Caller) NewSource(name string, changes ...func(*protocol.NewSource)) protocol.Source {
	c.T.Helper()
	in := protocol.NewSource{SourceSettings: protocol.SourceSettings{
		Name: name, Template: protocol.TaskTemplate{Content: "{{title}}", Description: "{{body}}"},
	}}
	for _, change := range changes {
		change(&in)
	}
	return Call(c, protocol.SourcesCreate, in)
}

// Deliver posts a signed payload to a source with the default scheme.
func (d *Daemon) Deliver(source protocol.Source, payload string) (status int, reply string) {
	d.T.Helper()
	return d.HTTP(http.MethodPost, source.IngestPath, payload, protocol.IngressSignatureHeader, protocol.SignIngress(source.Secret, d.Now(), []byte(payload)))
}

// Ingest delivers a payload that must make a task, and returns the task as an operator sees it.
func (d *Daemon) Ingest(source protocol.Source, payload string) protocol.Task {
	d.T.Helper()
	status, reply := d.Deliver(source, payload)
	if status != http.StatusCreated {
		d.T.Fatalf("delivering %.200s: %d %s", payload, status, reply)
	}
	var receipt protocol.Receipt
	Must(d.T, protocol.Unmarshal([]byte(reply), &receipt))
	return d.Operator.Get(receipt.TaskID).Task
}

// Draft makes a rule's logic from lines such as "if label has bug" and "assign api-1".
func (c *Caller) Draft(event protocol.EventType, lines ...string) protocol.RuleLogic {
	c.T.Helper()
	logic := protocol.RuleLogic{Event: event}
	for _, line := range lines {
		if text, isCondition := strings.CutPrefix(line, "if "); isCondition {
			condition, err := protocol.ParseCondition(text)
			Must(c.T, err)
			logic.Conditions = append(logic.Conditions, condition)
		} else {
			action, err := protocol.ParseAction(line)
			Must(c.T, err)
			logic.Actions = append(logic.Actions, action)
		}
	}
	return logic
}

// NewRule adds a rule from the lines that [Caller.Draft] takes.
func (c *Caller) NewRule(name string, event protocol.EventType, lines ...string) protocol.Rule {
	c.T.Helper()
	return Call(c, protocol.RulesCreate, protocol.NewRule{Name: name, RuleLogic: c.Draft(event, lines...)})
}
