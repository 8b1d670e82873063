package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"delta/doctor"
	"delta/protocol"
	"delta/protocol/client"
)

// call runs one operation and prints its result: as JSON with --json, and else through show.
func call[In, Out any](ctx context.Context, a *app, op protocol.Op[In, Out], in In, show func(Out)) error {
	out, err := op.Call(ctx, a, in)
	if err != nil {
		return err
	}
	return output(a, out, show)
}

// Invoke makes the app a [protocol.Invoker], which calls as whoever [app.client] chooses.
func (a *app) Invoke(ctx context.Context, op *protocol.Spec, in, out any) error {
	// Nobody should type a passphrase only to learn of a mistake in a flag.
	if input, ok := in.(protocol.Validator); ok {
		if err := input.Validate(); err != nil {
			return err
		}
	}
	daemon, err := a.client(ctx, op.Role)
	if err != nil {
		return err
	}
	ctx = client.WithMaskListener(ctx, func(kinds []string) { note("Masked before storage: %s.", strings.Join(kinds, ", ")) })
	return a.explainAbsence(daemon.Invoke(ctx, op, in, out))
}

// stream calls a route that is not an operation, and returns the body of its answer.
func (a *app) stream(ctx context.Context, least protocol.Role, method, path string, body io.Reader) (io.ReadCloser, error) {
	caller, err := a.client(ctx, least)
	if err != nil {
		return nil, err
	}
	response, err := caller.Request(ctx, method, path, body, "")
	if err != nil {
		return nil, a.explainAbsence(err)
	}
	return response.Body, nil
}

// client returns a client for calls that need the given role. It is the agent of DELTA_KEY or DELTA_AGENT, unless
// there is none, --operator was given, or only a person will do; then it signs in, once. It does not wait for a daemon
// that is away.
func (a *app) client(ctx context.Context, least protocol.Role) (*client.Client, error) {
	switch {
	case a.asOperator != nil:
		return a.asOperator, nil
	case least == protocol.Anyone:
		return a.newClient(""), nil
	}
	if a.operatorName == "" {
		options, err := a.home().FromEnv()
		if err != nil {
			return nil, exitError{exitDenied, err}
		}
		if options.Key != "" && (least != protocol.Operator || strings.HasPrefix(options.Key, protocol.TokenPrefix)) {
			if a.asAgent == nil {
				a.asAgent = a.newClient(options.Key)
			}
			return a.asAgent, nil
		}
	}
	_, err := a.signIn(ctx)
	return a.asOperator, err
}

// agentOptions are for a command that only an agent runs, and that lives long: its client shares a websocket and rides
// out a restart. It never asks for a passphrase.
func (a *app) agentOptions() (client.Options, error) {
	options, err := a.home().FromEnv()
	if err != nil {
		return options, exitError{exitDenied, err}
	}
	if options.Key == "" {
		return options, exitError{exitDenied, errors.New("this needs an agent: make one with `deltad agent add NAME`, and set DELTA_AGENT=NAME")}
	}
	return options, nil
}

func isRemote() bool { return os.Getenv(client.EnvURL) != "" }

func (a *app) newClient(key string) *client.Client {
	return client.New(client.Options{Socket: a.home().Socket(), URL: os.Getenv(client.EnvURL), Key: key, REST: true, Retry: -1})
}

// signIn asks for the passphrase, and returns it. The token stays in this process, and [app.signOut] ends its session.
func (a *app) signIn(ctx context.Context) (string, error) {
	name, err := a.signInName(ctx)
	if err != nil {
		return "", err
	}
	passphrase, err := a.readSecret(ctx, "Passphrase of "+cell(cmp.Or(name, "the operator")))
	if errors.Is(err, errNoInput) {
		return "", protocol.Unauthenticated.Errorf("no passphrase was given; an operator's is read from the terminal or standard input, " +
			"and for what an agent may do, DELTA_AGENT or DELTA_KEY will do instead")
	}
	if err != nil {
		return "", err
	}
	session, err := protocol.Login.Call(ctx, a, protocol.SignIn{Name: name, Passphrase: passphrase})
	if protocol.CodeOf(err) == protocol.Unauthenticated && name != a.operatorName {
		return "", fmt.Errorf("%w; if you are not %s, give your name with --operator NAME", err, cell(name))
	}
	if err != nil {
		return "", err
	}
	a.asOperator = a.newClient(session.Token)
	a.home().RememberOperator(session.Name)
	return passphrase, nil
}

// signInName is that of --operator, or among several operators the one that last signed in here. An only one needs none.
func (a *app) signInName(ctx context.Context) (string, error) {
	state, err := protocol.SetupStatus.Call(ctx, a, protocol.None{})
	switch {
	case err != nil:
		return "", err
	case state.Needed:
		return "", protocol.Unauthenticated.Errorf("there is no operator yet; become the first with: deltad operator setup NAME")
	case a.operatorName != "" || !state.Several:
		return a.operatorName, nil
	}
	name := a.home().LastOperator()
	if name == "" {
		return "", protocol.Invalid.Errorf("name is required, as there are several operators; give yours with --operator NAME, once")
	}
	return name, nil
}

func (a *app) signOut() {
	if a.asOperator == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_, _ = protocol.Logout.Call(ctx, a.asOperator, protocol.None{}) // nobody else has the token, and it expires
}

// explainOtherVersion is for a daemon that was left running through an upgrade, and lacks what a command asked for.
func (a *app) explainOtherVersion(ctx context.Context, err error) error {
	if protocol.CodeOf(err) != protocol.NotFound {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	health, failure := protocol.HealthCheck.Call(ctx, a, protocol.None{})
	if failure != nil || health.Version == protocol.Version {
		return err
	}
	return fmt.Errorf("%w\nThe daemon is version %s, but %s", err, health.Version, doctor.SameVersionAdvice())
}

// explainAbsence adds the next step to an error that says that no daemon answered.
func (a *app) explainAbsence(err error) error {
	switch {
	case !errors.Is(err, client.ErrUnreachable):
		return err
	case isRemote():
		return fmt.Errorf("%w; check DELTA_URL, and that the daemon runs there", err)
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("%w; the socket is another user's, so set DELTA_URL to the daemon's address", err)
	default:
		return exitError{exitNoDaemon, fmt.Errorf("no daemon answers in %s; start one with: deltad start", a.home())}
	}
}
