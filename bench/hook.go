package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"delta/daemon/work"
	"delta/protocol"
	"delta/protocol/client"
	"delta/store"
)

func init() { suites = append(suites, suite{"hook", measureHook}) }

// promptHook runs the hook of a prompt, and returns what it injects.
func (r *run) promptHook(home client.Home, agent string, conversation int, prompt string) string {
	command := r.command(home, "deltad", "hook", "claude", "--scope", "user", "--agent", agent)
	command.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":"%d","cwd":%q,"hook_event_name":"UserPromptSubmit","prompt":%q}`,
		conversation, home, prompt))
	return string(must(command.Output()))
}

// measureHook times whole processes. Each prompt is a new conversation's first, which is the dearest: its briefing is
// whole, and every memory in it is new, so that the read is written to disk.
func measureHook(r *run) {
	const agent, samples = "api-1", 60
	random := rand.New(rand.NewPCG(1, 1))
	topic := func() string {
		pick := func(from []string) string { return from[random.IntN(len(from))] }
		return fmt.Sprintf("%s the %s %s after the %s %s", pick(verbs), pick(parts), pick(kinds), pick(parts), pick(kinds))
	}
	home, count := r.newHome(), r.large(10000)
	d := r.serve(home)
	d.key(agent, protocol.Worker)
	d.stop()
	r.seed(home, count, func(tx *store.Tx, i int) (err error) {
		by := tx.FindActor(agent)
		if i == 0 {
			_, err = work.Create(tx, by, protocol.TaskFields{Content: "Earlier work"}, work.Origin{})
		}
		if err != nil {
			return err
		}
		return tx.AddMemory(&store.Memory{
			Trace: store.Trace{ID: protocol.NewID(), Agent: by.Number, Task: 1, CreatedAt: tx.Now},
			Text:  fmt.Sprintf("We had to %s (OPS-%d).", topic(), i), Kind: protocol.DefaultKind, OccurredAt: tx.Now,
		})
	})
	r.serve(home)

	conversation := 0
	prompt := func() {
		conversation++
		output := r.promptHook(home, agent, conversation, topic())
		if !strings.Contains(output, "OPS-") {
			check(fmt.Errorf("the hook injected no memory: %q", output))
		}
	}
	times := medianTimes(samples, func() { check(r.command(home, "deltad", "version").Run()) }, prompt)
	r.atMost(fmt.Sprintf("a hook process with %d memories, beyond deltad version", count), ms(times[1]-times[0]), 10, " ms",
		fmt.Sprintf("%.1f ms against %.1f ms", ms(times[1]), ms(times[0])))
}
