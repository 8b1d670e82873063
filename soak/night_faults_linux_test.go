package soak_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

const (
	glance = 100 * time.Millisecond
	// longestLull is longer than a lease and the pause after an outage together.
	longestLull = 3 * time.Minute
	diskFullFor = 15 * time.Second
)

// causeFaults follows the agents' pace, so that a slow machine gets as many faults as a fast one.
func (n *night) causeFaults(random *rand.Rand, morning <-chan struct{}) {
	kills := []func(*rand.Rand){n.killRunner, n.killCommand, n.killDaemon}
	random.Shuffle(len(kills), func(i, j int) { kills[i], kills[j] = kills[j], kills[i] })
	once := []func(){n.fillDisk, n.runDry}
	for done := 0; n.awaitStarts(2+random.IntN(5), morning); {
		time.Sleep(time.Duration(random.IntN(3000)) * time.Millisecond)
		if done < len(once) && len(n.recorded("starts")) > (done+1)*len(n.parts)/2 {
			once[done]()
			done++
			continue
		}
		if n.aTaskIsNearParking() {
			n.tally.add("kills withheld")
			continue
		}
		kills[0](random)
		kills = append(kills[1:], kills[0])
	}
}

// aTaskIsNearParking keeps the kills alone from parking a task, as they rightly would. A killed runner's task comes free
// at about the time of the next kill, so one task can be hit again and again.
func (n *night) aTaskIsNearParking() bool {
	held := Call(n.daemon.operator, protocol.TasksList, protocol.TaskFilter{Claimed: new(true)})
	return slices.ContainsFunc(held.Items, func(task protocol.Task) bool { return task.Failures >= protocol.FailuresToPark-2 })
}

// awaitStarts waits for so many more commands to start, and returns false if the morning comes first.
func (n *night) awaitStarts(more int, morning <-chan struct{}) bool {
	wanted := len(n.recorded("starts")) + more
	lull := time.After(longestLull)
	for len(n.recorded("starts")) < wanted {
		select {
		case <-morning:
			return false
		case <-lull:
			n.t.Fatalf("the work has stopped. The inbox: %+v", Call(n.daemon.operator, protocol.InboxList, protocol.None{}))
		case <-time.After(glance):
		}
	}
	return true
}

func (n *night) killRunner(random *rand.Rand) {
	i := random.IntN(len(n.runners))
	n.runners[i].kill()
	n.runners[i] = n.startRunner()
	n.tally.add("runners killed")
}

func (n *night) killDaemon(random *rand.Rand) {
	n.daemon.kill()
	time.Sleep(time.Duration(random.IntN(3000)) * time.Millisecond)
	n.daemon.start()
	requireIntactChain(n.daemon.connect(n.daemon.operator.Key))
	n.tally.add("daemons killed")
}

// killCommand waits a little for an agent, if none is at work.
func (n *night) killCommand(random *rand.Rand) {
	for range 150 {
		agents := slices.DeleteFunc(descendants(), func(d descendant) bool { return !slices.Equal(d.args[1:], n.agent()[1:]) })
		if len(agents) > 0 && syscall.Kill(agents[random.IntN(len(agents))].pid, syscall.SIGKILL) == nil {
			n.tally.add("commands killed")
			return
		}
		time.Sleep(glance)
	}
}

// fillDisk also takes whatever room is freed meanwhile.
func (n *night) fillDisk() {
	ballast, err := os.Create(filepath.Join(n.disk, "ballast"))
	Must(n.t, err)
	block := make([]byte, 1<<20)
	for began := time.Now(); time.Since(began) < diskFullFor; {
		_, err := ballast.Write(block)
		if errors.Is(err, syscall.ENOSPC) {
			time.Sleep(glance)
			continue
		}
		Must(n.t, err)
	}
	Must(n.t, ballast.Close())
	Must(n.t, os.Remove(ballast.Name()))
	n.tally.add("full disks")
}

// runDry lasts for more runs than would park a task.
func (n *night) runDry() {
	n.write(n.record("dry"), "")
	n.awaitStarts(protocol.FailuresToPark+1, nil)
	inbox := Call(n.daemon.operator, protocol.InboxList, protocol.None{})
	if !slices.ContainsFunc(inbox, func(item protocol.InboxItem) bool { return item.Kind == protocol.InboxOutage }) {
		n.t.Errorf("the account is dry, and the inbox does not say so: %+v", inbox)
	}
	Must(n.t, os.Remove(n.record("dry")))
	n.tally.add("dry accounts")
}
