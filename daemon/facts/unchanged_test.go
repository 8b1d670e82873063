package facts_test

import (
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestAnUnchangedContextAddsNothing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("api-1")
	task := agent.Claim(agent.NewTask("Work"))
	send := func(step string) {
		values := protocol.ContextValues{"plan": []byte(`{"a":1}`), "step": []byte(step)}
		Call(agent, protocol.ContextWrite, protocol.ContextPatch{Fence: task.Fence(), Context: values})
	}
	events := func() []protocol.Event { return Call(d.Operator, protocol.EventsList, protocol.EventFilter{}) }
	send("1")
	before := len(events())
	send("1")
	send("1")
	Equal(t, "events", len(events()), before)
	Equal(t, "the version", agent.Get(task.ID).ContextVersion, 3)

	send("2")
	var change protocol.ContextChange
	Must(t, protocol.Unmarshal(events()[before].Data, &change))
	Equal(t, "the keys with a new entry", change.Keys, []string{"step"})
}
