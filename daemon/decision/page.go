package decision

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"strings"
	"sync"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"printable": protocol.Printable[string],
		"code":      protocol.PrintableCode[string],
		"markdown":  markdownHTML,
		"style":     func() template.CSS { return template.CSS(pageStyle) },
	}).Parse(pageSource))
})

// The page may load nothing and run nothing, so no third party can learn its address.
var pagePolicy = sync.OnceValue(func() string {
	hash := sha256.Sum256([]byte(pageStyle))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) +
		"'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
})

// page serves answer links. The token is in its address, so it never logs or repeats that.
type page struct{ server *api.Server }

// show changes nothing, because chat apps and mail scanners fetch every link.
func (p page) show(w http.ResponseWriter, r *http.Request) {
	view, err := p.load(r)
	p.render(w, view, err)
}

func (p page) load(r *http.Request) (pageView, error) {
	return store.Reading(r.Context(), p.server.DB, func(reader *store.Reader) (pageView, error) {
		return loadView(reader, r.PathValue("token"))
	})
}

// submit answers, and then shows how things stand. Whatever goes wrong, the page gives back what was typed.
func (p page) submit(w http.ResponseWriter, r *http.Request) {
	draft, formErr := readAnswer(w, r)
	view, err := p.load(r)
	if err == nil {
		err = formErr
	}
	if err == nil {
		view, err = p.record(r, view, draft)
	}
	view.Draft = draft
	view.Submitted = true
	view.Recorded = err == nil
	p.render(w, view, err)
}

// record takes a repeat of the recorded answer, as after a double tap, for a success.
func (p page) record(r *http.Request, view pageView, in protocol.Answer) (pageView, error) {
	if _, err := p.server.Mask(r.Context(), view.operator, &in.Answer); err != nil {
		return view, err
	}
	_, refusal := store.Writing(r.Context(), p.server.DB, func(tx *store.Tx) (protocol.Decision, error) {
		operator, d, err := redeem(&tx.Reader, r.PathValue("token"))
		if err != nil {
			return protocol.Decision{}, err
		}
		if d.Status == protocol.Answered && d.AnsweredBy == operator.Number && d.Answer == in.Text() {
			return protocol.Decision{}, nil
		}
		in.ID = d.ID
		return answer(tx, operator, in)
	})
	view, err := p.load(r)
	if err != nil {
		return view, err
	}
	return view, refusal
}

func readAnswer(w http.ResponseWriter, r *http.Request) (protocol.Answer, error) {
	if r.ContentLength > protocol.MaxBodyBytes {
		return protocol.Answer{}, protocol.TooLarge.Errorf("That answer is too long; go back, and shorten it to %d characters.", protocol.MaxComment)
	}
	r.Body = http.MaxBytesReader(w, r.Body, protocol.MaxBodyBytes)
	in := protocol.Answer{Option: r.PostFormValue("option"), Answer: strings.ReplaceAll(r.PostFormValue("answer"), "\r\n", "\n")}
	if in.Text() == "" {
		return in, protocol.Invalid.Errorf("choose an option or write an answer first.")
	}
	return in, in.Validate()
}

func (p page) render(w http.ResponseWriter, view pageView, err error) {
	status := http.StatusOK
	if err != nil {
		refusal := p.server.Explain("the answer page", err)
		status = refusal.Status
		view.Problem = refusal.Message
	}
	if view.Spent() && !view.Recorded {
		status = http.StatusGone
	}
	for name, value := range map[string]string{
		"Content-Type": "text/html; charset=utf-8", "Content-Security-Policy": pagePolicy(), "Cache-Control": "no-store",
		"Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff", "X-Robots-Tag": "noindex, nofollow",
	} {
		w.Header().Set(name, value)
	}
	w.WriteHeader(status)
	_ = pageTemplate().Execute(w, view) // fails only where the reader has left
}
