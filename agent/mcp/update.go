package mcp

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"delta/protocol"
)

type updating struct {
	onTask
	State   protocol.State `json:"state,omitzero"`
	Detail  string         `json:"detail,omitzero" jsonschema:"what you are doing now"`
	Comment string         `json:"comment,omitzero"`
	Facts   []struct {
		Key   string         `json:"key"`
		Value protocol.Value `json:"value"`
	} `json:"facts,omitzero" jsonschema:"kept for whoever works on the task next"`
	Observed bool `json:"observed,omitzero" jsonschema:"you saw these facts, and did not infer them"`
	Disputes []struct {
		Key    string `json:"key"`
		Reason string `json:"reason"`
	} `json:"disputes,omitzero" jsonschema:"facts you believe are wrong; a person settles them"`
	Reserve   []string `json:"reserve,omitzero" jsonschema:"paths for others to keep off, such as store/ or docs/*.md"`
	Unreserve []string `json:"unreserve,omitzero"`
}

// change is one of the calls that an update takes.
type change struct {
	what  string
	input protocol.Validator
	apply func(context.Context, protocol.Invoker) error
}

func changeBy[In protocol.Validator, Out any](what string, op protocol.Op[In, Out], in In) change {
	return change{what, in, func(ctx context.Context, daemon protocol.Invoker) error {
		_, err := op.Call(ctx, daemon, in)
		return err
	}}
}

func (in updating) changes(fence protocol.Fence) (changes []change) {
	if in.State != "" || in.Detail != "" {
		report := protocol.StateReport{Fence: fence, State: cmp.Or(in.State, protocol.Working), Detail: in.Detail}
		changes = append(changes, changeBy("the state", protocol.TasksState, report))
	}
	if in.Comment != "" {
		changes = append(changes, changeBy("the comment", protocol.CommentsCreate, protocol.NewComment{Fence: fence, Content: in.Comment}))
	}
	if len(in.Facts) > 0 {
		patch := protocol.ContextPatch{Fence: fence, Source: protocol.AgentInferred, Context: protocol.ContextValues{}}
		if in.Observed {
			patch.Source = protocol.AgentObserved
		}
		for _, fact := range in.Facts {
			patch.Context[fact.Key], _ = protocol.Marshal(fact.Value) // it has just been read from JSON
		}
		changes = append(changes, changeBy("the facts", protocol.ContextWrite, patch))
	}
	for _, dispute := range in.Disputes {
		changes = append(changes, changeBy("the dispute of "+protocol.Inert(dispute.Key), protocol.ContextDispute,
			protocol.NewDispute{FactKey: protocol.FactKey{Fence: fence, Key: dispute.Key}, Reason: dispute.Reason}))
	}
	if len(in.Unreserve) > 0 {
		changes = append(changes, changeBy("the end of reservations", protocol.ReservationsRemove, protocol.ReservedPaths{Fence: fence, Patterns: in.Unreserve}))
	}
	if len(in.Reserve) > 0 {
		changes = append(changes, changeBy("the reservations", protocol.ReservationsAdd, protocol.ReservedPaths{Fence: fence, Patterns: in.Reserve}))
	}
	return changes
}

// updateTask says which changes were made even when a later one fails, so that the model repeats none.
func (s *server) updateTask(ctx context.Context, in updating) (string, error) {
	fence, err := s.writingFence(ctx, in.ref())
	changes := in.changes(fence)
	if len(changes) == 0 {
		err = errors.New("there is nothing to record; give state, detail, comment, facts, disputes, reserve or unreserve")
	}
	for _, c := range changes {
		err = cmp.Or(err, c.input.Validate())
	}
	var done []string
	for i := 0; i < len(changes) && err == nil; i++ {
		err = changes[i].apply(ctx, s.Daemon)
		if err == nil {
			done = append(done, changes[i].what)
		}
	}
	if len(done) == 0 {
		return "", err
	}
	if in.Detail != "" {
		s.claims.noteReport(fence.ID, in.Detail)
	}
	if err != nil {
		return "Recorded only " + strings.Join(done, ", ") + ".", err
	}
	return "Recorded " + strings.Join(done, ", ") + ".", nil
}
