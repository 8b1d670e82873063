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

type pageView struct {
	Decision *protocol.Decision // nil where the link does not work
	Task     *store.Task
	Operator string
	Age      string
	Problem  string
	Draft    string // an answer that was refused, to be corrected

	operator store.ActorNumber
}

func (p page) load(r *http.Request) (pageView, error) {
	return store.Reading(r.Context(), p.server.DB, func(reader *store.Reader) (pageView, error) {
		operator, d, err := redeem(reader, r.PathValue("token"))
		if err != nil {
			return pageView{}, err
		}
		t, err := reader.Task(d.Task)
		return pageView{Decision: new(reader.WireDecision(*d)), Task: t, Operator: operator.Name, operator: operator.Number, Age: protocol.Age(d.CreatedAt, reader.Now)}, err
	})
}

// show changes nothing, because chat apps and mail scanners fetch every link.
func (p page) show(w http.ResponseWriter, r *http.Request) {
	view, err := p.load(r)
	p.render(w, view, err)
}

func (p page) submit(w http.ResponseWriter, r *http.Request) {
	view, err := p.load(r)
	if err == nil {
		view.Draft, err = readAnswer(w, r)
	}
	if err == nil {
		_, err = p.server.Mask(r.Context(), view.operator, &view.Draft)
	}
	if err != nil {
		p.render(w, view, err)
		return
	}
	answered, err := store.Writing(r.Context(), p.server.DB, func(tx *store.Tx) (protocol.Decision, error) {
		operator, d, err := redeem(&tx.Reader, r.PathValue("token"))
		if err != nil {
			return protocol.Decision{}, err
		}
		return answer(tx, operator, protocol.Answer{ID: d.ID, Answer: view.Draft})
	})
	if err == nil {
		view.Decision = &answered
	} else if protocol.CodeOf(err) == protocol.Gone {
		view.Decision = nil
	}
	p.render(w, view, err)
}

func readAnswer(w http.ResponseWriter, r *http.Request) (string, error) {
	if r.ContentLength > protocol.MaxBodyBytes {
		return "", protocol.TooLarge.Errorf("That answer is too long; shorten it to %d characters.", protocol.MaxComment)
	}
	r.Body = http.MaxBytesReader(w, r.Body, protocol.MaxBodyBytes)
	text := strings.ReplaceAll(r.PostFormValue("answer"), "\r\n", "\n")
	return text, protocol.Answer{Answer: text}.Validate()
}

func (p page) render(w http.ResponseWriter, view pageView, err error) {
	status := http.StatusOK
	if err != nil {
		refusal := p.server.Explain("the answer page", err)
		status, view.Problem = refusal.Status, refusal.Message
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
