package doctor

import (
	"context"
	"fmt"
	"os/exec"

	"delta/agent/connect"
	"delta/agent/hook"
	"delta/protocol"
	"delta/protocol/client"
)

// checkHarnesses explains why a hook injects nothing, which the hook itself must not say.
func (in Installation) checkHarnesses(ctx context.Context) []Finding {
	var findings []Finding
	for _, harness := range hook.Harnesses {
		homes := []client.Home{in.Home}
		seen := ""
		for _, project := range []bool{false, true} {
			place, err := connect.SettingsPlace(harness, project)
			if err != nil || place.ToolFile == seen {
				continue
			}
			seen = place.ToolFile
			switch c, err := place.Current(); {
			case err != nil:
				findings = append(findings, Finding{harness.Name, Warning, err.Error(), "correct that file if Delta is to be connected in it"})
			case c != nil:
				findings = append(findings, checkConnection(ctx, place, c))
				homes = append(homes, client.Home(c.Home))
			}
		}
		findings = append(findings, checkLastHook(harness, homes)...)
	}
	if findings == nil {
		return []Finding{{"harnesses", Healthy, "none is connected; deltad connect sets one up", ""}}
	}
	return findings
}

func checkConnection(ctx context.Context, place connect.Place, c *connect.Connection) Finding {
	reconnect := "deltad connect " + place.Harness.Name
	if place.Scope == hook.Project {
		reconnect += " --project"
	}
	problem := func(fix, format string, args ...any) Finding {
		return Finding{place.Harness.Name, Problem, fmt.Sprintf(format, args...), fix}
	}
	if c.Agent == "" {
		return Finding{place.Harness.Name, Warning, place.ToolFile + " was set up by hand, so its agent was not checked", reconnect}
	}
	if _, err := exec.LookPath(c.Program); err != nil {
		return problem(reconnect, "%s starts a program that is not there: %v", place.ToolFile, err)
	}
	places, err := place.WithWorktrees()
	if err != nil {
		return problem(reconnect, "%v", err)
	}
	files, err := connect.Plan(places, c)
	if err != nil {
		return problem("correct that file, then: "+reconnect, "%v", err)
	}
	if len(files) > 0 {
		return problem(reconnect, "Delta's entries in %s are missing or out of date", files[0].Path)
	}
	home := client.Home(c.Home)
	key, err := home.Key(c.Agent)
	if err != nil {
		return problem(reconnect, "%v", err)
	}
	daemon := client.New(client.Options{Socket: home.Socket(), URL: c.URL, Key: key, REST: true, Retry: -1})
	defer daemon.Close()
	ctx, cancel := context.WithTimeout(ctx, hook.Patience)
	defer cancel()
	switch _, err := protocol.AgentsMe.Call(ctx, daemon, protocol.None{}); {
	case protocol.CodeOf(err) == protocol.Unauthenticated:
		return problem(fmt.Sprintf("deltad agent restore %s, or: deltad agent rotate %[1]s", c.Agent), "the daemon refuses the key of %s", c.Agent)
	case err != nil:
		return problem("deltad start", "its daemon does not answer, so nothing is injected: %v", err)
	}
	return Finding{place.Harness.Name, Healthy, fmt.Sprintf("connected as %s in the %s's settings", c.Agent, place.Scope), ""}
}

// checkLastHook looks in this command's home folder, which comes first, and in those of the harness's connections.
func checkLastHook(harness hook.Harness, homes []client.Home) []Finding {
	var last hook.Report
	for _, home := range homes {
		if report, found := hook.LastRun(home, harness); found && report.At > last.At {
			last = report
		}
	}
	subject := harness.Name + " hook"
	switch {
	case last.Problem != "":
		return []Finding{{subject, Warning, fmt.Sprintf("it injected nothing %s: %s", ago(last.At), last.Problem), "fix that; the next prompt tries again"}}
	case last.At != 0:
		return []Finding{{subject, Healthy, fmt.Sprintf("it answered %s %s", last.Event, ago(last.At)), ""}}
	case len(homes) == 1:
		return nil
	case harness == hook.Codex:
		return []Finding{{subject, Warning, "it has not run yet", "restart Codex, and trust Delta's hooks in /hooks"}}
	default:
		return []Finding{{subject, Warning, "it has not run yet", "restart " + harness.Title}}
	}
}
