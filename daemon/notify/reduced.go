package notify

import (
	"fmt"
	"net/http"
	"slices"

	"delta/protocol"
)

// Agents and outside senders choose a task's text, and a receiver may refuse it for its size or choke on it. Such an
// event would block all that follow it, so it is tried again without the text. If that fails too, the receiver is at fault.

// An outage must not cost an event its text, so after a server's error only every so many failures are looked into.
const failuresBeforeReducing = 4

// mayBeTheText reports whether a failure, the given one in a row, calls for an attempt without the text.
func (r result) mayBeTheText(failures int, channel bool) bool {
	if r.problem == "" || r.status == http.StatusTooManyRequests {
		return false
	}
	if !r.rejected() {
		return failures%failuresBeforeReducing == 0 || failures == protocol.MaxWebhookFailures
	}
	// A channel drops what is rejected, and so is not blocked.
	return !channel && !slices.Contains([]int{http.StatusUnauthorized, http.StatusNotFound, http.StatusGone}, r.status)
}

func withoutText(number int64) string { return fmt.Sprintf("Task %d (its text was refused)", number) }

// reducePayload leaves nothing that a key or a sender wrote, but for an agent's name.
func reducePayload(p *protocol.WebhookPayload) {
	t := p.Task
	p.Task = protocol.Task{
		ID: t.ID, Number: t.Number, Content: withoutText(t.Number), Priority: t.Priority, ProjectID: t.ProjectID, Status: t.Status, Stage: t.Stage,
		CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt, Revision: t.Revision, CreatedBy: t.CreatedBy, AssignedTo: t.AssignedTo,
		ClaimedBy: t.ClaimedBy, ClaimGeneration: t.ClaimGeneration, Completed: t.Completed, CompletedAt: t.CompletedAt, CompletedBy: t.CompletedBy,
		Review: t.Review, SourceIngress: t.SourceIngress,
	}
	if p.Agent != nil {
		p.Agent.DisplayName = ""
	}
	p.Reduced = true
}

func reduceNotice(n *protocol.Notice) {
	n.TaskContent = withoutText(n.Decision.TaskNumber)
	n.Decision.Question = "The question is on the page."
	n.Decision.Options = nil
}
