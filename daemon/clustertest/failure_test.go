package clustertest

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
	"delta/store/pgcluster"
)

// process is the real program, so that it can be killed.
type process struct {
	t        *testing.T
	home     client.Home
	location string
	command  *exec.Cmd
}

func (p *process) start() {
	p.command = exec.Command(Binary(p.t, "deltad"), "serve", "--home", string(p.home), "--listen", "127.0.0.1:0", "--db", p.location)
	p.command.Env, p.command.Stderr = []string{}, p.t.Output()
	Must(p.t, p.command.Start())
	Call(p.connect("", Patience), protocol.SetupStatus, protocol.None{})
}

func (p *process) kill() {
	_ = p.command.Process.Kill()
	_ = p.command.Wait()
}

func (p *process) connect(key string, retry time.Duration) *Caller {
	c := &Caller{Client: client.New(client.Options{Socket: p.home.Socket(), Key: key, Retry: retry}), T: p.t, Key: key}
	p.t.Cleanup(c.Close)
	return c
}

// ledger holds what the agents were told.
type ledger struct {
	sync.Mutex
	created   map[int64]string
	completed map[int64]string // by whom
	cycled    chan struct{}
}

func (l *ledger) work(ctx context.Context, agent *Caller, stop <-chan struct{}) error {
	for n := 0; ; n++ {
		content := fmt.Sprint(agent.Name, "/", n)
		task, err := protocol.TasksCreate.Call(ctx, agent, protocol.NewTask{TaskFields: protocol.TaskFields{Content: content}})
		if err != nil {
			return err
		}
		claim, err := protocol.TasksClaim.Call(ctx, agent, protocol.ClaimNext{})
		if err != nil || claim.Task == nil {
			return fmt.Errorf("a claim found no task: %w", err)
		}
		if _, err := protocol.TasksComplete.Call(ctx, agent, protocol.Completion{Fence: claim.Task.Fence()}); err != nil {
			return err
		}
		l.Lock()
		twice := l.created[task.Number] + l.completed[claim.Task.Number]
		l.created[task.Number], l.completed[claim.Task.Number] = content, agent.Name
		l.Unlock()
		if twice != "" {
			return fmt.Errorf("task %d or %d was also given to %s", task.Number, claim.Task.Number, twice)
		}
		select {
		case l.cycled <- struct{}{}:
		case <-stop:
			return nil
		case <-ctx.Done():
			return nil
		default:
		}
	}
}

// follow returns every event that the caller is sent, up to the one that pauses claims.
func follow(c *Caller) <-chan []protocol.Event {
	result := make(chan []protocol.Event, 1)
	go func() {
		var seen []protocol.Event
		ctx, cancel := context.WithCancel(c.T.Context())
		defer cancel()
		err := c.Follow(ctx, client.Follower{After: new(int64(0)), Events: func(events []protocol.Event) {
			for _, e := range events {
				if ctx.Err() == nil {
					seen = append(seen, e)
				}
				if e.Type == protocol.ClaimsPaused {
					cancel()
				}
			}
		}})
		if !errors.Is(err, context.Canceled) {
			c.T.Error(err)
		}
		result <- seen
	}()
	return result
}

func TestAcknowledgedMeansKept_WhileDaemonsAreKilledAndTheDatabaseRestarts(t *testing.T) {
	t.Parallel()
	NeedPostgres(t)
	cluster, err := pgcluster.Start()
	Must(t, err)
	t.Cleanup(func() { Must(t, cluster.Stop()) })
	var daemons []*process
	var sockets []string
	for range 3 {
		p := &process{t: t, home: NewHome(t), location: cluster.URL}
		t.Cleanup(p.kill)
		p.start()
		daemons, sockets = append(daemons, p), append(sockets, p.home.Socket())
	}
	balancer := newProxy(t, "unix", sockets...)
	connect := func(name, key string, rest bool) *Caller {
		c := &Caller{Client: client.New(client.Options{URL: "http://" + balancer.Addr().String(), Key: key, REST: rest, Retry: Patience}), T: t, Name: name}
		t.Cleanup(c.Close)
		return c
	}
	Call(daemons[0].connect("", Patience), protocol.Setup, protocol.Credentials{Name: OperatorName, Passphrase: Passphrase})
	token := Call(connect("", "", true), protocol.Login, protocol.SignIn{Name: OperatorName, Passphrase: Passphrase}).Token
	operator := connect(OperatorName, token, false)
	Call(operator, protocol.RulesCreate, protocol.NewRule{Name: "thank", RuleLogic: protocol.RuleLogic{
		Event: protocol.TaskCompleted, Actions: []protocol.Action{{Type: protocol.DoAddComment, Content: "Thanks"}},
	}})
	// Three subscribers move between daemons, and three stay with one each.
	var streams []<-chan []protocol.Event
	for _, p := range daemons {
		streams = append(streams, follow(connect(OperatorName, token, false)), follow(p.connect(token, Patience)))
	}

	told := &ledger{created: map[int64]string{}, completed: map[int64]string{}, cycled: make(chan struct{})}
	agents, working := errgroup.WithContext(t.Context())
	stop := make(chan struct{})
	var fleet []*Caller
	for i := range 64 {
		name := fmt.Sprint("agent-", i)
		fleet = append(fleet, connect(name, Call(operator, protocol.AgentsCreate, protocol.NewAgent{Name: name}).APIKey, i%2 == 0))
	}
	for _, agent := range fleet {
		agents.Go(func() error { return told.work(working, agent, stop) })
	}
	awaitWork := func() {
		for range 64 {
			select {
			case <-told.cycled:
			case <-working.Done():
				t.Fatal(context.Cause(working))
			}
		}
	}
	for _, p := range daemons {
		awaitWork()
		p.kill()
		awaitWork()
		p.start()
	}
	Must(t, cluster.Crash())
	for _, p := range daemons {
		impatient := p.connect(token, -1)
		Refused(impatient, protocol.TasksGet, protocol.ByID{ID: "1"}, protocol.Unavailable)
		Refused(impatient, protocol.ClaimsResume, protocol.None{}, protocol.Unavailable)
	}
	Must(t, cluster.Resume())
	awaitWork()
	close(stop)
	Must(t, agents.Wait())
	Call(operator, protocol.ClaimsPause, protocol.None{})

	history := receive(t, "the end of a stream", streams[0])
	for _, stream := range streams[1:] {
		Equal(t, "another subscriber's events", eventLines(receive(t, "the end of a stream", stream)), eventLines(history))
	}
	told.check(t, history)
	Equal(t, "the chain", Call(operator, protocol.HistoryVerify, protocol.VerifyHistory{}).Intact, true)
	Equal(t, "unfinished tasks", Call(operator, protocol.TasksList, protocol.TaskFilter{Completed: new(false)}).Items, nil)
}

func eventLines(events []protocol.Event) string {
	var lines strings.Builder
	for _, e := range events {
		fmt.Fprintln(&lines, e.Seq, e.Type, e.TaskNumber, string(e.Data))
	}
	return lines.String()
}

// check holds the history against what the agents were told: each task was created, claimed and completed once, by the
// agent that was told so, and the rule fired once for it.
func (l *ledger) check(t *testing.T, history []protocol.Event) {
	lives := map[int64][]string{}
	for i, e := range history {
		Equal(t, "the next event", e.Seq, int64(i+1))
		switch e.Type {
		case protocol.TaskCreated:
			var change protocol.TaskChange
			Must(t, protocol.Unmarshal(e.Data, &change))
			lives[e.TaskNumber] = append(lives[e.TaskNumber], change.Content)
		case protocol.TaskClaimed, protocol.TaskCompleted:
			lives[e.TaskNumber] = append(lives[e.TaskNumber], string(e.Type)+" "+e.Actor.Name)
		case protocol.TaskCommented, protocol.TaskLeaseExpired:
			lives[e.TaskNumber] = append(lives[e.TaskNumber], string(e.Type))
		}
	}
	Equal(t, "tasks", len(lives), len(l.created))
	for number, content := range l.created {
		by := l.completed[number]
		Equal(t, fmt.Sprint("the life of task ", number), lives[number], []string{content, "task.claimed " + by, "task.completed " + by, "task.commented"})
	}
}
