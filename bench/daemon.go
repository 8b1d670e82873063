package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"delta/daemon"
	"delta/protocol"
	"delta/protocol/client"
	"delta/store"
)

const operatorName, passphrase = "bench", "a passphrase for measuring"

// deltad is the real program, running with its default settings.
type deltad struct {
	r        *run
	home     client.Home
	pid      int
	started  time.Duration // from exec to the first answer
	operator *client.Client
	stop     func()
}

// newHome returns an empty home folder, which goes when the suite ends.
func (r *run) newHome() client.Home {
	folder := must(os.MkdirTemp(r.folder, "home"))
	r.cleanup(func() { _ = os.RemoveAll(folder) })
	return client.Home(folder)
}

// seed fills a home folder's database while no daemon serves it: step runs count times, many to a transaction.
func (r *run) seed(home client.Home, count int, step func(tx *store.Tx, i int) error) {
	const perTransaction = 5000
	check(daemon.Offline(r.ctx, daemon.Config{Home: home}, func(db *store.DB) error {
		for from := 0; from < count; from += perTransaction {
			if err := db.Write(r.ctx, func(tx *store.Tx) (err error) {
				for i := from; i < min(from+perTransaction, count) && err == nil; i++ {
					err = step(tx, i)
				}
				return err
			}); err != nil {
				return err
			}
		}
		return nil
	}))
}

// command returns one of the built programs, set to use a home folder.
func (r *run) command(home client.Home, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(r.ctx, filepath.Join(r.bin, program), args...)
	command.Env = append(os.Environ(), client.EnvHome+"="+string(home), client.EnvURL+"=", client.EnvKey+"=", client.EnvAgent+"=")
	return command
}

// serve starts a daemon with a signed-in operator. It stops when the suite ends, if not before.
func (r *run) serve(home client.Home, flags ...string) *deltad {
	command := r.command(home, "deltad", append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	var log bytes.Buffer
	command.Stderr = &log
	began := time.Now()
	check(command.Start())
	exited := make(chan struct{})
	go func() {
		_ = command.Wait() // its log says why
		close(exited)
	}()
	d := &deltad{r: r, home: home, pid: command.Process.Pid, stop: sync.OnceFunc(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		<-exited
	})}
	r.cleanup(d.stop)

	stranger := d.connect("", true)
	state, err := protocol.SetupStatus.Call(r.ctx, stranger, protocol.None{})
	for ; err != nil; state, err = protocol.SetupStatus.Call(r.ctx, stranger, protocol.None{}) {
		select {
		case <-exited:
			check(fmt.Errorf("deltad did not start: %s", log.String()))
		case <-time.After(200 * time.Microsecond):
		}
	}
	d.started = time.Since(began)
	if state.Needed {
		must(protocol.Setup.Call(r.ctx, stranger, protocol.Credentials{Name: operatorName, Passphrase: passphrase}))
	}
	d.operator = d.connect(must(protocol.Login.Call(r.ctx, stranger, protocol.SignIn{Name: operatorName, Passphrase: passphrase})).Token, false)
	return d
}

func (d *deltad) connect(key string, rest bool) *client.Client {
	c := client.New(client.Options{Socket: d.home.Socket(), Key: key, REST: rest, Retry: -1})
	d.r.cleanup(c.Close)
	return c
}

// key returns the key of an agent, which is added if the home folder has no key file for it.
func (d *deltad) key(name string, role protocol.Role) string {
	if key, err := d.home.Key(name); err == nil {
		return key
	}
	key := must(protocol.AgentsCreate.Call(d.r.ctx, d.operator, protocol.NewAgent{Name: name, Role: role})).APIKey
	must(d.home.SaveKey(name, key))
	return key
}

// worker returns a worker's websocket client.
func (d *deltad) worker(name string) *client.Client {
	return d.connect(d.key(name, protocol.Worker), false)
}

// procStatus reads a number from a status file of Linux's /proc.
func procStatus(path, field string) float64 {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(path))), "\n"+field+":")
	line, _, _ := strings.Cut(rest, "\n")
	return must(strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(line), " kB"), 64))
}

// peakMiB is the most memory that a process has had resident.
func peakMiB(pid int) float64 { return procStatus(fmt.Sprintf("/proc/%d/status", pid), "VmHWM") / 1024 }
