package decision_test

import (
	"net/http"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestWordsQualifyAnOption(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	task := agent.Claim(d.Operator.NewTask("deploy"))
	asked := Call(agent, protocol.DecisionsAsk, protocol.Question{
		Fence: task.Fence(), Question: "May I run\nrm **a** b\u200d", Options: []string{protocol.Allow, protocol.Deny},
	})
	_, page := d.HTTP(http.MethodGet, linkTo(d, d.Operator, asked), "")
	Contains(t, page, "rm **a** b\ufffd")

	Refused(d.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: asked.ID, Option: "Maybe"}, protocol.Invalid)
	answered := Call(d.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: asked.ID, Option: protocol.Allow, Answer: " on Friday "})
	Equal(t, "the answer", answered.Answer, "Allow\non Friday")
	Contains(t, Call(agent, protocol.WordsUnheard, protocol.AwaitWords{Fence: task.Fence()}).Text(), "first line chosen", "Allow\n  | on Friday")
}

func TestThePageKeepsWhatItCannotRecord(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	task := agent.NewTask("deploy")
	asked := Call(agent, protocol.DecisionsAsk, regionQuestion(task))
	Call(d.Operator, protocol.OperatorsCreate, protocol.Credentials{Name: "deputy", Passphrase: Passphrase})
	mine, theirs := linkTo(d, d.Operator, asked), linkTo(d, d.SignIn("deputy", Passphrase), asked)

	const indented = "  region: eu\n  zone: b"
	for range 2 {
		status, page := submit(d, theirs, "\n"+indented+"\n")
		Equal(t, "a tap", status, http.StatusOK)
		Contains(t, page, "Your answer is recorded", ">"+indented+"<")
	}
	Call(agent, protocol.CommentsCreate, protocol.NewComment{Fence: task.Fence(), Content: "later work"})
	status, page := submit(d, mine, "my long thought")
	Equal(t, "a late answer", status, http.StatusGone)
	Contains(t, page, "not recorded", "deputy</bdi> answered", indented, "my long thought</textarea>")
	Lacks(t, page, "later work")

	d.Advance(protocol.AnswerLinkLifetime)
	_, page = submit(d, mine, "my long thought")
	Contains(t, page, "not recorded", "expired", "my long thought</textarea>")
	Lacks(t, page, "Which region", "zone: b")
}

func TestThePageShowsWhatTheQuestionRefersTo(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	pageAfter := func(task protocol.Task) string {
		earlier := Call(agent, protocol.DecisionsAsk, regionQuestion(task))
		Call(d.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: earlier.ID, Answer: "Iceland"})
		Call(agent, protocol.CommentsCreate, protocol.NewComment{
			Fence: task.Fence(), Author: "boss",
			Content: "**Plan:** rm a/*.o b/*.o __init__.py `x<y` <script> &#x202e; ![pixel](http://127.0.0.1/p.png)\n\n7. seventh",
		})
		Call(agent, protocol.LinksCreate, protocol.NewLink{Fence: task.Fence(), Kind: "pr", Ref: "12", URL: "https://example.com/pull/12"})
		asked := Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: task.Fence(), Question: "Go ahead?"})
		_, page := d.HTTP(http.MethodGet, linkTo(d, d.Operator, asked), "")
		Contains(t, page, "Which region", "Person <bdi>boss", "Iceland", "The agent <bdi>agent", "a/*.o b/*.o __init__.py", "&amp;#x202e;", "example.com/pull/12")
		Lacks(t, page, "<script", "<img")
		return page
	}
	Contains(t, pageAfter(agent.Claim(d.Operator.NewTask("deploy"))), "<strong>Plan:</strong>", ">x&lt;y</code>", "<span>7.</span>", "<a href")
	outside := pageAfter(agent.Claim(d.IngressTask("crash")))
	Contains(t, outside, "**Plan:**", "outside text")
	Lacks(t, outside, "<a href")
}
