package harness

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"
)

const (
	codexRefreshVariable = "CODEX_REFRESH_TOKEN_URL_OVERRIDE"
	codexRefreshURL      = "https://auth.openai.com/oauth/token"

	refreshPatience = 30 * time.Second
	maxRefreshBytes = 1 << 20
)

// refreshRelay passes on Codex's refreshes one at a time, and answers a repeated one with the reply to the first.
// Runs share a login, so it expires for all at once, and Codex has no lock of its own. A server may take a second use
// of a refresh token for theft, and end the login.
type refreshRelay struct {
	upstream string
	folder   string // shared with other runners, and closed to runs
}

func relayCodexRefreshes(s *setup) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	path := "/" + rand.Text() // so that other users of this machine cannot call it
	routes := http.NewServeMux()
	routes.Handle("POST "+path, refreshRelay{upstream: cmp.Or(os.Getenv(codexRefreshVariable), codexRefreshURL), folder: s.LoginDir})
	s.relay = &http.Server{Handler: routes, ReadTimeout: refreshPatience}
	go s.relay.Serve(listener) //nolint:errcheck // it ends when the turn does

	s.setenv(codexRefreshVariable, "http://"+listener.Addr().String()+path)
	for _, name := range []string{"NO_PROXY", "no_proxy"} {
		s.setenv(name, strings.TrimPrefix(cmp.Or(os.Getenv(name), os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))+",127.0.0.1", ","))
	}
	return nil
}

func (r refreshRelay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	status, reply, err := r.refresh(request)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(reply) // it is kept for a caller that has gone
}

func (r refreshRelay) refresh(request *http.Request) (int, []byte, error) {
	body, err := io.ReadAll(io.LimitReader(request.Body, maxRefreshBytes))
	if err != nil {
		return 0, nil, err
	}
	// A refresh that has begun is seen through, since its token is spent even if the run is stopped.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(request.Context()), refreshPatience)
	defer cancel()
	lock := flock.New(filepath.Join(r.folder, "codex-refresh.lock"))
	if _, err := lock.TryLockContext(ctx, loginPeriod); err != nil {
		return 0, nil, err
	}
	defer lock.Close()

	// The file holds the last request's hash, and then its reply.
	last, hash := filepath.Join(r.folder, "codex-refresh"), fmt.Appendf(nil, "%x", sha256.Sum256(body))
	kept, err := os.ReadFile(last)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, nil, err
	}
	reply, repeated := bytes.CutPrefix(kept, hash)
	if repeated {
		return http.StatusOK, reply, nil
	}
	status, reply, err := r.pass(ctx, request.Header, body)
	// A reply that leaves the refresh token in use must not answer the next refresh, which will look the same.
	rotated := gjson.GetBytes(reply, "refresh_token").String()
	if err == nil && status == http.StatusOK && rotated != "" && !bytes.Contains(body, []byte(rotated)) {
		_ = os.WriteFile(last, append(hash, reply...), 0o600) // the new tokens must reach the caller in any case
	}
	return status, reply, err
}

func (r refreshRelay) pass(ctx context.Context, header http.Header, body []byte) (int, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.upstream, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header = header.Clone()
	request.Header.Del("Accept-Encoding")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxRefreshBytes))
	return response.StatusCode, reply, err
}
