// Package doctor checks an installation: the daemon, its files, the agent's key and the connected harnesses.
//
// A check changes nothing, and never asks for a passphrase.
package doctor

import (
	"context"
	"time"

	"github.com/dustin/go-humanize"

	"delta/protocol"
	"delta/protocol/client"
)

const checkTimeout = 3 * time.Second

// Verdict says how bad a finding is.
type Verdict string

// The verdicts.
const (
	Healthy Verdict = "ok"
	Warning Verdict = "warning"
	Problem Verdict = "problem"
)

// Finding is what one check saw. One that is not healthy says how to fix it.
type Finding struct {
	Subject string  `json:"subject"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	Fix     string  `json:"fix,omitzero"`
}

// Installation is what is checked.
type Installation struct {
	Home client.Home
	URL  string // of a remote daemon; empty for that of the home folder
}

// Check runs every check, each for a few seconds at most.
func (in Installation) Check(ctx context.Context) []Finding {
	checks := []func(context.Context) []Finding{in.checkDaemon, in.checkLocalFiles, in.checkAgentKey, in.checkHarnesses}
	var findings []Finding
	for _, check := range checks {
		checking, cancel := context.WithTimeout(ctx, checkTimeout)
		findings = append(findings, check(checking)...)
		cancel()
	}
	return findings
}

func (in Installation) isRemote() bool { return in.URL != "" }

// client does not wait for a daemon that is away.
func (in Installation) client(key string) *client.Client {
	return client.New(client.Options{Socket: in.Home.Socket(), URL: in.URL, Key: key, REST: true, Retry: -1})
}

func ago(at protocol.Time) string {
	if time.Since(at.Time()).Abs() < time.Second {
		return "just now"
	}
	return humanize.Time(at.Time())
}
