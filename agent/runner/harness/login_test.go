package harness_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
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
	mu                 sync.Mutex
	generation, reuses int
}

func jwt(name string, life time.Duration) string {
	claims := fmt.Sprintf(`{"sub":%q,"exp":%d,"https://api.openai.com/auth":{"chatgpt_account_id":"account","chatgpt_plan_type":"pro"}}`,
		name, time.Now().Add(life).Unix())
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !strings.HasSuffix(r.URL.Path, "/oauth/token") {
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	time.Sleep(300 * time.Millisecond) // as over a real network, so that runs which start together overlap
	i.mu.Lock()
	defer i.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if !strings.Contains(string(body), fmt.Sprint("refresh-", i.generation)) {
		i.reuses++
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error":"invalid_grant"}`)
		return
	}
	i.generation++
	fmt.Fprintf(w, `{"access_token":%q,"id_token":%[1]q,"refresh_token":"refresh-%d","expires_in":3600,"scope":"user:inference"}`,
		jwt(fmt.Sprint(i.generation), time.Hour), i.generation)
}

// serveAsProxy puts the issuer behind a proxy on loopback, for a harness whose login server cannot be changed.
func (i *issuer) serveAsProxy(t *testing.T) {
	server := httptest.NewTLSServer(i)
	t.Cleanup(server.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		inner, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			return
		}
		defer inner.Close()
		outer, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer outer.Close()
		fmt.Fprint(outer, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(inner, outer) //nolint:errcheck // it ends when either side closes
		_, _ = io.Copy(outer, inner)
	}))
	t.Cleanup(proxy.Close)
	t.Setenv("HTTPS_PROXY", proxy.URL)
	t.Setenv("NO_PROXY", "127.0.0.1")
	t.Setenv("NODE_TLS_REJECT_UNAUTHORIZED", "0") // the test server's certificate is for another name
}

func (i *issuer) counts() [2]int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return [2]int{i.generation, i.reuses}
}

func TestATokenThatCodexRefreshesInARunReachesThePersonAndOtherTasks(t *testing.T) {
	b, logins := newBench(t, "codex"), &issuer{}
	server := httptest.NewServer(logins)
	t.Cleanup(server.Close)
	Must(t, os.Unsetenv("OPENAI_API_KEY"))
	t.Setenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE", server.URL+"/oauth/token")
	config := strings.Replace(b.read(".codex/config.toml"), `env_key = "OPENAI_API_KEY"`, "requires_openai_auth = true", 1)
	b.WriteFile(t, ".codex/config.toml", fmt.Sprintf("chatgpt_base_url = %q\n%s", b.model.URL, config))
	expired := jwt("0", -time.Hour)
	b.WriteFile(t, ".codex/auth.json", fmt.Sprintf(`{"auth_mode":"chatgpt","last_refresh":"2020-01-01T00:00:00Z",
		"tokens":{"id_token":%q,"access_token":%[1]q,"refresh_token":"refresh-0","account_id":"account"}}`, expired))

	b.refreshesOnce(logins, ".codex/auth.json", "tokens.access_token")
}

func TestATokenThatClaudeCodeRefreshesInARunReachesThePersonAndOtherTasks(t *testing.T) {
	b, logins := newBench(t, "claude"), &issuer{}
	Must(t, os.Unsetenv("ANTHROPIC_API_KEY"))
	logins.serveAsProxy(t)
	b.WriteFile(t, ".claude/.credentials.json",
		`{"claudeAiOauth":{"accessToken":"expired","refreshToken":"refresh-0","expiresAt":1,"scopes":["user:inference"]}}`)
	b.refreshesOnce(logins, ".claude/.credentials.json", "claudeAiOauth.accessToken")
}

// refreshesOnce starts three tasks at once on an expired login, as `--jobs 3` does in the morning.
func (b *bench) refreshesOnce(logins *issuer, file, accessToken string) {
	var tasks sync.WaitGroup
	for _, task := range []string{"first", "second", "third"} {
		turn := b.turn
		turn.StateDir, turn.Log = filepath.Join(b.Home, task), nil
		tasks.Go(func() {
			result, err := b.harness.Turn(b.t.Context(), turn)
			if err != nil {
				b.t.Errorf("the %s task: %v: %s", task, err, result.Summary)
			}
		})
	}
	tasks.Wait()
	Equal(b.t, "the refreshes and reuses", logins.counts(), [2]int{1, 0})
	Contains(b.t, b.read(file), "refresh-1")
	for _, request := range b.model.Requests() {
		Equal(b.t, "the token in use", request.Header.Get("Authorization"), "Bearer "+gjson.Get(b.read(file), accessToken).String())
	}
}

func claudeLogin(token string) string {
	return fmt.Sprintf(`{"claudeAiOauth":{"accessToken":%q,"refreshToken":"for-%[1]s","expiresAt":%d,"scopes":["user:inference"]}}`,
		token, time.Now().Add(time.Hour).UnixMilli())
}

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
