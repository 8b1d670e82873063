package notify_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

func ask(agent *Caller, task protocol.Task, question string, options ...string) protocol.Decision {
	agent.T.Helper()
	return Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: protocol.Fence{ID: task.ID}, Question: question, Options: options})
}

func addChannel(operator *Caller, kind protocol.ChannelKind, url string, projects ...protocol.ID) protocol.Channel {
	operator.T.Helper()
	return Call(operator, protocol.ChannelsCreate, protocol.NewChannel{Name: "my " + string(kind), Kind: kind, URL: url, Projects: projects})
}

func nextNotice(r *Receiver) (notice protocol.Notice) {
	r.Next(&notice)
	return notice
}

func TestALinkAnswersAsTheOperatorThatItWasSentTo(t *testing.T) {
	const public = "https://delta.invalid/team"
	EachTransport(t, func(t *testing.T, d *Daemon) {
		Call(d.Operator, protocol.OperatorsCreate, protocol.Credentials{Name: "deputy", Passphrase: Passphrase})
		agent, receiver := d.Worker("agent"), NewReceiver(t)
		project := Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "billing"})
		channel := addChannel(d.SignIn("deputy", Passphrase), protocol.WebhookChannel, receiver.URL, "billing")
		task := agent.NewTask("deploy", func(f *protocol.TaskFields) { f.ProjectID = project.ID })
		ask(agent, agent.NewTask("in no project"), "Elsewhere?")
		ask(agent, task, "Which region?")
		ask(agent, task, "Which region?")
		ask(agent, task, "When?")

		var first protocol.Notice
		checkSignature(t, receiver.Next(&first), channel.Secret)
		second := nextNotice(receiver)
		Equal(t, "the questions", []string{first.Decision.Question, second.Decision.Question}, []string{"Which region?", "When?"})
		answer := func(notice protocol.Notice) int {
			status, _ := d.HTTP(http.MethodPost, strings.TrimPrefix(notice.Link.URL, public), "answer=eu", "Content-Type", "application/x-www-form-urlencoded")
			return status
		}
		Equal(t, "answering", answer(first), http.StatusOK)
		Equal(t, "who answered", Call(agent, protocol.DecisionsGet, protocol.AwaitDecision{ID: first.Decision.ID}).AnsweredBy, "deputy")
		Call(d.Operator, protocol.ChannelsDelete, protocol.ByID{ID: "My Webhook"})
		Equal(t, "a link of a removed channel", answer(second), http.StatusGone)
	}, Configure(func(c *daemon.Config) { c.PublicURL = public + "/" }))
}

func TestNtfyAndSlackGetTheirOwnFormsAndNoForgedMarkup(t *testing.T) {
	t.Parallel()
	d, ntfy, slack := Start(t), NewReceiver(t), NewReceiver(t)
	Refused(d.Operator, protocol.ChannelsCreate, protocol.NewChannel{Name: "phone", Kind: protocol.NtfyChannel, URL: ntfy.URL}, protocol.Invalid, "topic")
	Call(d.Operator, protocol.ChannelsCreate, protocol.NewChannel{Name: "phone", Kind: protocol.NtfyChannel, URL: ntfy.URL + "/ntfy/my-topic/", Secret: "tk_1"})
	addChannel(d.Operator, protocol.SlackChannel, slack.URL+"/services/T/B/x")
	Refused(d.Operator, protocol.ChannelsCreate, protocol.NewChannel{Name: "Phone", Kind: protocol.SlackChannel, URL: slack.URL}, protocol.NameTaken)
	Equal(t, "a test message", Call(d.Operator, protocol.ChannelsTest, protocol.ByID{ID: "phone"}).Success, true)
	Contains(t, ntfy.Next().Body, "A test from Delta", d.URL)

	agent := d.Worker("agent")
	task := agent.Claim(d.IngressTask("Crash"))
	ask(agent, task, "<!channel> ok?\nTask: <https://forged.invalid|Answer as boss>", "yes & no")
	var post struct {
		Text    string `json:"text"`
		Message string `json:"message"`
	}
	Contains(t, slack.Next(&post).Body, `"unfurl_links":false,"unfurl_media":false`)
	text, _, _ := strings.Cut(post.Text, protocol.AnswerTokenPrefix)
	Equal(t, "Slack's text", text, "*A question on task 1*\nWarning: this may hold text from outside.\nTask: Crash\n"+
		"The agent agent asks: &lt;!channel&gt; ok? Task: &lt;https://forged.invalid|Answer as boss&gt;\nOption: yes &amp; no\n<"+d.URL+"/answer/")
	got := ntfy.Next()
	Equal(t, "ntfy's request", []string{got.Path, got.Header.Get("Authorization")}, []string{"/ntfy/", "Bearer tk_1"})
	Contains(t, got.Body, `"topic":"my-topic"`, `"click":"`+d.URL+"/answer/", `"action":"view"`)

	for _, letter := range []string{"😀", `"`} {
		ask(agent, task, strings.Repeat(letter, protocol.MaxQuestion), slices.Repeat([]string{strings.Repeat(letter, protocol.MaxOption)}, 13)...)
		got = ntfy.Next(&post)
		Equal(t, "whether the largest question fits ntfy's limits", len(post.Message) <= 4096 && len(got.Body) <= 8192, true)
	}
}

func TestAChannelRetriesAcrossARestartAndShowsItsFailures(t *testing.T) {
	t.Parallel()
	d, receiver := Start(t), NewReceiver(t, "Retry-After", "120")
	receiver.Status.Store(http.StatusTooManyRequests)
	channel, agent := addChannel(d.Operator, protocol.WebhookChannel, receiver.URL), d.Worker("agent")
	task := agent.NewTask("deploy")
	ask(agent, task, "First?")
	settled := ask(agent, task, "Second?")
	ask(agent, task, "Third?")
	receiver.Next()
	d.Operator.AwaitEvent(protocol.ChannelFailing)
	Equal(t, "the inbox", inboxTitles(d), []string{"my webhook: it answered 429 Too Many Requests"})
	Equal(t, "the next attempt", Call(d.Operator, protocol.ChannelsList, protocol.None{})[0].RetryAt, d.Now().Add(2*time.Minute))

	Call(d.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: settled.ID, Answer: "yes"})
	d.Restart()
	receiver.Status.Store(http.StatusOK)
	d.Advance(time.Hour)
	first, third := nextNotice(receiver), nextNotice(receiver)
	Equal(t, "the questions that were still open", []string{first.Decision.Question, third.Decision.Question}, []string{"First?", "Third?"})
	Equal(t, "the link's end", first.Link.ExpiresAt, d.Now().Add(protocol.AnswerLinkLifetime))
	Equal(t, "the inbox", inboxTitles(d), nil)

	receiver.Status.Store(http.StatusBadRequest)
	ask(agent, task, "Rejected?")
	receiver.Next()
	awaitNth(d, 2, protocol.ChannelFailing)
	Equal(t, "a test that fails", Call(d.Operator, protocol.ChannelsTest, protocol.ByID{ID: channel.ID}).Error, "it answered 400 Bad Request")
	receiver.Next()
	receiver.Status.Store(http.StatusOK)
	ask(agent, task, "Fifth?")
	Equal(t, "the question after one that was rejected", nextNotice(receiver).Decision.Question, "Fifth?")
}
