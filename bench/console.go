package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/color"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"delta/protocol"
	"delta/protocol/client"
	"delta/tui/virtual"
)

func init() { suites = append(suites, suite{"console", measureConsole}) }

const consoleLeases, consoleEventsPerSecond = 1000, 2000

// console is the real deltatui, on a terminal of 200x60.
type console struct {
	r        *run
	terminal *virtual.Terminal
	command  *exec.Cmd
	awaited  atomic.Pointer[awaited]
}

type awaited struct {
	text []byte
	came chan time.Time
}

// openConsole signs in, and returns how long it took from exec to a loaded inbox, the passphrase's check included.
func (d *deltad) openConsole() (*console, time.Duration) {
	c := &console{r: d.r, terminal: must(virtual.Open(200, 60, color.Black)), command: d.r.command(d.home, "deltatui")}
	d.r.cleanup(c.close)
	ctx, cancel := context.WithTimeout(d.r.ctx, time.Minute)
	defer cancel()
	began := time.Now()
	check(c.terminal.Start(c.command))
	check(c.terminal.AwaitText(ctx, "Passphrase"))
	var earlier []byte
	c.terminal.Tap(func(output []byte) {
		earlier = append(earlier[max(0, len(earlier)-64):], output...) // a text may span two reads
		if a := c.awaited.Load(); a != nil && bytes.Contains(earlier, a.text) && c.awaited.CompareAndSwap(a, nil) {
			a.came <- time.Now()
		}
	})
	return c, c.drawn("Nothing needs you", c.typing(passphrase+virtual.Enter)).Sub(began)
}

func (c *console) close() {
	if c.command.Process != nil && c.command.ProcessState == nil {
		_, _ = c.command.Process.Kill(), c.command.Wait()
	}
	c.terminal.Close()
}

func (c *console) typing(keys string) func() { return func() { check(c.terminal.Type(keys)) } }

// drawn runs cause, and returns when the terminal was next sent the text.
func (c *console) drawn(text string, cause func()) time.Time {
	a := &awaited{[]byte(text), make(chan time.Time, 1)}
	c.awaited.Store(a)
	cause()
	select {
	case at := <-a.came:
		return at
	case <-time.After(time.Minute):
		panic(failure{fmt.Errorf("the console never drew %q", text)})
	}
}

func measureConsole(r *run) {
	tasks := r.large(1_000_000)
	empty, full := r.serve(r.newHome()), r.serve(r.homeWithTasks(tasks))
	empty.key("holder", protocol.Worker)
	holder := full.worker("holder")
	// All the blocked tasks wait for the first. An agent that finished it would turn the steady load into one huge write.
	must(protocol.TasksUpdate.Call(r.ctx, full.operator, protocol.TaskEdit{Fence: protocol.Fence{ID: protocol.TaskNumber(1)}, AssignedTo: protocol.Set[protocol.ID]("holder")}))
	var leases []protocol.Task
	for range consoleLeases {
		in := newTask()
		in.Priority = new(protocol.FirstPriority)
		id := must(protocol.TasksCreate.Call(r.ctx, holder, in)).ID
		leases = append(leases, *must(protocol.TasksClaimByID.Call(r.ctx, holder, protocol.ClaimByID{ID: id, LeaseSeconds: new(protocol.MaxLeaseSeconds)})).Task)
	}
	firstScreen := func(d *deltad) func() time.Duration {
		return func() time.Duration {
			c, took := d.openConsole()
			c.close()
			return took
		}
	}
	starts := alternate(3*r.rounds, firstScreen(empty), firstScreen(full))
	r.atMost(fmt.Sprintf("console: first screen, %d tasks against none", tasks), ms(median(starts[1]))/ms(median(starts[0])), 1.5, "×",
		fmt.Sprintf("%.0f and %.0f ms", ms(median(starts[1])), ms(median(starts[0]))))

	c, _ := full.openConsole()
	c.drawn("Held by", c.typing("2"))
	time.Sleep(time.Second)
	pid, idleFor := c.command.Process.Pid, 2*r.length
	before := cpuTime(pid)
	time.Sleep(idleFor)
	r.atMost("console: idle, on the Leases screen", 100*ms(cpuTime(pid)-before)/ms(idleFor), 1, "% of a core", "")

	stop := full.churn()
	before, began := cpuTime(pid), time.Now()
	keys, changes := c.latencies(holder, leases)
	perSecond := stop()
	load := fmt.Sprintf("%d leases, %.0f events/s", consoleLeases, perSecond)
	r.atLeast("console: the load that it was measured under", perSecond, consoleEventsPerSecond, " events/s",
		fmt.Sprintf("the console took %.0f%% of a core", 100*ms(cpuTime(pid)-before)/ms(time.Since(began))))
	r.atMost("console: a key press is drawn, p99", ms(percentile(keys, 0.99)), 16, " ms", fmt.Sprintf("p50 %.1f ms; %s", ms(median(keys)), load))
	r.atMost("console: an acknowledged change is drawn, p99", ms(percentile(changes, 0.99)), 50, " ms", fmt.Sprintf("p50 %.1f ms; %s", ms(median(changes)), load))
	r.atMost("console: peak memory", peakMiB(pid), 60, " MiB", load)
}

// latencies moves the selection and renames a task in the list, in turns, at uneven moments.
func (c *console) latencies(holder *client.Client, leases []protocol.Task) (keys, changes []time.Duration) {
	pause := func() { time.Sleep(10*time.Millisecond + rand.N(20*time.Millisecond)) }
	for i, began := 0, time.Now(); time.Since(began) < time.Duration(c.r.rounds)*c.r.length; i++ {
		key, selected := "j", leases[1]
		if i%2 == 1 {
			key, selected = "k", leases[0]
		}
		pause()
		pressed := time.Now()
		keys = append(keys, c.drawn(fmt.Sprint("Task #", selected.Number), c.typing(key)).Sub(pressed))

		pause()
		title := fmt.Sprintf("Renamed %d times", i)
		var acknowledged time.Time
		at := c.drawn(title, func() {
			must(protocol.TasksUpdate.Call(c.r.ctx, holder, protocol.TaskEdit{Fence: leases[10].Fence(), Content: protocol.Set(title)}))
			acknowledged = time.Now()
		})
		changes = append(changes, at.Sub(acknowledged))
	}
	return keys, changes
}

// churn keeps agents creating, claiming and completing at a steady rate, a little above the target. They make up for
// a stall, and are enough for a slow disk not to set the pace. stop returns the events a second that the log grew by.
func (d *deltad) churn() (stop func() float64) {
	const agents, eventsPerCycle, margin = 64, 3, 1.02
	const cyclesPerSecond = consoleEventsPerSecond / eventsPerCycle
	head := func() int64 {
		return must(protocol.EventsList.Call(d.r.ctx, d.operator, protocol.EventFilter{Latest: true, Limit: 1}))[0].Seq
	}
	fleet := d.fleet(agents, false)
	ctx, cancel := context.WithCancel(d.r.ctx)
	d.r.cleanup(cancel)
	pace, first, began := rate.NewLimiter(margin*cyclesPerSecond, cyclesPerSecond), head(), time.Now()
	pace.AllowN(began, pace.Burst()) // no head start
	var group errgroup.Group
	for _, agent := range fleet {
		group.Go(func() error {
			for pace.Wait(ctx) == nil {
				if err := cycle(ctx, agent); err != nil && !errors.Is(err, context.Canceled) {
					return err
				}
			}
			return nil
		})
	}
	return func() float64 {
		perSecond := float64(head()-first) / time.Since(began).Seconds()
		cancel()
		check(group.Wait())
		return perSecond
	}
}

// cpuTime is what a process has used, in user and system mode.
func cpuTime(pid int) time.Duration {
	const user, system, tick = 11, 12, 10 * time.Millisecond
	_, afterName, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)))), ") ")
	fields := strings.Fields(afterName)
	return time.Duration(must(strconv.Atoi(fields[user]))+must(strconv.Atoi(fields[system]))) * tick
}
