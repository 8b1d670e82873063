package agent

import (
	"context"

	"delta/protocol"
)

// Context is what an action runs in. It ends the moment the task's lease does.
type Context struct {
	context.Context
	// Task is the task as it was claimed. Its Fence names the claim, for any other call to Daemon.
	Task   protocol.Task
	Daemon protocol.Invoker

	session *session
}

// Remember writes a memory under the current task. kind is any short word, such as fact or preference.
func (c *Context) Remember(text, kind string) error {
	_, err := protocol.MemoriesCreate.Call(c, c.Daemon, protocol.NewMemory{TaskID: c.Task.ID, Generation: &c.Task.ClaimGeneration, Text: text, Kind: kind})
	return err
}

// Recall returns the agent's memories that bear on a query, best first.
func (c *Context) Recall(query string) ([]protocol.Memory, error) {
	return protocol.MemoriesRecall.Call(c, c.Daemon, protocol.Recall{Reading: protocol.Reading{TaskID: c.Task.ID}, Query: query})
}

// Ask asks a person, and waits for the answer. A later holder that asks the same gets the same answer.
func (c *Context) Ask(question string, options ...string) (string, error) {
	decision, err := c.session.ask(c, question, options)
	return string(decision.Answer), err
}

// Reserve tells other agents in the project to keep off some paths while the lease lasts. It fails if one has them.
func (c *Context) Reserve(patterns ...string) error {
	_, err := protocol.ReservationsAdd.Call(c, c.Daemon, protocol.ReservedPaths{Fence: c.Task.Fence(), Patterns: patterns})
	return err
}

// Attach adds evidence to the task's completion, which holds the last five pieces.
func (c *Context) Attach(evidence ...protocol.Evidence) error {
	completion := protocol.Completion{Evidence: evidence}
	if err := completion.Validate(); err != nil {
		return err
	}
	c.session.evidence = append(c.session.evidence, evidence...)
	return nil
}

// Result returns what the named action last returned on this task. In a workflow, that may have been under an earlier
// holder.
func (c *Context) Result(action string) string { return c.session.results[action] }
