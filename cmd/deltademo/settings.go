package main

import (
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"time"

	"delta/protocol"
)

// addRules adds those that work on the chores, and one that is switched off.
func (s *stage) addRules(ctx context.Context) error {
	for _, r := range []struct {
		name              string
		event             protocol.EventType
		condition, action string
		active            bool
	}{
		{"Hardening comes before tidying", protocol.TaskCreated, "label has harden", "set_priority 3", true},
		{"Speed work shows its timings", protocol.TaskCreated, "label has speed", "add_comment Give the timings from before and after.", true},
		{"Flag urgent work given back", protocol.TaskReleased, "priority lte 2", "add_label retried", true},
		{"Review everything in a freeze", protocol.TaskCreated, "project_id eq api", "require_review", false},
	} {
		condition, err := protocol.ParseCondition(r.condition)
		if err != nil {
			return err
		}
		action, err := protocol.ParseAction(r.action)
		if err != nil {
			return err
		}
		err = do(ctx, s.operator, protocol.RulesCreate, protocol.NewRule{
			Name: r.name, Active: &r.active,
			RuleLogic: protocol.RuleLogic{Event: r.event, Conditions: []protocol.Condition{condition}, Actions: []protocol.Action{action}},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) addRecurrences(ctx context.Context) error {
	for _, r := range []struct {
		content, description string
		schedule             protocol.Schedule
	}{
		{"Audit the dependencies", "Run `govulncheck`, and open a task for each finding.", protocol.Schedule{Period: protocol.Weekly, Weekday: new(int(time.Monday)), TimeOfDay: "09:00"}},
		{"Restore last night's backup", "Restore it to staging, and compare the row counts.", protocol.Schedule{Period: protocol.Daily, TimeOfDay: "06:30"}},
		{"Rotate the signing keys", "", protocol.Schedule{Period: protocol.Monthly, Interval: new(3), Day: new(1), TimeOfDay: "10:00"}},
	} {
		err := do(ctx, s.operator, protocol.RecurrencesCreate, protocol.NewRecurrence{Schedule: r.schedule, RecurringTask: protocol.RecurringTask{
			Content: r.content, Description: protocol.Text(r.description), ProjectID: "ops", AssignedTo: standby, Labels: []string{choreLabel},
		}})
		if err != nil {
			return err
		}
	}
	return nil
}

// connectOutside adds a second operator and a source for issues, and points a channel and a webhook at a server of the
// demo's own, which takes whatever comes.
func (s *stage) connectOutside(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.outside = &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), ReadHeaderTimeout: time.Minute}
	go func() { _ = s.outside.Serve(listener) }() // until it is closed
	address := "http://" + listener.Addr().String()
	if err := do(ctx, s.operator, protocol.OperatorsCreate, protocol.Credentials{Name: "lead", Passphrase: rand.Text()}); err != nil {
		return err
	}
	issues := protocol.NewSource{Preset: "github-issue-opened", SourceSettings: protocol.SourceSettings{Name: "issues", Project: "web"}}
	if err := do(ctx, s.operator, protocol.SourcesCreate, issues); err != nil {
		return err
	}
	phone := protocol.NewChannel{Name: "phone", Kind: protocol.NtfyChannel, URL: address + "/questions"}
	if err := do(ctx, s.operator, protocol.ChannelsCreate, phone); err != nil {
		return err
	}
	return do(ctx, s.operator, protocol.WebhooksCreate, protocol.NewWebhook{URL: address + "/tracker", Events: []protocol.EventType{protocol.TaskCompleted}})
}
