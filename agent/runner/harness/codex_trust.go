package harness

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// trustCodexHooks records the run's hooks as reviewed, and carries over what the person has reviewed. Codex skips all
// others. Its flag for skipping the review would also run a repository's hooks, outside its own sandbox.
func trustCodexHooks(trusted table, personal, moved string, hooks []addedHook) error {
	// Codex names a hook by the real path of its file.
	moved, err := filepath.EvalSymlinks(moved)
	if err != nil {
		return err
	}
	resolved, _ := filepath.EvalSymlinks(personal) // it may be absent
	for key, state := range maps.Clone(trusted) {
		folder, name := filepath.Split(key)
		if filepath.Clean(folder) == personal || filepath.Clean(folder) == resolved {
			trusted[filepath.Join(moved, name)] = state
		}
	}
	for _, added := range hooks {
		event := strings.ToLower(wordBoundary().ReplaceAllString(added.event, "${1}_$2"))
		hash, err := codexHookHash(event, added.group)
		if err != nil {
			return err
		}
		key := fmt.Sprintf("%s:%s:%d:0", filepath.Join(moved, "hooks.json"), event, added.index)
		trusted[key] = table{"trusted_hash": hash}
	}
	return nil
}

var wordBoundary = pattern(`(?-i)([a-z])([A-Z])`)

// codexHookHash is the hash of a hook's canonical JSON, with its defaults filled in.
func codexHookHash(event string, group hookGroup) (string, error) {
	type handler struct {
		hookHandler
		Async bool `json:"async"`
	}
	identity := struct {
		Event   string    `json:"event_name"`
		Hooks   []handler `json:"hooks"`
		Matcher string    `json:"matcher,omitzero"`
	}{event, []handler{{hookHandler: group.Hooks[0]}}, group.Matcher}
	encoded, err := json.Marshal(identity)
	if err != nil {
		return "", err
	}
	if err := (*jsontext.Value)(&encoded).Canonicalize(); err != nil {
		return "", err
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(encoded)), nil
}
