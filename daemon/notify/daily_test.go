package notify_test

import (
	"testing"
	"time"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestAChannelGetsOneReportADay(t *testing.T) {
	t.Parallel()
	d := Start(t, Configure(func(c *daemon.Config) { c.Timezone = "Asia/Kathmandu" }))
	zone, err := protocol.LoadZone("Asia/Kathmandu")
	Must(t, err)
	agent, receiver := d.Worker("agent"), NewReceiver(t)
	timeIn := func(wait time.Duration) string { return d.Now().Add(wait).Time().In(zone).Format(protocol.TimeOfDay) }
	Refused(d.Operator, protocol.ChannelsCreate, protocol.NewChannel{Name: "x", Kind: protocol.WebhookChannel, URL: receiver.URL, ReportAt: "25:00"}, protocol.Invalid)
	Call(d.Operator, protocol.ChannelsCreate, protocol.NewChannel{Name: "daily", Kind: protocol.WebhookChannel, URL: receiver.URL, ReportAt: timeIn(time.Hour)})
	Call(agent, protocol.TasksComplete, protocol.Completion{Fence: new(agent.Claim(agent.NewTask("first"))).Fence()})

	d.Advance(time.Hour)
	first := nextNotice(receiver)
	Equal(t, "what was finished", first.Report.Finished[0].Title, "first")

	// A question comes in order, so it shows that no second report came before it.
	Call(d.Operator, protocol.ChannelsUpdate, protocol.ChannelEdit{ID: "daily", ReportAt: protocol.Set(timeIn(time.Minute))})
	d.Advance(2 * time.Minute)
	ask(agent, agent.NewTask("deploy"), "When?")
	notice := nextNotice(receiver)
	for notice.Timestamp == first.Timestamp { // the edit may have cut in before the delivery was recorded
		notice = nextNotice(receiver)
	}
	Equal(t, "the next message", notice.Event, protocol.DecisionAsked)

	d.Stop()
	d.Clock.Jump(72 * time.Hour)
	d.Resume()
	for notice.Report == nil {
		notice = nextNotice(receiver)
	}
	Equal(t, "where the next report starts", notice.Report.Since, first.Timestamp)
	ask(agent, agent.NewTask("deploy again"), "Where?")
	Equal(t, "the message after three days' one report", nextNotice(receiver).Event, protocol.DecisionAsked)
}

func TestAChannelIsToldOfReviewsOnRequest(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent, receiver := d.Worker("agent"), NewReceiver(t)
	reportAt := d.Now().Add(time.Hour).Time().Format(protocol.TimeOfDay)
	Call(d.Operator, protocol.ChannelsCreate, protocol.NewChannel{Name: "team", Kind: protocol.SlackChannel, URL: receiver.URL, Reviews: true, ReportAt: reportAt})
	Call(agent, protocol.TasksComplete, protocol.Completion{Fence: new(agent.Claim(d.IngressTask("<!channel> crash"))).Fence(), Review: true})

	var post struct {
		Text string `json:"text"`
	}
	receiver.Next(&post)
	Contains(t, post.Text, "Task 1 waits for review", "[outside text] &lt;!channel&gt; crash")
	d.Advance(time.Hour)
	receiver.Next(&post)
	Contains(t, post.Text, "daily report", "1 waiting for you", "#1 review: [outside text] &lt;!channel&gt; crash", "Cost: none reported")
}
