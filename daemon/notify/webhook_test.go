package notify_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func subscribe(d *Daemon, url string, events ...protocol.EventType) protocol.Webhook {
	d.T.Helper()
	return Call(d.Operator, protocol.WebhooksCreate, protocol.NewWebhook{URL: url, Events: events})
}

func checkSignature(t *testing.T, got Received, secret string) {
	t.Helper()
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(got.Header.Get("X-Delega-Timestamp") + "." + got.Body))
	Equal(t, "the signature", got.Header.Get("X-Delega-Signature"), fmt.Sprintf("sha256=%x", mac.Sum(nil)))
}

// awaitNth waits until the history holds n events of a type.
func awaitNth(d *Daemon, n int, kind protocol.EventType) {
	d.T.Helper()
	d.Operator.AwaitEvent(kind, func(e protocol.Event) bool {
		if e.Type == kind && n > 0 {
			n--
		}
		return n == 0
	})
}

// nextEvent describes the next delivery by its event and its task.
func nextEvent(r *Receiver) string {
	var payload protocol.WebhookPayload
	r.Next(&payload)
	return string(payload.Event) + " " + payload.Task.Content
}

func inboxTitles(d *Daemon) (titles []string) {
	d.T.Helper()
	for _, item := range Call(d.Operator, protocol.InboxList, protocol.None{}) {
		if item.Kind == protocol.InboxWebhook || item.Kind == protocol.InboxChannel {
			titles = append(titles, item.Title)
		}
	}
	return titles
}

func TestAWebhookGetsSignedEventsInOrder(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent, receiver := d.Worker("agent"), NewReceiver(t)
		agent.NewTask("too early")
		hook := subscribe(d, receiver.URL+"/hook", protocol.TaskCompleted, protocol.TaskCreated, protocol.TaskDeleted)
		task := agent.Claim(agent.NewTask("deploy", func(f *protocol.TaskFields) { f.Description = "the details" }))
		Call(agent, protocol.TasksComplete, protocol.Completion{Fence: task.Fence()})

		var payload protocol.WebhookPayload
		got := receiver.Next(&payload)
		checkSignature(t, got, hook.Secret)
		Equal(t, "the request", []string{got.Path, got.Header.Get("X-Delega-Event"), got.Header.Get("X-Delega-Timestamp"), payload.Task.Content, payload.Agent.Name},
			[]string{"/hook", "task.created", "2026-06-10T12:00:00Z", "deploy", "agent"})
		Equal(t, "the second", nextEvent(receiver), "task.completed deploy")
		Call(d.Operator, protocol.TasksDelete, protocol.Fence{ID: task.ID})
		deleted := receiver.Next().Body
		Contains(t, deleted, `"event":"task.deleted"`, `"agent":null`, `"kind":"operator"`)
		Lacks(t, deleted, "the details")

		log := Call(d.Operator, protocol.WebhooksDeliveries, protocol.DeliveryFilter{ID: hook.ID})
		oldest := log[len(log)-1]
		Equal(t, "the log", []any{oldest.WebhookID, oldest.Success, *oldest.StatusCode, string(oldest.Payload)}, []any{hook.ID, true, 200, got.Body})
		Equal(t, "webhooks in the usage report", Call(agent, protocol.FiguresUsage, protocol.None{}).WebhookCount, 1)
	})
}

func TestAFailingWebhookBacksOffStopsAndLosesNothing(t *testing.T) {
	t.Parallel()
	d, receiver := Start(t), NewReceiver(t)
	receiver.Status.Store(http.StatusInternalServerError)
	hook := subscribe(d, receiver.URL, protocol.TaskCreated)
	d.Operator.NewTask("first")
	d.Operator.NewTask("second")
	var pauses []float64
	for failures := 1; failures <= protocol.MaxWebhookFailures; failures++ {
		Equal(t, "the attempt", nextEvent(receiver), "task.created first")
		if failures%4 == 0 || failures == protocol.MaxWebhookFailures {
			Equal(t, "the attempt without the text", nextEvent(receiver), "task.created Task 1 (its text was refused)")
		}
		awaitNth(d, failures, protocol.WebhookFailing)
		if failures == 3 {
			d.Restart()
		}
		if state := Call(d.Operator, protocol.WebhooksList, protocol.None{})[0]; state.Active {
			pause := state.RetryAt.Sub(d.Now())
			d.Advance(pause - time.Millisecond)
			Equal(t, "attempts before the pause is over", receiver.Unread(), 0)
			d.Advance(time.Millisecond)
			pauses = append(pauses, pause.Seconds())
		}
	}
	Equal(t, "pauses", pauses, []float64{1, 3, 9, 27, 81, 243, 600, 600, 600})
	Equal(t, "the inbox", inboxTitles(d), []string{receiver.URL + ": it answered 500 Internal Server Error"})

	receiver.Status.Store(http.StatusNoContent)
	Equal(t, "failures once it is on again", Call(d.Operator, protocol.WebhooksUpdate, protocol.WebhookEdit{ID: hook.ID, Active: new(true)}).FailureCount, 0)
	Equal(t, "what was owed", []string{nextEvent(receiver), nextEvent(receiver)}, []string{"task.created first", "task.created second"})
	Equal(t, "the inbox", inboxTitles(d), nil)
}

func TestAHungReceiverDelaysNobodyAndIsServedAgainAfterARestart(t *testing.T) {
	t.Parallel()
	arrivals, release := make(chan struct{}, 10), make(chan struct{})
	hung := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		arrivals <- struct{}{}
		<-release
	}))
	defer hung.Close()
	defer close(release)
	d, quick := Start(t), NewReceiver(t)
	slow := subscribe(d, hung.URL)
	subscribe(d, quick.URL)
	d.Operator.NewTask("first")
	<-arrivals
	d.Operator.NewTask("second")
	Equal(t, "the quick one's", []string{nextEvent(quick), nextEvent(quick)}, []string{"task.created first", "task.created second"})
	d.Restart()
	<-arrivals
	Equal(t, "attempts that ended", Call(d.Operator, protocol.WebhooksDeliveries, protocol.DeliveryFilter{ID: slow.ID}), nil)
}

func TestTheLogDoesNotBringBackATextErasedInFlight(t *testing.T) {
	t.Parallel()
	d := Start(t)
	erasing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := protocol.HistoryErase.Call(r.Context(), d.Operator, protocol.Erasure{Text: "zyzzyva"}); err != nil {
			t.Error(err)
		}
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer erasing.Close()
	hook := subscribe(d, erasing.URL)
	d.Operator.NewTask("holds zyzzyva")
	d.Operator.AwaitEvent(protocol.WebhookFailing)
	Lacks(t, string(Call(d.Operator, protocol.WebhooksDeliveries, protocol.DeliveryFilter{ID: hook.ID})[0].Payload), "zyzzyva")
}

func TestARedirectIsAFailure(t *testing.T) {
	t.Parallel()
	d, elsewhere := Start(t), NewReceiver(t)
	receiver := NewReceiver(t, "Location", elsewhere.URL)
	receiver.Status.Store(http.StatusTemporaryRedirect)
	subscribe(d, receiver.URL)
	d.Operator.NewTask("deploy")
	Contains(t, string(d.Operator.AwaitEvent(protocol.WebhookFailing).Data), "307")
	Equal(t, "requests that followed it", elsewhere.Unread(), 0)
}

func TestEventsThatAreNewlyWantedStartFromNow(t *testing.T) {
	t.Parallel()
	d, receiver := Start(t), NewReceiver(t)
	hook := subscribe(d, receiver.URL, protocol.TaskDeleted)
	d.Operator.NewTask("before")
	Call(d.Operator, protocol.WebhooksUpdate, protocol.WebhookEdit{ID: hook.ID, Events: protocol.Set([]protocol.EventType{protocol.TaskCreated})})
	d.Operator.NewTask("after")
	Equal(t, "the first delivery", nextEvent(receiver), "task.created after")
}

// No event that these webhooks want ever happens while their owner may be served, so nothing is sent.
func TestAKeysPowerOverWebhooksIsBounded(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		admin, receiver := d.Agent("admin", protocol.Admin), NewReceiver(t)
		Refused(admin, protocol.WebhooksCreate, protocol.NewWebhook{URL: receiver.URL}, protocol.Invalid, "HTTPS and public")
		Refused(admin, protocol.WebhooksCreate, protocol.NewWebhook{URL: "ftp://hooks.invalid"}, protocol.Invalid, "https://")
		Refused(admin, protocol.WebhooksCreate, protocol.NewWebhook{URL: "https://hooks.invalid", Events: []protocol.EventType{protocol.AnswerLinkMade}}, protocol.Invalid, "task.created")

		persons := subscribe(d, receiver.URL+"/private-path", protocol.TaskLinked)
		Refused(admin, protocol.WebhooksUpdate, protocol.WebhookEdit{ID: persons.ID, Active: new(false)}, protocol.Forbidden, "only a person")
		Refused(admin, protocol.WebhooksDelete, protocol.ByID{ID: persons.ID}, protocol.Forbidden, "only a person")
		Equal(t, "a person's address", Call(admin, protocol.WebhooksList, protocol.None{})[0].URL, receiver.URL+"/…")

		own := Call(admin, protocol.WebhooksCreate, protocol.NewWebhook{URL: "https://hooks.invalid/a", Events: []protocol.EventType{protocol.TaskDeleted}})
		Refused(admin, protocol.WebhooksUpdate, protocol.WebhookEdit{ID: own.ID, URL: protocol.Set(receiver.URL)}, protocol.Invalid, "HTTPS and public")
		outside := admin.Claim(d.IngressTask("alert"))
		Refused(admin, protocol.WebhooksCreate, protocol.NewWebhook{URL: own.URL, Events: own.Events}, protocol.Forbidden, "ingress work")
		Call(admin, protocol.TasksRelease, protocol.Release{Fence: outside.Fence()})
		resent := protocol.WebhookEdit{ID: own.ID, URL: protocol.Set(own.URL), Active: new(true)}
		Equal(t, "the owner after a person's edit", Call(d.Operator, protocol.WebhooksUpdate, resent).Owner.Name, "admin")

		Call(d.Operator, protocol.AgentsUpdate, protocol.AgentEdit{ID: admin.ID, Role: protocol.Worker})
		Call(d.Operator, protocol.TasksDelete, protocol.Fence{ID: d.Operator.NewTask("confidential").ID})
		Contains(t, string(d.Operator.AwaitEvent(protocol.WebhookDisabled).Data), "no longer an admin")
		Equal(t, "attempts", Call(d.Operator, protocol.WebhooksDeliveries, protocol.DeliveryFilter{ID: own.ID}), nil)
		Refused(d.Operator, protocol.WebhooksUpdate, resent, protocol.Conflict, "no longer an admin")
	})
}

func TestAWebhookCanBeSentATestMessage(t *testing.T) {
	t.Parallel()
	d, receiver := Start(t), NewReceiver(t)
	hook := subscribe(d, receiver.URL, protocol.TaskCreated)
	Equal(t, "delivered", Call(d.Operator, protocol.WebhooksTest, protocol.ByID{ID: hook.ID}).Success, true)
	var notice protocol.Notice
	checkSignature(t, receiver.Next(&notice), hook.Secret)
	Equal(t, "its event", notice.Event, protocol.WebhookTested)
}
