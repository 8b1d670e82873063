package mcp

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"delta/protocol"
	"delta/protocol/client"
)

// furtherTools are for those who watch or run the fleet. Most are an operation of the catalogue as it stands.
func (s *server) furtherTools() []tool {
	return []tool{
		operation(s, "list_agents", protocol.AgentsList),
		operation(s, "list_projects", protocol.ProjectsList).needs(protocol.Coordinator),
		operation(s, "get_stats", protocol.FiguresStats).needs(protocol.Coordinator),
		operation(s, "search_facts", protocol.ContextSearch).needs(protocol.Coordinator),
		newTool("fleet_attention", reads, protocol.FleetAttention.Help, s.attention).needs(protocol.Coordinator),

		fencedOperation(s, "edit_task", protocol.TasksUpdate, func(in *protocol.TaskEdit) *protocol.Fence { return &in.Fence }),
		fencedOperation(s, "delete_task", protocol.TasksDelete, func(in *protocol.Fence) *protocol.Fence { return in }),
		operation(s, "create_project", protocol.ProjectsCreate),
		secretOperation(s, "create_agent", "Add an agent.", protocol.AgentsCreate, s.RevealAgentKeys, s.saveAgentKey).without("permissions"),
		operation(s, "update_agent", protocol.AgentsUpdate).needs(protocol.Admin).without("permissions", "is_admin"),
		operation(s, "delete_agent", protocol.AgentsDelete),

		operation(s, "list_webhooks", protocol.WebhooksList),
		secretOperation(s, "create_webhook", protocol.WebhooksCreate.Help, protocol.WebhooksCreate, s.RevealWebhookSecrets,
			func(w *protocol.Webhook) savedSecret { return s.saveSecret("webhook", w.ID, &w.Secret) }).without("secret"),
		operation(s, "delete_webhook", protocol.WebhooksDelete),

		operation(s, "list_ingress_sources", protocol.SourcesList),
		secretOperation(s, "create_ingress_source", "Add a source of inbound webhooks, which become tasks.", protocol.SourcesCreate, s.RevealWebhookSecrets,
			func(source *protocol.Source) savedSecret { return s.saveSecret("ingress", source.ID, &source.Secret) }).without("secret").requiring("name"),
		operation(s, "delete_ingress_source", protocol.SourcesDelete),

		operation(s, "list_rules", protocol.RulesList),
		operation(s, "create_rule", protocol.RulesCreate).requiring("name", "event", "actions"),
		operation(s, "update_rule", protocol.RulesUpdate),
		operation(s, "delete_rule", protocol.RulesDelete),

		operation(s, "list_recurrences", protocol.RecurrencesList).needs(protocol.Coordinator),
		operation(s, "create_recurrence", protocol.RecurrencesCreate).needs(protocol.Coordinator).without("under").requiring("content", "rule_type"),
		operation(s, "delete_recurrence", protocol.RecurrencesDelete).needs(protocol.Coordinator),
	}
}

func effectOf(op *protocol.Spec) effect {
	switch {
	case !op.Writes():
		return reads
	case op.Method() == http.MethodPost:
		return adds
	default:
		return destroys
	}
}

func operation[In, Out any](s *server, name string, op protocol.Op[In, Out]) tool {
	if op.Secret {
		panic(op.Name + " would show a secret to a model")
	}
	return newTool(name, effectOf(op.Spec), op.Help, func(ctx context.Context, in In) (string, error) {
		return asData(manage(ctx, s, op, in))
	}).needs(op.Role)
}

// manage makes a call that is under no task.
func manage[In, Out any](ctx context.Context, s *server, op protocol.Op[In, Out], in In) (out Out, err error) {
	if op.Writes() {
		if err := s.refuseLaundering(ctx, ""); err != nil {
			return out, err
		}
	}
	return op.Call(ctx, s.Daemon, in)
}

// fencedOperation is an admin's write to a task, which names this process's claim like any other.
func fencedOperation[In, Out any](s *server, name string, op protocol.Op[In, Out], fenceOf func(*In) *protocol.Fence) tool {
	return newTool(name, effectOf(op.Spec), op.Help, func(ctx context.Context, in In) (string, error) {
		fence := fenceOf(&in)
		if err := protocol.RequireText("id", taskRef(fence.ID), protocol.MaxName); err != nil {
			return "", err
		}
		claim, err := s.writingFence(ctx, taskRef(fence.ID))
		if err != nil {
			return "", err
		}
		*fence = claim
		return asData(op.Call(ctx, s.Daemon, in))
	}).needs(protocol.Admin).without("claim_generation")
}

// secretOperation saves the secret that an operation returns to a file, and leaves it in the result only if told to.
func secretOperation[In, Out any](s *server, name, help string, op protocol.Op[In, Out], reveal bool, save func(*Out) savedSecret) tool {
	return newTool(name, adds, help+" Its secret is saved to a file, whose path is returned.", func(ctx context.Context, in In) (string, error) {
		out, err := manage(ctx, s, op, in)
		if err != nil {
			return "", err
		}
		saved := save(&out)
		if !reveal {
			*saved.field = ""
		}
		text, err := asData(out, nil)
		if saved.err != nil {
			return text, fmt.Errorf("it was created, but its secret could not be saved; ask a person to replace the secret: %w", saved.err)
		}
		return text + "\nIts secret is in " + saved.file + when(!reveal, ". Pass the path on, and do not read the file."), err
	}).needs(op.Role)
}

// savedSecret is the outcome of saving the secret in a result.
type savedSecret struct {
	field *string // in the result
	file  string
	err   error
}

func (s *server) saveAgentKey(agent *protocol.Agent) savedSecret {
	saved, err := s.Home.SaveKey(agent.Name, agent.APIKey)
	return savedSecret{field: &agent.APIKey, file: saved.Path, err: err}
}

func (s *server) saveSecret(kind string, id protocol.ID, secret *string) savedSecret {
	file := s.Home.Path("secrets", fmt.Sprintf("%s-%s.secret", kind, id))
	err := client.WriteSecret(file, *secret)
	return savedSecret{field: secret, file: file, err: err}
}

// asData shows a result as JSON. It is fenced whole if any part of it came from outside.
func asData[Out any](out Out, err error) (string, error) {
	if err != nil {
		return "", err
	}
	data, err := protocol.Marshal(out)
	untrusted := bytes.Contains(data, []byte(`untrusted":true`)) || bytes.Contains(data, []byte(`"source_ingress_id":"`))
	return protocol.Quoted(string(data), untrusted), err
}

func (s *server) attention(ctx context.Context, in protocol.None) (string, error) {
	attention, err := protocol.FleetAttention.Call(ctx, s.Daemon, in)
	bucket := func(heading string, tasks []protocol.Task) string {
		return section(fmt.Sprintf("%s (%d)", heading, len(tasks)), tasks[:min(len(tasks), pageSize)], s.taskLine)
	}
	b := attention.Buckets
	return said(err, "%s", joined("\n", when(attention.Count == 0, "Nothing looks stuck."),
		bucket("Abandoned", b.AbandonedClaims), bucket("Silent holders", b.SilentHolders), bucket("Errored", b.Errored),
		bucket("Waiting for input", b.WaitingInput), bucket("Overdue", b.Overdue), bucket("Reopened again and again", b.Looping)))
}
