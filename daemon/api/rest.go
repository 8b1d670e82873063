package api

import (
	"errors"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"

	"delta/protocol"
)

var prefixes = []string{protocol.Prefix, "/api"}

// ServeHTTP serves every route.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The mux would redirect to the clean path, and clients drop their key or body on a redirect.
	if clean := path.Clean("/" + r.URL.Path); clean != r.URL.Path {
		r.URL.Path, r.URL.RawPath = clean, ""
	}
	s.mux.ServeHTTP(w, r)
}

// Mount serves a route that is not an operation, such as "POST /ingress/{id}", below /v1 and /api.
func (s *Server) Mount(route string, handler http.Handler) {
	s.routes = append(s.routes, route)
	method, below, _ := strings.Cut(route, " ")
	for _, prefix := range prefixes {
		s.mux.Handle(method+" "+prefix+below, handler)
	}
}

// Routes lists what is served below the prefixes, operations included.
func (s *Server) Routes() []string { return s.routes }

// MountAtRoot serves a route with no prefix.
func (s *Server) MountAtRoot(route string, handler http.Handler) { s.mux.Handle(route, handler) }

func (s *Server) route(b *binding) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serveREST(w, r, b) })
	for _, method := range b.op.Methods() {
		s.Mount(method+" "+b.op.Path(), handler)
	}
	if b.op == protocol.HealthCheck.Spec {
		s.MountAtRoot(b.op.Route, handler)
	}
}

func (s *Server) serveREST(w http.ResponseWriter, r *http.Request, b *binding) {
	call := newCall(r)
	call.idempotencyKey = r.Header.Get(protocol.IdempotencyHeader)
	out, refusal := s.dispatch(r.Context(), b, &call, func(in any) error {
		if err := readBody(w, r, b.op, in); err != nil {
			return err
		}
		return b.op.ReadURL(r, in)
	})
	if refusal != nil {
		s.reply(w, refusal.Status, refusal, call.encode)
		return
	}
	s.reply(w, successStatus(b.op, out), out, call.encode)
}

func successStatus(op *protocol.Spec, out any) int {
	if chooser, ok := out.(interface{ HTTPStatus() int }); ok {
		return chooser.HTTPStatus()
	}
	if op.Creates {
		return http.StatusCreated
	}
	return http.StatusOK
}

func readBody(w http.ResponseWriter, r *http.Request, op *protocol.Spec, in any) error {
	if r.ContentLength == 0 || r.Method == http.MethodGet {
		return nil
	}
	body, err := ReadBody(w, r, int64(op.InputLimit()))
	if err != nil {
		return err
	}
	// A DELETE takes its fields from the query, but one sent in a body, such as the fence, must not be ignored.
	if into := op.Body(in); into != nil {
		in = into
	}
	return protocol.Unmarshal(body, in)
}

// ReadBody reads a request's body, and refuses one of more than most bytes.
func ReadBody(w http.ResponseWriter, r *http.Request, most int64) ([]byte, error) {
	if r.ContentLength > most {
		drain(r)
		return nil, bodyTooLarge(most)
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, most))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, bodyTooLarge(most)
	}
	if err != nil {
		return nil, protocol.Malformed.Errorf("the body could not be read: %v", err)
	}
	return body, nil
}

// drain reads a refused body of moderate size. Closing a connection with unread data resets it, and a client that is
// still sending would then never see the refusal.
func drain(r *http.Request) {
	const mostDrained = 16 << 20
	if r.ContentLength <= mostDrained && r.Header.Get("Expect") == "" {
		_, _ = io.Copy(io.Discard, r.Body) // the refusal stands either way
	}
}

func bodyTooLarge(most int64) error {
	return protocol.TooLarge.Errorf("the body is larger than the limit of %d bytes", most)
}

// Reply sends a JSON answer.
func (s *Server) Reply(w http.ResponseWriter, status int, out any) {
	s.reply(w, status, out, protocol.Marshal)
}

func (s *Server) reply(w http.ResponseWriter, status int, out any, encode func(any) ([]byte, error)) {
	body, err := encode(out)
	if err != nil {
		s.Refuse(w, err)
		return
	}
	header := w.Header()
	header["Content-Type"] = []string{"application/json"}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	header["Cache-Control"] = []string{"no-store"}
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		header.Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a caller that has left needs no answer
}

// Refuse sends an error as JSON.
func (s *Server) Refuse(w http.ResponseWriter, err error) {
	refusal := s.Explain("a request", err)
	s.Reply(w, refusal.Status, refusal)
}

func (s *Server) serveUnknown(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL, Host: r.Host}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		s.Refuse(w, protocol.NotFound.Errorf("there is no such route; %s/openapi.json lists them", protocol.Prefix))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	s.Refuse(w, protocol.WrongMethod.Errorf("this route takes %s, not %.20s", strings.Join(allowed, " or "), r.Method))
}
