package ingress

import (
	"cmp"
	"slices"

	"delta/daemon/work"
	"delta/protocol"
)

func is(path, value string) protocol.Filter {
	return protocol.Filter{Path: path, Op: protocol.Eq, Value: protocol.StringValue(value)}
}

func has(path string) protocol.Filter { return protocol.Filter{Path: path, Op: protocol.Exists} }

func presets() []protocol.Preset {
	const gitHubSetup = "In the repository's Settings, under Webhooks, add this URL and secret, and choose the event "
	// A fingerprint depends on labels alone, so the start tells one episode from the next. Not every sender has one.
	alerts := protocol.TaskTemplate{
		Each:    "alerts",
		Content: "Alert firing: {{labels.alertname}} {{labels.instance}} {{labels.*}}",
		Description: "{{annotations.summary}}\n{{annotations.description}}\n\n" +
			"Severity: {{labels.severity}}\nLabels: {{labels.*}}\nSince: {{startsAt}}\nSource: {{generatorURL}}",
		DedupeKey: "{{fingerprint}} {{labels.*}} {{startsAt}}", Priority: new(1), Labels: []string{"alert"},
	}
	firing := []protocol.Filter{is("status", "firing")}
	failed := protocol.Filter{Path: "workflow_run.conclusion", Op: protocol.OneOf, Value: protocol.StringValue("failure,timed_out,startup_failure")}
	return []protocol.Preset{{
		Name: "github-ci-failure", Help: "A task for each GitHub Actions run that fails, times out or cannot start.", Setup: gitHubSetup + "Workflow runs.",
		Scheme:  protocol.SchemeGitHub,
		Filters: []protocol.Filter{has("workflow_run"), is("action", "completed"), failed},
		Template: protocol.TaskTemplate{
			Content: "CI failed: {{workflow.name}} on {{workflow_run.head_branch}} in {{repository.full_name}}",
			Description: "{{workflow_run.display_title}}\n\n" +
				"Run: {{workflow_run.html_url}}\nConclusion: {{workflow_run.conclusion}}\nAttempt: {{workflow_run.run_attempt}}\nCommit: {{workflow_run.head_sha}}",
			DedupeKey: "{{workflow_run.id}} {{workflow_run.run_attempt}}", Priority: new(2), Labels: []string{"ci"},
		},
	}, {
		Name: "github-issue-opened", Help: "A task for each new GitHub issue.", Setup: gitHubSetup + "Issues.",
		Scheme:  protocol.SchemeGitHub,
		Filters: []protocol.Filter{has("issue"), is("action", "opened")},
		Template: protocol.TaskTemplate{
			Content:     "{{repository.full_name}}#{{issue.number}}: {{issue.title}}",
			Description: "Issue: {{issue.html_url}}\nOpened by: {{issue.user.login}}\n\n{{issue.body}}",
			DedupeKey:   "{{issue.id}}", Labels: []string{"issue"},
		},
	}, {
		Name: "sentry-new-issue", Help: "A task for each new Sentry issue.",
		Setup:   "In Sentry, add an internal integration with this webhook URL and the issue webhook. Then give this source the integration's client secret.",
		Scheme:  protocol.SchemeSentry,
		Filters: []protocol.Filter{has("data.issue"), is("action", "created")},
		Template: protocol.TaskTemplate{
			Content:     "{{data.issue.shortId}}: {{data.issue.title}}",
			Description: "Issue: {{data.issue.web_url}}\nProject: {{data.issue.project.slug}}\nLevel: {{data.issue.level}}\nIn: {{data.issue.culprit}}",
			DedupeKey:   "{{data.issue.id}}", Priority: new(2), Labels: []string{"error"},
		},
	}, {
		Name: "grafana-firing", Help: "A task for each episode of a Grafana alert.",
		Setup:  "In Grafana, add a webhook contact point with this URL, and give the secret under HMAC Signature.",
		Scheme: protocol.SchemeGrafana, Filters: firing, Template: alerts,
	}, {
		Name: "alertmanager-firing", Help: "A task for each episode of a Prometheus alert.",
		Setup:  "In Alertmanager, add a webhook_configs entry with this url, and the secret as http_config.authorization.credentials.",
		Scheme: protocol.SchemeAlertmanager, Filters: firing, Template: alerts,
	}}
}

// withPreset fills in what the settings leave out.
func withPreset(s protocol.SourceSettings, name string) (protocol.SourceSettings, error) {
	all := presets()
	names := work.Each(all, func(p protocol.Preset) string { return p.Name })
	if err := protocol.RequireOneOf("preset", name, names...); err != nil {
		return s, err
	}
	preset := all[slices.Index(names, name)]
	t := &s.Template
	s.Scheme = cmp.Or(s.Scheme, preset.Scheme)
	s.Filters = slices.Concat(preset.Filters, s.Filters)
	t.Content = cmp.Or(t.Content, preset.Template.Content)
	t.Description = cmp.Or(t.Description, preset.Template.Description)
	t.DedupeKey = cmp.Or(t.DedupeKey, preset.Template.DedupeKey)
	t.Each = cmp.Or(t.Each, preset.Template.Each)
	t.Priority = cmp.Or(t.Priority, preset.Template.Priority)
	if len(t.Labels) == 0 {
		t.Labels = preset.Template.Labels
	}
	return s, nil
}
