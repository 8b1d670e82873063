package main

import (
	"context"
	"embed"
	"io"
	"log/slog"
	"os"
	"time"

	"delta/agent/runner"
	"delta/protocol"
)

// The storefront is a project whose tasks go through the real runner, check and landing. Its agent is a shell script.
const (
	storefront      = "storefront"
	storefrontAgent = "builder"
)

//go:embed storefront
var storefrontFiles embed.FS

// openStorefront plays a first attempt, a comment on one of its lines, and a second attempt, which waits for review.
func (s *stage) openStorefront(ctx context.Context) error {
	if err := s.makeStorefrontRepository(); err != nil {
		return err
	}
	if err := s.makeStorefrontProject(ctx); err != nil {
		return err
	}
	fields := task(storefront, storefrontAgent, 1, "Take coupons at checkout", "`SPRING10` takes a tenth off, and `WELCOME` 15 euros.")
	created, err := protocol.TasksCreate.Call(ctx, s.operator, protocol.NewTask{TaskFields: fields})
	if err != nil {
		return err
	}
	if err := runner.Run(ctx, s.storefrontRunner()); err != nil {
		return err
	}
	comment := protocol.LineComment{
		Lines: protocol.Lines{File: "lib/coupon.sh", Line: 5, Code: "\tWELCOME) echo 1500 ;;"},
		Text:  "On a 9 euro order we would pay the customer. Cap it, and add a test.",
	}
	verdict := protocol.Review{ID: created.ID, Verdict: protocol.Reject, Comments: []protocol.LineComment{comment}}
	if err := do(ctx, s.operator, protocol.TasksReview, verdict); err != nil {
		return err
	}
	if err := runner.Run(ctx, s.storefrontRunner()); err != nil {
		return err
	}
	return s.steerStorefront(ctx)
}

func (s *stage) storefrontPath(name string) string { return s.home.Path(storefront, name) }

func (s *stage) makeStorefrontRepository() error {
	if err := os.CopyFS(string(s.home), storefrontFiles); err != nil {
		return err
	}
	r := &repository{path: s.storefrontPath("base")}
	for _, args := range [][]string{
		{"init", "--quiet", "--initial-branch=main", "--template="},
		{"config", "user.name", operatorName},
		{"config", "user.email", operatorName + "@demo.invalid"},
		{"config", "commit.gpgSign", "false"},
		{"add", "--all"},
		{"commit", "--quiet", "--message", "Start the storefront"},
	} {
		if _, err := r.git(operatorName, time.Now().AddDate(0, 0, -7), args...); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) makeStorefrontProject(ctx context.Context) error {
	agent, err := protocol.AgentsCreate.Call(ctx, s.operator, protocol.NewAgent{Name: storefrontAgent, Description: "Runs the storefront's tasks"})
	if err != nil {
		return err
	}
	s.builder = s.connect(agent.APIKey)
	// The console's key for a shell looks for it there.
	if _, err := s.home.SaveKey(storefrontAgent, agent.APIKey); err != nil {
		return err
	}
	project, err := protocol.ProjectsCreate.Call(ctx, s.operator, protocol.NewProject{Name: storefront})
	if err != nil {
		return err
	}
	identity, err := runner.Identify(ctx, s.storefrontPath("base"))
	if err != nil {
		return err
	}
	// The only command is the demo's own script, and the demo must run where there is no sandbox.
	settings := protocol.ProjectSettings{
		ID: project.ID, Repository: identity, Base: "main", Check: "sh test/run.sh", Land: protocol.LandLocal,
		NoSandbox: true, Runners: []string{storefrontAgent},
	}
	if err := do(ctx, s.operator, protocol.ProjectsConfigure, settings); err != nil {
		return err
	}
	// Else one of the other agents might take a revert that the viewer asks for.
	return do(ctx, s.operator, protocol.RulesCreate, protocol.NewRule{Name: "The storefront is the builder's", RuleLogic: protocol.RuleLogic{
		Event:      protocol.TaskCreated,
		Conditions: []protocol.Condition{{Field: protocol.FieldProject, Op: protocol.Eq, Value: protocol.StringValue(string(project.ID))}},
		Actions:    []protocol.Action{{Type: protocol.DoAssign, AgentID: agent.ID}},
	}})
}

func (s *stage) storefrontRunner() runner.Options {
	return runner.Options{
		SiteOptions: runner.SiteOptions{
			Daemon: s.builder, Dir: s.storefrontPath("base"), CacheDir: s.home.Path("cache"), StateDir: s.home.Path("state"),
			Log: slog.New(slog.DiscardHandler),
		},
		Command: []string{"sh", s.storefrontPath("agent.sh")},
		Jobs:    1, TimeLimit: time.Minute,
		Stdout: io.Discard, Stderr: io.Discard,
		Ready: func(string, string) {}, Report: func(runner.Report) {}, Landed: func(protocol.Landing) {},
	}
}

// serveStorefront runs what is sent back, and lands what is accepted, until ctx ends.
func (s *stage) serveStorefront(ctx context.Context) error {
	options := s.storefrontRunner()
	options.Loop = true
	err := runner.Run(ctx, options)
	if ctx.Err() != nil {
		return nil
	}
	return err
}
