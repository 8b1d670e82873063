package soak_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func mountSmallDisk(t *testing.T, folder string, mebibytes int) {
	err := syscall.Mount("tmpfs", folder, "tmpfs", 0, fmt.Sprintf("size=%dm,mode=0700", mebibytes))
	if err != nil {
		t.Skipf("needs the right to mount a small disk: %v", err)
	}
	t.Cleanup(func() { Must(t, syscall.Unmount(folder, syscall.MNT_DETACH)) })
}

func TestAcknowledgedMeansKept_OnAFullDisk(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	mountSmallDisk(t, string(home), 12)
	ballast := home.Path("ballast")
	Must(t, os.WriteFile(ballast, make([]byte, 8<<20), 0o600))
	p := newProcess(t, home)

	var acknowledged ledger
	create := func(agent *Caller) error {
		task, err := protocol.TasksCreate.Call(t.Context(), agent, protocol.NewTask{TaskFields: protocol.TaskFields{
			Content: "fill the disk", Description: strings.Repeat("x", protocol.MaxDescription),
		}})
		if err == nil {
			acknowledged.add(effect(protocol.TaskCreated, task.Number))
		}
		return err
	}
	agents := make([]*Caller, 8)
	for i := range agents {
		agents[i] = p.worker(fmt.Sprint("agent-", i))
	}
	var filling sync.WaitGroup
	for _, agent := range agents {
		filling.Go(func() {
			for refusals := 0; refusals < 5; {
				if err := create(agent); err != nil {
					refusals++
					if protocol.CodeOf(err) != protocol.DiskFull || !strings.Contains(err.Error(), "make room") {
						t.Errorf("on a full disk: %v", err)
					}
				}
			}
		})
	}
	filling.Wait()
	checkLedger(t, p.operator, &acknowledged)

	Must(t, os.Remove(ballast))
	Must(t, create(agents[0]))
	p.kill()
	p.start()
	checkLedger(t, p.operator, &acknowledged)
	requireIntactChain(p.operator)
}
