package main

import (
	"fmt"
	"hash/crc32"

	"delta/agent"
	"delta/protocol"
)

// part is a task, and what the model will do with it.
type part struct {
	protocol.TaskFields
	script []agent.Call
	later  func(protocol.Task) bool // says when the task has moved past its script
}

// learn keeps a part's script for whoever claims its task.
func (s *stage) learn(p part) protocol.TaskFields {
	s.scripts.Store(p.Content, p)
	return p.TaskFields
}

// scriptFor falls back on a script that suits any task, such as one that the viewer has made.
func (s *stage) scriptFor(task protocol.Task) []agent.Call {
	stored, _ := s.scripts.Load(task.Content)
	p, known := stored.(part)
	switch {
	case known && (p.later == nil || !p.later(task)):
		return p.script
	case task.Untrusted():
		return alertScript()
	}
	title := protocol.Shorten(protocol.PrintableLine(task.Content), 60)
	return []agent.Call{
		test("shop", "Build", "Smoke"),
		edit(fmt.Sprintf("changes/%d.md", task.Number), title, fmt.Sprintf("# %s\n\nAttempt %d.\n", title, task.ClaimGeneration)),
		record("change", title),
		finish("Done, and the tests pass."),
	}
}

func encode(value any) string {
	encoded, _ := protocol.Marshal(value) // every value here is plain data
	return string(encoded)
}

func call(tool string, input any) agent.Call { return agent.Call{Name: tool, Arguments: encode(input)} }

func reserve(patterns ...string) agent.Call { return call(reserveAction, paths{patterns}) }
func remember(kind, text string) agent.Call { return call("remember", memory{text, kind}) }
func observed(key, value string) agent.Call { return call("observe", fact{key, value}) }
func ask(question string, options ...string) agent.Call {
	return call("decide", choice{question, options})
}
func runs(command string, output ...string) agent.Call { return call("run", shell{command, output}) }

func edit(path, message, content string) agent.Call {
	return call("edit", change{Path: path, Content: content, Message: message})
}

func test(module string, names ...string) agent.Call {
	var output []string
	var total float64
	for _, name := range names {
		took := float64(crc32.ChecksumIEEE([]byte(module+name))%90) / 100
		output = append(output, fmt.Sprintf("--- PASS: Test%s (%.2fs)", name, took))
		total = total + took
	}
	return runs("go test -v ./"+module+"/...", append(output, fmt.Sprintf("ok  shop/%s  %.2fs", module, total))...)
}

type commitNote struct {
	Workflow string `json:"workflow,omitzero"`
	Notes    string `json:"notes"`
}

func record(workflow, notes string) agent.Call {
	return call(agent.CommitTool, commitNote{workflow, notes})
}

func finish(summary string) agent.Call {
	return call(agent.FinishTool, map[string]string{"summary": summary})
}

func giveUp(reason string) agent.Call {
	return call(agent.GiveUpTool, map[string]string{"reason": reason})
}
