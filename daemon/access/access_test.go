package access_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"delta/daemon"
	"delta/daemon/access"
	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
	"delta/store"
)

func TestTheFirstOperatorIsMadeOnceAndOnlyOverTheSocket(t *testing.T) {
	t.Parallel()
	d := Start(t)
	status, reply := d.HTTP(http.MethodPost, "/v1/setup", `{"name":"intruder","passphrase":"long enough"}`)
	Equal(t, "over TCP", status, http.StatusForbidden)
	Contains(t, reply, "unix socket")
	Refused(d.Connect(""), protocol.Setup, protocol.Credentials{Name: "second", Passphrase: Passphrase}, protocol.Conflict)
	Equal(t, "setup is needed", Call(d.Connect(""), protocol.SetupStatus, protocol.None{}).Needed, false)
}

// connections opens a stream and a waiting claim, and returns a function that checks that both have been refused.
func connections(t *testing.T, c *Caller, wait func(context.Context) error) (ended func()) {
	t.Helper()
	errs, following := make(chan error, 2), make(chan struct{}, 1)
	go func() {
		errs <- c.Follow(t.Context(), client.Follower{Connected: func(protocol.Subscribed) { following <- struct{}{} }})
	}()
	go func() { errs <- wait(t.Context()) }()
	<-following
	return func() {
		t.Helper()
		for range 2 {
			Equal(t, "how an open connection ended", protocol.CodeOf(<-errs), protocol.Unauthenticated)
		}
		Refused(c, protocol.AgentsMe, protocol.None{}, protocol.Unauthenticated)
	}
}

func TestEndingAKeyEndsItsConnections(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		d.Worker("spare")
		for name, end := range map[string]func(protocol.ID){
			"revoked": func(id protocol.ID) {
				Call(d.Operator, protocol.AgentsUpdate, protocol.AgentEdit{ID: id, Active: new(false)})
			},
			"rotated": func(id protocol.ID) { Call(d.Operator, protocol.AgentsRotateKey, protocol.ByID{ID: id}) },
			"deleted": func(id protocol.ID) { Call(d.Operator, protocol.AgentsDelete, protocol.ByID{ID: id}) },
		} {
			agent := d.Worker(name)
			ended := connections(t, agent, func(ctx context.Context) error {
				_, err := protocol.TasksClaim.Call(ctx, agent, protocol.ClaimNext{Wait: 50})
				return err
			})
			end(agent.ID)
			ended()
		}
	})
}

func TestEndingASessionEndsItsConnections(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	question := Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: protocol.Fence{ID: agent.NewTask("wait").ID}, Question: "?"})
	Call(d.Operator, protocol.OperatorsCreate, protocol.Credentials{Name: "deputy", Passphrase: Passphrase})
	for _, end := range []func(*Caller){
		func(c *Caller) { Call(d.Connect(c.Key), protocol.Logout, protocol.None{}) },
		func(*Caller) { d.Advance(protocol.SessionLength) },
		func(*Caller) {
			Call(d.SignIn("deputy", Passphrase), protocol.OperatorsPassphrase, protocol.PassphraseChange{Old: Passphrase, New: Passphrase})
		},
		func(*Caller) { Call(d.Operator, protocol.OperatorsDelete, protocol.ByID{ID: "deputy"}) },
	} {
		deputy := d.SignIn("deputy", Passphrase)
		ended := connections(t, deputy, func(ctx context.Context) error {
			_, err := protocol.DecisionsGet.Call(ctx, deputy, protocol.AwaitDecision{ID: question.ID, Wait: 50})
			return err
		})
		end(deputy)
		ended()
	}
	Refused(d.Operator, protocol.OperatorsDelete, protocol.ByID{ID: OperatorName}, protocol.Conflict, "yourself")
}

func TestAgentsAreManagedWithinTheirRoles(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		admin, worker := d.Agent("admin", protocol.Admin), d.Worker("worker")
		Refused(admin, protocol.AgentsCreate, protocol.NewAgent{Name: "WORKER"}, protocol.NameTaken)
		Refused(admin, protocol.AgentsCreate, protocol.NewAgent{Name: "x", Role: protocol.Operator}, protocol.Invalid, "role")
		Refused(admin, protocol.AgentsCreate, protocol.NewAgent{Name: "../x"}, protocol.Invalid, "name")
		for _, name := range []string{"boss", "b0ss", "B-o-s-s", "0perator", "hurnan", "deltad"} {
			Refused(admin, protocol.AgentsCreate, protocol.NewAgent{Name: name}, protocol.NameTaken)
		}
		Refused(worker, protocol.AgentsUpdate, protocol.AgentEdit{ID: worker.ID, DisplayName: protocol.Set("Bоss (on call)")}, protocol.NameTaken)
		Refused(d.Operator, protocol.OperatorsCreate, protocol.Credentials{Name: "W0rker", Passphrase: Passphrase}, protocol.NameTaken)
		scout := Call(admin, protocol.AgentsCreate, protocol.NewAgent{Name: "scout", Permissions: []string{protocol.ReadAll}})
		Equal(t, "the new agent", []any{scout.Role, strings.HasPrefix(scout.APIKey, "dlg_")}, []any{protocol.Coordinator, true})

		Refused(worker, protocol.AgentsUpdate, protocol.AgentEdit{ID: worker.ID, IsAdmin: new(true)}, protocol.Forbidden)
		Refused(worker, protocol.AgentsGet, protocol.ByID{ID: admin.ID}, protocol.Forbidden)
		Refused(admin, protocol.AgentsRotateKey, protocol.ByID{ID: worker.ID}, protocol.Forbidden)
		Refused(admin, protocol.AgentsUpdate, protocol.AgentEdit{ID: d.Operator.ID, Active: new(false)}, protocol.NotFound)
		Refused(admin, protocol.AgentsDelete, protocol.ByID{ID: admin.ID}, protocol.Conflict)

		worker = d.Connect(Call(worker, protocol.AgentsRotateKey, protocol.ByID{ID: "worker"}).APIKey)
		task := worker.Claim(admin.NewTask("in hand"))
		Refused(admin, protocol.AgentsDelete, protocol.ByID{ID: "worker"}, protocol.Conflict, "unfinished")
		Call(admin, protocol.AgentsUpdate, protocol.AgentEdit{ID: "worker", Active: new(false)})
		Call(d.Operator, protocol.AgentsUpdate, protocol.AgentEdit{ID: "worker", Active: new(false)})
		Equal(t, "a revoked agent's task", admin.Get(task.ID).Status, protocol.Open)
		Refused(admin, protocol.AgentsUpdate, protocol.AgentEdit{ID: "worker", Active: new(true)}, protocol.Forbidden, "person")

		Call(d.Operator, protocol.AgentsUpdate, protocol.AgentEdit{ID: admin.ID, IsAdmin: new(false)})
		Refused(admin, protocol.AgentsList, protocol.AgentFilter{}, protocol.Forbidden)
	})
}

func TestALostPassphraseIsResetOfflineAndShowsInTheHistory(t *testing.T) {
	t.Parallel()
	d := Start(t)
	reset := func() error {
		return daemon.Offline(t.Context(), d.Config, func(db *store.DB) error {
			return access.ResetPassphrase(t.Context(), db, OperatorName, "a new beginning")
		})
	}
	if reset() == nil {
		t.Fatal("a passphrase was reset under a running daemon")
	}
	d.Stop()
	Must(t, reset())
	d.Resume()
	Refused(d.Operator, protocol.AgentsMe, protocol.None{}, protocol.Unauthenticated)
	d.SignIn(OperatorName, "a new beginning").AwaitEvent(protocol.OperatorPassphraseReset)
}
