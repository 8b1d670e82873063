package mcp

import (
	"context"

	"delta/protocol"
)

const planHelp = "Propose tasks for a person to approve: # title, a ## heading per part, under it After: titles."

type proposal struct {
	Markdown string      `json:"markdown"`
	Project  protocol.ID `json:"project,omitzero"`
}

func (s *server) proposePlan(ctx context.Context, in proposal) (string, error) {
	under, err := s.creatingUnder(ctx)
	if err != nil {
		return "", err
	}
	parent, err := protocol.PlansCreate.Call(ctx, s.Daemon, protocol.NewPlan{Markdown: in.Markdown, ProjectID: in.Project, Under: under})
	if err != nil {
		return "", err
	}
	return created(parent), nil
}
