package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"delta/protocol"
	"delta/store"
)

// message is a request that is ready to send.
type message struct {
	event      protocol.EventType
	url        string
	header     http.Header
	body       []byte
	publicOnly bool // a key chose the address
}

func newMessage(r *store.Reader, d *store.Destination, event protocol.EventType, payload any) (*message, error) {
	body, err := protocol.Marshal(payload)
	return &message{
		event: event, url: d.URL, body: body, publicOnly: !r.Actor(d.Owner).IsPerson(),
		header: http.Header{"Content-Type": {"application/json"}, "User-Agent": {"deltad/" + protocol.Version}},
	}, err
}

func signedMessage(r *store.Reader, d *store.Destination, event protocol.EventType, payload any) (*message, error) {
	m, err := newMessage(r, d, event, payload)
	timestamp := r.Now.Time().Format(time.RFC3339)
	mac := hmac.New(sha256.New, []byte(d.Secret))
	mac.Write([]byte(timestamp + "."))
	mac.Write(m.body)
	m.header.Set(protocol.WebhookEventHeader, string(event))
	m.header.Set(protocol.WebhookTimestampHeader, timestamp)
	m.header.Set(protocol.WebhookSignatureHeader, "sha256="+hex.EncodeToString(mac.Sum(nil)))
	return m, err
}

func (s *Service) noticeMessage(r *store.Reader, d *store.Destination, notice protocol.Notice) (*message, error) {
	heading, text := "A test from Delta", "Questions for "+r.Actor(d.Owner).Name+" will come here, with links to "+s.links.PublicURL
	switch {
	case notice.Decision != nil:
		heading, text = fmt.Sprint("A question on task ", notice.Decision.TaskNumber), describe(notice)
	case notice.Review != nil:
		heading, text = fmt.Sprintf("Task %d waits for review", notice.Review.TaskNumber), describeReview(notice.Review)
	case notice.Report != nil:
		heading, text = "Delta's daily report", describeReport(notice.Report, s.db.Zone)
	}
	switch d.Kind {
	case protocol.NtfyChannel:
		return ntfyMessage(r, d, notice, heading, text)
	case protocol.SlackChannel:
		return newMessage(r, d, notice.Event, slackPost(notice, heading, text))
	default:
		return signedMessage(r, d, notice.Event, notice)
	}
}

// describe puts a question in a few lines. Each text that an agent wrote stays on one of them, behind a label of ours.
func describe(notice protocol.Notice) string {
	// ntfy turns more than 4,096 bytes into an attachment, and refuses JSON of more than 8,192.
	const mostBytes, taskLength, questionLength = 3400, 120, 500
	var text string
	if notice.Untrusted {
		text = "Warning: this may hold text from outside.\n"
	}
	asker := notice.Decision.AskedBy
	text += fmt.Sprintf("Task: %s\nThe %s %s asks: %s", protocol.Shorten(protocol.PrintableLine(notice.TaskContent), taskLength),
		asker.Kind, protocol.PrintableLine(asker.Name), protocol.Shorten(protocol.PrintableLine(notice.Decision.Question), questionLength))
	withOptions := text
	for _, option := range notice.Decision.Options {
		withOptions += "\nOption: " + protocol.PrintableLine(option)
	}
	if len(withOptions) > mostBytes { // an option is shown whole or not at all
		return text + "\nIts options are on the page."
	}
	return withOptions
}

type slackMessage struct {
	Text        string `json:"text"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

func slackPost(notice protocol.Notice, heading, text string) slackMessage {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	post := slackMessage{Text: "*" + heading + "*\n" + escape(text)}
	if notice.Link != nil {
		post.Text += "\n<" + escape(notice.Link.URL) + "|Answer as " + escape(notice.Operator) + ">"
	}
	return post
}

type ntfyPost struct {
	Topic    string       `json:"topic"`
	Title    string       `json:"title"`
	Message  string       `json:"message"`
	Priority int          `json:"priority,omitzero"`
	Click    string       `json:"click,omitzero"`
	Actions  []ntfyAction `json:"actions,omitzero"`
}

type ntfyAction struct {
	Action string `json:"action"`
	Label  string `json:"label"`
	URL    string `json:"url"`
}

// ntfyMessage offers no button that answers: a person should see the whole question, and any warning, first.
func ntfyMessage(r *store.Reader, d *store.Destination, notice protocol.Notice, heading, text string) (*message, error) {
	const high = 4
	server, topic, err := splitTopic(d.URL)
	if err != nil {
		return nil, err
	}
	post := ntfyPost{Topic: topic, Title: heading, Message: text}
	if notice.Link != nil {
		post.Priority = high
		post.Click = notice.Link.URL
		post.Actions = []ntfyAction{{Action: "view", Label: "Answer as " + notice.Operator, URL: notice.Link.URL}}
	}
	m, err := newMessage(r, d, notice.Event, post)
	m.url = server
	if d.Secret != "" {
		m.header.Set("Authorization", "Bearer "+d.Secret)
	}
	return m, err
}

var ntfyTopic = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-_A-Za-z0-9]{1,64}$`) })

// splitTopic parts a topic's address, because ntfy takes JSON at the server's root.
func splitTopic(topicURL string) (server, topic string, err error) {
	address, err := url.Parse(topicURL)
	if err == nil {
		address.Path, topic = path.Split(strings.TrimRight(address.Path, "/"))
	}
	if !ntfyTopic().MatchString(topic) {
		return "", "", protocol.Invalid.Errorf("url must end in the ntfy topic, as in https://ntfy.sh/TOPIC; a topic has up to 64 letters, digits, - and _")
	}
	return address.String(), topic, nil
}
