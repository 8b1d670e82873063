package agent

import (
	"fmt"
	"strings"

	"delta/agent/lease"
	"delta/protocol"
)

// commitNotes is the commit step: a turn in which the model can only commit. It gives no notes if the model will not.
func (s *session) commitNotes(workflow string, steps []protocol.Checkpoint) string {
	if s.Model == nil {
		return ""
	}
	var notes string
	commit := newSignature[closingNotes](CommitTool, "Record the finished workflow.").tool(func(_ *session, in closingNotes) (string, error) {
		if err := protocol.CheckText("notes", in.Notes, protocol.MaxCommitNotes); err != nil {
			return "", err
		}
		notes = in.Notes
		return "", stop{}
	})
	var report strings.Builder
	fmt.Fprintf(&report, "The workflow %s has finished. Its steps returned:\n", workflow)
	for _, step := range steps {
		fmt.Fprintf(&report, "- %s: %s\n", step.Step, protocol.Quoted(protocol.Shorten(step.Result, protocol.MaxNote), s.Task.Untrusted()))
	}
	report.WriteString("Call the commit tool now, with notes that would help you on a later task.")
	chat := conversation{session: s, tools: []tool{commit}}
	chat.add(Message{Role: FromEngine, Text: report.String()})
	for range 1 + *s.CommitRetries {
		err := chat.turn()
		if isStop(err) || s.ctx.Err() != nil {
			break
		}
		if err != nil {
			s.log.Warn("the commit step failed", "error", err)
		}
	}
	return notes
}

type closingNotes struct {
	Notes string `json:"notes" jsonschema:"what was done and what is worth knowing later, in a sentence or two"`
}

// complete saves an engine that goes on a write, by claiming its next task too.
func (s *session) complete(completion protocol.Completion) error {
	if !s.goesOn || s.Err() != nil {
		_, err := lease.End(s.Lease, protocol.TasksComplete, completion)
		return err
	}
	var err error
	s.next, err = lease.CompleteAndClaim(s.Lease, completion, s.claimRequest())
	return err
}

// close writes the workflow's commit and completes the task, in one transaction.
func (s *session) close(completion protocol.Completion, notes string) error {
	if err := s.Err(); err != nil {
		return err
	}
	completion.Fence = s.Fence()
	completion.Evidence = lastEvidence(s.evidence)
	_, err := lease.End(s.Lease, protocol.WorkflowsClose, protocol.WorkflowClosing{Completion: completion, Notes: notes})
	return err
}

// closeDeclined hands a stopped workflow in for review, so that its dependents do not go on as if it had run.
func (s *session) closeDeclined(refusal declined) error {
	notes := protocol.Shorten("Stopped: "+refusal.Error(), protocol.MaxNote)
	s.evidence = append(s.evidence, protocol.Evidence{Kind: protocol.EvidenceOutput, Ref: notes})
	return s.close(protocol.Completion{Review: true}, notes)
}

func lastEvidence(evidence []protocol.Evidence) []protocol.Evidence {
	return evidence[max(len(evidence)-protocol.MaxEvidence, 0):]
}
