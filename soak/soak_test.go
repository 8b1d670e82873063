// Package soak_test subjects the daemon to faults. With DELTA_SOAK=1 (make soak) the tests run at full size; otherwise
// they run a quick version, if they have one.
package soak_test

import (
	"bytes"
	"os/exec"
	"sync"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

// process is the real deltad on a home folder of its own.
type process struct {
	t        *testing.T
	home     client.Home
	flags    []string
	command  *exec.Cmd
	operator *Caller
	stderr   bytes.Buffer
}

func newProcess(t *testing.T, home client.Home, flags ...string) *process {
	t.Helper()
	p := &process{t: t, home: home, flags: flags}
	p.start()
	t.Cleanup(func() {
		p.kill()
		if t.Failed() {
			t.Logf("the daemon's log:\n%s", protocol.Shorten(p.stderr.String(), 4000))
		}
	})
	Call(p.connect(""), protocol.Setup, protocol.Credentials{Name: OperatorName, Passphrase: Passphrase})
	p.operator = p.connect(Call(p.connect(""), protocol.Login, protocol.SignIn{Passphrase: Passphrase}).Token)
	return p
}

func (p *process) start() {
	p.t.Helper()
	p.command = exec.Command(Binary(p.t, "deltad"), append([]string{"serve", "--home", string(p.home), "--listen", "127.0.0.1:0"}, p.flags...)...)
	p.command.Stderr = &p.stderr
	Must(p.t, p.command.Start())
}

func (p *process) kill() {
	_ = p.command.Process.Kill()
	_ = p.command.Wait() // reports the kill
}

func (p *process) connect(key string) *Caller {
	c := &Caller{Client: client.New(client.Options{Socket: p.home.Socket(), Key: key, Retry: Patience}), T: p.t, Key: key}
	p.t.Cleanup(c.Close)
	return c
}

func (p *process) worker(name string) *Caller {
	p.t.Helper()
	agent := Call(p.operator, protocol.AgentsCreate, protocol.NewAgent{Name: name})
	c := p.connect(agent.APIKey)
	c.ID, c.Name = agent.ID, name
	return c
}

// history reads the whole log.
func history(operator *Caller) (events []protocol.Event) {
	for after := int64(0); ; after = events[len(events)-1].Seq {
		page := Call(operator, protocol.EventsList, protocol.EventFilter{After: after, Limit: protocol.MaxPage})
		events = append(events, page...)
		if len(page) < protocol.MaxPage {
			return events
		}
	}
}

// ledger counts things from many goroutines.
type ledger struct {
	mu     sync.Mutex
	counts map[string]int
}

func (l *ledger) add(what string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.counts == nil {
		l.counts = map[string]int{}
	}
	l.counts[what]++
}

func requireIntactChain(operator *Caller) {
	operator.T.Helper()
	if verification := Call(operator, protocol.HistoryVerify, protocol.VerifyHistory{}); !verification.Intact {
		operator.T.Fatalf("the chain is broken: %+v", verification)
	}
}
