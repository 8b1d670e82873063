package client

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"

	"delta/protocol"
)

// RunProxy returns what a runner serves to its command. It passes requests and websockets on to the daemon, with the
// client's key narrowed to one claim in place of whatever credential they had.
func (c *Client) RunProxy(task protocol.ID, generation int64) (http.Handler, error) {
	daemon, err := url.Parse(strings.TrimSuffix(c.base, protocol.Prefix))
	if err != nil {
		return nil, err
	}
	return &httputil.ReverseProxy{
		Transport: c.http.Transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(daemon)
			r.Out.Header.Del("Authorization")
			r.Out.Header.Set(protocol.KeyHeader, protocol.RunKey(c.header()[protocol.KeyHeader][0], task, generation))
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			refusal := protocol.Unavailable.Errorf("the runner cannot reach the daemon; try again in a moment")
			body, _ := protocol.Marshal(refusal) // it holds nothing that can fail to encode
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(refusal.Status)
			_, _ = w.Write(body) // a caller that has left needs no answer
		},
	}, nil
}
