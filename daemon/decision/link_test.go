package decision_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// linkTo returns the path of a new answer link.
func linkTo(d *Daemon, operator *Caller, asked protocol.Decision) string {
	d.T.Helper()
	return strings.TrimPrefix(Call(operator, protocol.DecisionsLink, protocol.ByID{ID: asked.ID}).URL, d.URL)
}

func submit(d *Daemon, link, answer string) (int, string) {
	d.T.Helper()
	return d.HTTP(http.MethodPost, link, url.Values{"answer": {answer}}.Encode(), "Content-Type", "application/x-www-form-urlencoded")
}

func statusOf(status int, _ string) int { return status }

func TestHumanMeansHuman_OnlyTheFormsPostAnswers(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent, admin := d.Worker("agent"), d.Agent("admin", protocol.Admin)
		task := agent.Claim(d.Operator.NewTask("deploy"))
		asked := Call(agent, protocol.DecisionsAsk, regionQuestion(task))
		for _, key := range []*Caller{agent, admin} {
			Refused(key, protocol.DecisionsLink, protocol.ByID{ID: asked.ID}, protocol.Forbidden)
			Refused(key, protocol.DecisionsAnswer, protocol.Answer{ID: asked.ID, Answer: "us"}, protocol.Forbidden)
			Refused(key, protocol.ChannelsCreate, protocol.NewChannel{Name: "mine", Kind: protocol.WebhookChannel, URL: d.URL}, protocol.Forbidden)
			Refused(key, protocol.OperatorsCreate, protocol.Credentials{Name: "me", Passphrase: Passphrase}, protocol.Forbidden)
		}
		Call(d.Operator, protocol.OperatorsCreate, protocol.Credentials{Name: "deputy", Passphrase: Passphrase})
		link, other := linkTo(d, d.SignIn("deputy", Passphrase), asked), linkTo(d, d.Operator, asked)

		history := Call(d.Operator, protocol.HistoryVerify, protocol.VerifyHistory{}).Head
		for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodGet} {
			Equal(t, method, statusOf(d.HTTP(method, link+"?answer=us", "")), http.StatusOK)
		}
		Equal(t, "an answer in the address", statusOf(d.HTTP(http.MethodPost, link+"?answer=us", "")), http.StatusBadRequest)
		Equal(t, "a blank answer", statusOf(submit(d, link, " ")), http.StatusBadRequest)
		Equal(t, "an unknown token", statusOf(submit(d, link+"x", "us")), http.StatusNotFound)
		status, page := submit(d, link, strings.Repeat("long ", 1001))
		Contains(t, page, "shorten it to 5000", "long long </textarea>")
		Equal(t, "a long answer", status, http.StatusBadRequest)
		Equal(t, "the history", Call(d.Operator, protocol.HistoryVerify, protocol.VerifyHistory{}).Head, history)

		Equal(t, "the answer", statusOf(submit(d, link, "eu,\r\nfor now")), http.StatusOK)
		fact := Call(agent, protocol.ContextFacts, protocol.ByID{ID: task.ID})[0]
		Equal(t, "the fact", []string{fact.Key, string(fact.Source), fact.AuthorName}, []string{"decision_1", "human_stated", "deputy"})
		comment := agent.Get(task.ID).Comments[0]
		Equal(t, "the comment", []string{comment.Content, comment.By.Name}, []string{"eu,\nfor now", "deputy"})
		for _, spent := range []string{link, other} {
			status, page := d.HTTP(http.MethodGet, spent, "")
			Contains(t, page, "Which region", "for now", "deputy</bdi> answered this")
			Equal(t, "a spent link", []int{status, statusOf(submit(d, spent, "us"))}, []int{http.StatusGone, http.StatusGone})
		}
		Refused(d.Operator, protocol.DecisionsLink, protocol.ByID{ID: asked.ID}, protocol.AlreadyAnswered)
	})
}

func TestOfManyRacingLinksOneAnswers(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	asked := Call(agent, protocol.DecisionsAsk, regionQuestion(agent.NewTask("deploy")))
	links, statuses := []string{linkTo(d, d.Operator, asked), linkTo(d, d.Operator, asked)}, make([]int, 24)
	var racing sync.WaitGroup
	for i := range statuses {
		racing.Go(func() { statuses[i], _ = submit(d, links[i%2], fmt.Sprint("answer ", i)) })
	}
	racing.Wait()
	answer := Call(agent, protocol.DecisionsGet, protocol.AwaitDecision{ID: asked.ID}).Answer
	for i, status := range statuses {
		want := http.StatusGone
		if string(answer) == fmt.Sprint("answer ", i) {
			want = http.StatusOK
		}
		Equal(t, fmt.Sprint("racer ", i), status, want)
	}
	Equal(t, "facts written", len(Call(agent, protocol.ContextHistory, protocol.FactHistoryQuery{ID: asked.TaskID}).Entries), 1)
}

func TestALinkOutlivesARestartButNotItsTimeOrItsOwner(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	asked := Call(agent, protocol.DecisionsAsk, regionQuestion(agent.NewTask("deploy")))
	lapsing := linkTo(d, d.Operator, asked)
	d.Advance(time.Hour)
	Call(d.Operator, protocol.OperatorsCreate, protocol.Credentials{Name: "deputy", Passphrase: Passphrase})
	fresh, deputys := linkTo(d, d.Operator, asked), linkTo(d, d.SignIn("deputy", Passphrase), asked)
	Call(d.Operator, protocol.OperatorsDelete, protocol.ByID{ID: "deputy"})
	d.Stop()
	d.Clock.Jump(protocol.AnswerLinkLifetime - time.Hour)
	d.Resume()

	for _, dead := range []string{lapsing, deputys} {
		status, page := submit(d, dead, "us")
		Contains(t, page, "expired", "still open")
		Equal(t, "a dead link", status, http.StatusGone)
	}
	Equal(t, "the question", Call(agent, protocol.DecisionsGet, protocol.AwaitDecision{ID: asked.ID}).Status, protocol.Pending)
	Equal(t, "a live link, twice", []int{statusOf(submit(d, fresh, "eu")), statusOf(submit(d, fresh, "us"))}, []int{http.StatusOK, http.StatusGone})
	d.Restart()
	Equal(t, "the answer", Call(agent, protocol.DecisionsGet, protocol.AwaitDecision{ID: asked.ID}).Answer, "eu")
}

func TestSecretsStayOut_ThePageKeepsItsTokenToItself(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	link := linkTo(d, d.Operator, Call(agent, protocol.DecisionsAsk, regionQuestion(agent.NewTask("deploy"))))
	for _, path := range []string{link, "/v1" + link, link + "x"} {
		response, err := http.Head(d.URL + path)
		Must(t, err)
		Must(t, response.Body.Close())
		Equal(t, "headers", []string{response.Header.Get("Cache-Control"), response.Header.Get("Referrer-Policy")}, []string{"no-store", "no-referrer"})
		Contains(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
	}
	_, form := d.HTTP(http.MethodGet, link, "")
	_, receipt := submit(d, link, "eu")
	Lacks(t, form+receipt+d.Log(), strings.TrimPrefix(link, protocol.AnswerPath), "Outside text")
}
