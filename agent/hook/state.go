package hook

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"delta/protocol"
	"delta/protocol/client"
)

const (
	folderName   = "hooks"
	stateSuffix  = ".json"
	maxEarlier   = 20
	keepStateFor = 30 * 24 * time.Hour
)

// state is what one conversation's hooks know. Losing it costs a repeated briefing and the knowledge of its claim.
type state struct {
	path   string
	loaded []byte

	Task      protocol.ID    `json:"task,omitzero"` // the conversation's own
	Claim     *claim         `json:"claim,omitzero"`
	HandedIn  *claim         `json:"handed_in,omitzero"` // awaits a review
	TakenUp   string         `json:"taken_up,omitzero"`  // the claim in the environment
	Seen      *protocol.Seen `json:"seen,omitzero"`
	Compacted bool           `json:"compacted,omitzero"`

	Earlier []protocol.Fence `json:"earlier,omitzero"`  // claims before Claim, which may still be live
	AskedOn protocol.ID      `json:"asked_on,omitzero"` // where its questions go while it has no claim
	Told    []protocol.ID    `json:"told,omitzero"`     // the words that were written last
}

type claim struct {
	protocol.Fence
	Number int64 `json:"number"`
	Told   int64 `json:"told,omitzero"` // the last event since the hand-in that was dealt with
}

func loadState(home client.Home, harness, conversation, key string) *state {
	path := home.Path(folderName, fmt.Sprintf("%s-%.16x%s", harness, sha256.Sum256([]byte(key+"\n"+conversation)), stateSuffix))
	return readState(path)
}

func readState(path string) *state {
	content, _ := os.ReadFile(path) // a new conversation has none
	s := &state{path: path, loaded: content}
	err := protocol.Unmarshal(content, s)
	if err != nil {
		return &state{path: path, loaded: []byte("{}")}
	}
	return s
}

// save writes only a change, since the hooks of parallel tool calls would undo each other's.
func (s *state) save() error {
	content, err := protocol.Marshal(s)
	if err != nil || bytes.Equal(content, s.loaded) {
		return err
	}
	return replaceFile(s.path, content)
}

// replaceFile does not flush: every prompt would wait for the disk, to keep what is only a cache.
func replaceFile(path string, content []byte) error {
	draft := fmt.Sprint(path, ".", os.Getpid())
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(draft, content, 0o600)); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// sweep removes the files of conversations that have long been quiet.
func (s *state) sweep() {
	folder := filepath.Dir(s.path)
	entries, _ := os.ReadDir(folder) // there is none before the first conversation
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepStateFor {
			_ = os.Remove(filepath.Join(folder, entry.Name())) // the next start tries again
		}
	}
}

// Report says how a harness's hook last ran.
type Report struct {
	At      protocol.Time `json:"at"`
	Event   string        `json:"event"`
	Problem string        `json:"problem,omitzero"`
}

func reportFile(home client.Home, h Harness) string { return home.Path(folderName, h.Name+".last") }

func noteRun(home client.Home, h Harness, event string, problem error) {
	report := Report{At: protocol.At(time.Now()), Event: protocol.Shorten(event, protocol.MaxName)}
	if problem != nil {
		report.Problem = protocol.Shorten(problem.Error(), protocol.MaxNote)
	}
	content, _ := protocol.Marshal(report)        // strings always encode
	_ = replaceFile(reportFile(home, h), content) // there is nowhere left to complain
}

// LastRun returns the report of the harness's latest hook, if there is one.
func LastRun(home client.Home, h Harness) (report Report, found bool) {
	content, err := os.ReadFile(reportFile(home, h))
	found = err == nil && protocol.Unmarshal(content, &report) == nil
	return report, found
}
