package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"delta/agent/runner"
	"delta/protocol"
	"delta/protocol/client"
)

// initializer is one run of deltad init.
type initializer struct {
	*app
	cmd   *cobra.Command
	given protocol.ProjectSettings
	site  runner.SiteOptions
}

func initCommand(a *app) *cobra.Command {
	i := &initializer{app: a}
	i.cmd = command("init", "Make this repository a project that agents can work on", func(ctx context.Context, _ []string) error { return i.run(ctx) })
	i.cmd.Long = `Make this git repository a project, with an agent to run its tasks. If no daemon runs, or
there is no operator yet, that is seen to first.

On a terminal it asks for what the flags do not say. Run it again to change a setting: the
others stay. It ends by trying the setup and the check in the sandbox.`
	i.cmd.Example = `  deltad init --setup "npm ci" --check "npm test"`
	flags := i.cmd.Flags()
	flags.StringVar(&i.given.Name, "name", "", "the project's `name` (default: the folder's)")
	flags.StringVar(&i.given.Base, "base", "", "the `branch` that work starts from and lands on (default: the one checked out)")
	flags.StringVar(&i.given.Setup, "setup", "", "a shell `command` that readies a new workspace, or '' for none")
	flags.StringVar(&i.given.Check, "check", "", "a shell `command` that passes on a good commit, or '' for none")
	flags.StringVar((*string)(&i.given.Land), "land", "", "`how` accepted work lands: local (the default), push, pr or off")
	flags.BoolVar(&i.given.Squash, "squash", false, "land each change as one commit")
	flags.StringArrayVar(&i.given.Runners, "runner", nil, "another `agent` that may report checks and landings; may repeat")
	choices(i.cmd, "land", protocol.LandLocal, protocol.LandPush, protocol.LandPR, protocol.LandOff)
	sandboxFlags(i.cmd, &i.site)
	return i.cmd
}

func (i *initializer) run(ctx context.Context) error {
	if err := protocol.CheckOneOf("--land", i.given.Land, protocol.LandLocal, protocol.LandPush, protocol.LandPR, protocol.LandOff); err != nil {
		return err
	}
	repository, err := runner.Identify(ctx, ".")
	if err != nil {
		return err
	}
	if repository.GitDir == "" {
		return usageError("this folder is in no git repository; go to one, or make one with: git init")
	}
	operator, err := i.firstOperator(ctx)
	if err != nil {
		return err
	}
	settings, err := i.settings(ctx, operator, repository)
	if err != nil {
		return err
	}
	settings, agent, err := runner.Register(ctx, operator, i.home(), settings)
	if err != nil {
		return err
	}
	if err := output(i.app, settings, printProjectSettings); err != nil {
		return err
	}
	if err := i.try(ctx, settings, agent); err != nil {
		return err
	}
	note("\nNext:\n  deltad task add \"What to do\"\n  deltad run --loop --jobs 3 -- claude     (or codex, gemini)\n  deltatui")
	return nil
}

// firstOperator signs in, after starting the daemon and making the first operator where there is none.
func (i *initializer) firstOperator(ctx context.Context) (*client.Client, error) {
	state, err := protocol.SetupStatus.Call(ctx, i.app, protocol.None{})
	if exitCode(err) == exitNoDaemon && !isRemote() && !client.InRun() {
		if err := i.startDaemon(ctx); err != nil {
			return nil, err
		}
		state, err = protocol.SetupStatus.Call(ctx, i.app, protocol.None{})
	}
	if err != nil {
		return nil, err
	}
	if !state.Needed {
		return i.client(ctx, protocol.Operator)
	}
	note("Delta has no operator yet, so you become the first.")
	name, err := i.ask(ctx, "Your name", cmp.Or(i.operatorName, os.Getenv("USER"), "operator"))
	if err != nil {
		return nil, err
	}
	passphrase, err := i.newPassphrase(ctx, "A passphrase for "+cell(name))
	if err != nil {
		return nil, err
	}
	if _, err := protocol.Setup.Call(ctx, i.app, protocol.Credentials{Name: name, Passphrase: passphrase}); err != nil {
		return nil, err
	}
	session, err := protocol.Login.Call(ctx, i.app, protocol.SignIn{Name: name, Passphrase: passphrase})
	if err != nil {
		return nil, err
	}
	i.asOperator = i.newClient(session.Token)
	return i.asOperator, nil
}

func (i *initializer) startDaemon(ctx context.Context) error {
	config, err := i.app.settings(nil)
	if err != nil {
		return err
	}
	if err := spawn(ctx, config.Home, nil); err != nil {
		return err
	}
	note("Started the daemon. Stop it with: deltad stop")
	return nil
}

// ask returns the usual answer where there is no terminal, or the person gives none.
func (i *initializer) ask(ctx context.Context, question, usual string) (string, error) {
	if !isTerminal(os.Stdin) {
		return usual, nil
	}
	fmt.Fprintf(os.Stderr, "%s [%s]: ", question, protocol.PrintableLine(cmp.Or(usual, "none")))
	answer, err := i.readLine(ctx)
	answer = cmp.Or(strings.TrimSpace(answer), usual)
	if strings.EqualFold(answer, "none") {
		answer = ""
	}
	return answer, err
}

// settings returns the repository's present settings, or else the usual ones, as the flags and the person change them.
func (i *initializer) settings(ctx context.Context, operator protocol.Invoker, repository protocol.RepositoryIdentity) (protocol.ProjectSettings, error) {
	settings, err := runner.FindProject(ctx, operator, repository, protocol.ID(i.given.Name))
	if err != nil && protocol.CodeOf(err) != protocol.NotFound {
		return settings, err
	}
	suggested, err := runner.Suggest(ctx, ".", cmp.Or(i.given.Base, settings.Base))
	if err != nil {
		return settings, err
	}
	isNew := settings.ID == ""
	if isNew {
		settings = suggested
		settings.Repository = repository
	}
	if settings.Repository.GitDir == repository.GitDir { // another clone's remotes say nothing of the first
		settings.Repository = repository
	}
	for _, field := range []struct {
		flag, question, given string
		value                 *string
	}{
		{"name", "The project's name", i.given.Name, &settings.Name},
		{"base", "The base branch", i.given.Base, &settings.Base},
		{"setup", "The command that readies a new checkout", i.given.Setup, &settings.Setup},
		{"check", "The command that tests a change", i.given.Check, &settings.Check},
		{"land", "How accepted work lands: local, push, pr or off", string(i.given.Land), (*string)(&settings.Land)},
	} {
		switch {
		case i.cmd.Flags().Changed(field.flag):
			*field.value = field.given
		case isNew:
			*field.value, err = i.ask(ctx, field.question, *field.value)
		}
		if err != nil {
			return settings, err
		}
	}
	if _, err := runner.Suggest(ctx, ".", settings.Base); err != nil { // the person may have typed another
		return settings, err
	}
	return i.withLists(settings)
}

// withLists adds the flags' allowances and runners to those that the project has. An empty value clears a list.
func (i *initializer) withLists(settings protocol.ProjectSettings) (protocol.ProjectSettings, error) {
	allowed, err := absoluteAllowances(i.site.Allow)
	if err != nil {
		return settings, err
	}
	settings.Squash = edited(i.cmd, "squash", i.given.Squash).Or(settings.Squash)
	settings.AllowRead = extended(settings.AllowRead, i.site.Allow.AllowRead, allowed.AllowRead)
	settings.AllowWrite = extended(settings.AllowWrite, i.site.Allow.AllowWrite, allowed.AllowWrite)
	settings.AllowEnv = extended(settings.AllowEnv, i.site.Allow.AllowEnv, allowed.AllowEnv)
	settings.Runners = extended(settings.Runners, i.given.Runners, i.given.Runners)
	settings.NoSandbox = edited(i.cmd, "no-sandbox", i.site.NoSandbox).Or(settings.NoSandbox)
	return settings, nil
}

func extended(list, typed, added []string) []string {
	if slices.Contains(typed, "") {
		list = nil
	}
	for _, item := range added {
		if item != "" && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func printProjectSettings(s protocol.ProjectSettings) {
	say("The project %s is ready.", cell(s.Name))
	confinement := "on"
	if s.NoSandbox {
		confinement = "off"
	}
	printFields("Base", s.Base, "Setup", cmp.Or(s.Setup, "none"), "Check", cmp.Or(s.Check, "none"), "Landing", s.Land, "Runners", s.Runners,
		"Sandbox", confinement, "Also reads", s.AllowRead, "Also writes", s.AllowWrite, "Also gets", s.AllowEnv)
}

// try reports a setup or check that fails, and is no failure of init's: mending the base may be the first task.
func (i *initializer) try(ctx context.Context, settings protocol.ProjectSettings, agent string) error {
	key, err := i.home().Key(agent)
	if err != nil {
		return err
	}
	options := runner.SiteOptions{Daemon: i.newClient(key), Project: settings.ID}
	defer options.Daemon.Close()
	if err := i.completeSite(ctx, &options); err != nil {
		return err
	}
	site, err := runner.OpenSite(ctx, options)
	if err != nil {
		return err
	}
	defer site.Close()
	cautions, err := site.Cautions(ctx)
	if err != nil {
		return err
	}
	for _, caution := range cautions {
		note("\n%s", protocol.PrintableLine(caution))
	}
	if settings.Setup == "" && settings.Check == "" {
		return nil
	}
	note("\nTrying that on %s, as a task would…", settings.Base)
	err = site.Try(ctx, io.Discard)
	failure, failed := errors.AsType[*runner.CommandError](err)
	switch {
	case failed:
		printTrial(failure)
	case err != nil:
		return err
	default:
		note("It passed.")
	}
	return nil
}

func printTrial(failure *runner.CommandError) {
	const shownLines = 20
	lines := strings.Split(strings.TrimSpace(failure.Output), "\n")
	note("On the base, %s failed (%v):", failure.What, failure.Cause)
	for _, line := range lines[max(len(lines)-shownLines, 0):] {
		note("  │ %s", line)
	}
	for _, denial := range failure.Denials {
		note("The sandbox denied %s. If that is needed, allow it with: deltad init %s %q", denial.Value, denial.Flag, denial.Value)
	}
	if len(failure.Denials) == 0 {
		note("If it needs something outside the checkout, allow that with deltad init --allow-read, --allow-write or --allow-env.")
	}
}

// projectHere returns the project that init tied to the current folder's repository, or none.
func (a *app) projectHere(ctx context.Context) (protocol.ID, error) {
	if client.InRun() { // the daemon gives the run's own
		return "", nil
	}
	repository, err := runner.Identify(ctx, ".")
	if err != nil || repository.GitDir == "" {
		return "", nil // adding a task must not depend on git
	}
	project, err := runner.FindProject(ctx, a, repository, "")
	return project.ID, err
}
