package tui_test

import (
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestWordsGoWithAnOption(t *testing.T) {
	d := Start(t)
	agent := d.Worker("agent")
	asked := Call(agent, protocol.DecisionsAsk, protocol.Question{
		Fence: new(agent.Claim(d.Operator.NewTask("tidy"))).Fence(), Question: "Drop the column?", Options: []string{"Drop it", "Keep it"},
	})
	p := watch(d, 120, 40)
	p.sees("Keep it")
	p.types(enter, "Add words to an option")
	p.types("jjj"+enter, "which option")
	p.types(enter, "You chose Drop it")
	p.types("after the backup"+enter, "Answered agent")
	Equal(t, "the answer", Call(agent, protocol.DecisionsGet, protocol.AwaitDecision{ID: asked.ID}).Answer, "Drop it\nafter the backup")
}

func TestOutsideTextBecomesANoteOnlyWhenOwned(t *testing.T) {
	d := Start(t)
	agent := d.Worker("agent")
	Call(agent, protocol.MemoriesCreate, protocol.NewMemory{TaskID: agent.Claim(d.IngressTask("crash")).ID, Text: "Exports need UTF-8"})
	p := watch(d, 120, 40)
	p.types("5", "Exports need UTF-8")
	p.types("r", "I own these words")
	p.types(submit, "may hold text from")
	p.types(tab+tab+tab+" ", "● yes")
	p.types(submit, "Added the note")
	p.types("c", "Correct the memory")
	p.types("Exports need a BOM"+submit, "no memory here")
	p.types(tab+tab+tab, "Exports need UTF-8", "Exports need a BOM", "everyone")
}
