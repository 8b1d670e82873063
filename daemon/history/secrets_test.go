package history_test

import (
	"net/http"
	"path"
	"strings"
	"testing"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

// everyReading calls each operation that is a GET, with each of the ids wherever it takes one, and joins the replies.
func everyReading(d *Daemon, c *Caller, ids []protocol.ID) string {
	var replies strings.Builder
	for _, op := range protocol.Catalogue() {
		if op.Method() != http.MethodGet {
			continue
		}
		for _, id := range ids {
			_, reply := d.HTTP(http.MethodGet, protocol.Prefix+strings.ReplaceAll(op.Path(), "{id}", string(id))+"?limit=100&q=deploy", "", protocol.KeyHeader, c.Key)
			replies.WriteString(reply)
			if !strings.Contains(op.Path(), "{id}") {
				break
			}
		}
	}
	return replies.String()
}

func TestSecretsStayOut_OfEveryReplyEventAndLog(t *testing.T) {
	const githubToken, ntfyToken, topic, slackPath = "planted-github-token", "planted-ntfy-token", "planted-topic", "planted-slack-path"
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent, admin, receiver, failing := d.Worker("agent"), d.Agent("admin", protocol.Admin), NewReceiver(t), NewReceiver(t)
		failing.Status.Store(http.StatusBadGateway)
		rotated := Call(d.Operator, protocol.AgentsRotateKey, protocol.ByID{ID: d.Worker("rotated").ID})
		hook := Call(d.Operator, protocol.WebhooksCreate, protocol.NewWebhook{URL: failing.URL})
		source := Call(admin, protocol.SourcesCreate, protocol.NewSource{SourceSettings: protocol.SourceSettings{Name: "ci", Template: protocol.TaskTemplate{Content: "Build"}}})
		signed := Call(d.Operator, protocol.ChannelsCreate, protocol.NewChannel{Name: "signed", Kind: protocol.WebhookChannel, URL: receiver.URL})
		ntfy := Call(d.Operator, protocol.ChannelsCreate, protocol.NewChannel{Name: "phone", Kind: protocol.NtfyChannel, URL: failing.URL + "/" + topic, Secret: ntfyToken})
		// TLS to a plain server fails with an error of the kind that quotes the address.
		slack := Call(d.Operator, protocol.ChannelsCreate, protocol.NewChannel{
			Name: "chat", Kind: protocol.SlackChannel, URL: strings.Replace(failing.URL, "http:", "https:", 1) + "/" + slackPath,
		})

		task := agent.Claim(d.Operator.NewTask("deploy"))
		asked := Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: task.Fence(), Question: "Go on?"})
		var notice protocol.Notice
		receiver.Next(&notice)
		link := Call(d.Operator, protocol.DecisionsLink, protocol.ByID{ID: asked.ID})
		for _, id := range []protocol.ID{ntfy.ID, slack.ID} {
			d.Operator.AwaitEvent(protocol.ChannelFailing, func(e protocol.Event) bool { return strings.Contains(string(e.Data), string(id)) })
		}
		d.Operator.AwaitEvent(protocol.WebhookFailing)
		status, shown := d.HTTP(http.MethodPost, strings.TrimPrefix(link.URL, d.URL), "answer=yes", "Content-Type", "application/x-www-form-urlencoded")
		Equal(t, "answering", status, http.StatusOK)

		ids := []protocol.ID{task.ID, asked.ID, agent.ID, rotated.ID, hook.ID, source.ID, signed.ID, ntfy.ID, slack.ID}
		for _, caller := range []*Caller{agent, admin, d.Operator} {
			shown += everyReading(d, caller, ids)
		}
		shown += string(encoded(t, Call(agent, protocol.TasksBriefing, protocol.BriefingRequest{ID: task.ID}))) + download(d.Operator, protocol.ExportPath) + d.Log()
		Contains(t, shown, "Go on?", "channel.failing", "502 Bad Gateway", `"name":"ci"`)

		hashed := []string{agent.Key, admin.Key, rotated.APIKey, d.Operator.Key, Passphrase, path.Base(link.URL), path.Base(notice.Link.URL), githubToken}
		for _, secret := range append([]string{hook.Secret, source.Secret, signed.Secret, ntfyToken, topic, slackPath}, hashed...) {
			Equal(t, "whether "+secret+" was shown", strings.Contains(shown, secret), false)
		}
		stored := storedBytes(d) + download(d.Operator, protocol.ExportPath+"?with_secrets=true")
		for _, secret := range hashed {
			Equal(t, "whether "+secret+" is stored", strings.Contains(stored, secret), false)
		}
	}, Configure(func(c *daemon.Config) { c.GitHubToken = githubToken }))
}
