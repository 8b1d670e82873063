package harness_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "delta/agent/runner/harness/harnesstest"
	. "delta/daemon/daemontest"
)

// issuer is a login server at which each refresh token works once.
type issuer struct {
	URL                string
	mu                 sync.Mutex
	generation, reuses int
}

func jwt(name string, life time.Duration) string {
	claims := fmt.Sprintf(`{"sub":%q,"exp":%d,"https://api.openai.com/auth":{"chatgpt_account_id":"account","chatgpt_plan_type":"pro"}}`,
		name, time.Now().Add(life).Unix())
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
}

func newIssuer(t *testing.T) *issuer {
	i := &issuer{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		i.mu.Lock()
		defer i.mu.Unlock()
		if !strings.Contains(string(body), fmt.Sprint("refresh-", i.generation)) {
			i.reuses++
			http.Error(w, `{"error":{"code":"refresh_token_reused"}}`, http.StatusUnauthorized)
			return
		}
		i.generation++
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":%q,"id_token":%[1]q,"refresh_token":"refresh-%d"}`, jwt(fmt.Sprint(i.generation), time.Hour), i.generation)
	}))
	t.Cleanup(server.Close)
	i.URL = server.URL
	return i
}

func (i *issuer) counts() [2]int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return [2]int{i.generation, i.reuses}
}

func TestATokenThatCodexRefreshesInARunReachesThePersonAndOtherTasks(t *testing.T) {
	b, server := newBench(t, "codex"), newIssuer(t)
	Must(t, os.Unsetenv("OPENAI_API_KEY"))
	t.Setenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE", server.URL)
	config := strings.Replace(b.read(".codex/config.toml"), `env_key = "OPENAI_API_KEY"`, "requires_openai_auth = true", 1)
	b.WriteFile(t, ".codex/config.toml", fmt.Sprintf("chatgpt_base_url = %q\n%s", b.model.URL, config))
	expired := jwt("0", -time.Hour)
	b.WriteFile(t, ".codex/auth.json", fmt.Sprintf(`{"auth_mode":"chatgpt","last_refresh":"2020-01-01T00:00:00Z",
		"tokens":{"id_token":%q,"access_token":%[1]q,"refresh_token":"refresh-0","account_id":"account"}}`, expired))

	for _, task := range []string{"first", "second"} {
		b.turn.StateDir = filepath.Join(b.Home, task)
		b.run()
		tokens := gjson.Get(b.read(".codex/auth.json"), "tokens")
		Equal(t, "the person's refresh token", tokens.Get("refresh_token").String(), "refresh-1")
		requests := b.model.Requests()
		Equal(t, "the token in use", requests[len(requests)-1].Header.Get("Authorization"), "Bearer "+tokens.Get("access_token").String())
	}
	Equal(t, "the refreshes and reuses", server.counts(), [2]int{1, 0})
}

func claudeLogin(token string) string {
	return fmt.Sprintf(`{"claudeAiOauth":{"accessToken":%q,"refreshToken":"for-%[1]s","expiresAt":%d,"scopes":["user:inference"]}}`,
		token, time.Now().Add(time.Hour).UnixMilli())
}

// Claude Code refreshes only at Anthropic's own addresses, so a command of the run replaces the file as it would.
func TestClaudeCodesLoginIsSharedBothWaysInMidRun(t *testing.T) {
	b := newBench(t, "claude")
	Must(t, os.Unsetenv("ANTHROPIC_API_KEY"))
	const original, inRun = ".claude/.credentials.json", "$CLAUDE_SECURESTORAGE_CONFIG_DIR/.credentials.json"
	b.WriteFile(t, original, claudeLogin("first"))
	awaitInOriginal := func(text string) {
		for !strings.Contains(b.read(original), text) && t.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
	}
	// The last step signs the run out, which ends it unless its login is restored first.
	_, _ = b.try(
		Shell(fmt.Sprintf("echo '%s' > %s.new && mv %[2]s.new %[2]s", claudeLogin("second"), inRun)),
		Shell("until grep -q for-third "+inRun+"; do sleep 0.02; done").After(func() {
			awaitInOriginal("for-second")
			b.WriteFile(t, original+".new", claudeLogin("third"))
			_ = os.Rename(filepath.Join(b.Home, original+".new"), filepath.Join(b.Home, original))
		}),
		Shell(`echo '{"claudeAiOauth":{"accessToken":"","refreshToken":"","expiresAt":0}}' > `+inRun),
	)
	Equal(t, "the first token in use", b.model.Requests()[0].Header.Get("Authorization"), "Bearer first")
	Contains(t, b.read(original), `"for-third"`)

	b.turn.Policy.Off = true
	b.run()
	requests := b.model.Requests()
	Equal(t, "the token outside the sandbox", requests[len(requests)-1].Header.Get("Authorization"), "Bearer third")
}
