package notify_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// choosyReceiver answers a body that holds "poison" with the status, and passes on every other.
func choosyReceiver(t *testing.T, status int) (url string, taken <-chan string) {
	t.Helper()
	bodies := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.Contains(string(body), "poison") {
			w.WriteHeader(status)
			return
		}
		bodies <- string(body)
	}))
	t.Cleanup(server.Close)
	return server.URL, bodies
}

func outwaitThreeFailures(d *Daemon, failing protocol.EventType) {
	for failures := 1; failures <= 3; failures++ {
		awaitNth(d, failures, failing)
		d.Advance(time.Minute)
	}
}

func TestWhatAPersonSetUp_NoTaskBlocksTheirWebhook(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusRequestEntityTooLarge, http.StatusBadRequest, http.StatusForbidden, http.StatusInternalServerError} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			t.Parallel()
			d := Start(t)
			url, taken := choosyReceiver(t, status)
			subscribe(d, url, protocol.TaskCreated)
			worker := d.Worker("worker")
			Call(worker, protocol.AgentsUpdate, protocol.AgentEdit{ID: worker.ID, DisplayName: protocol.Set("poison")})
			task := worker.NewTask("poison", func(f *protocol.TaskFields) { f.Description, f.Labels = "poison", []string{"poison"} })
			d.Operator.NewTask("the next")
			if status == http.StatusInternalServerError {
				outwaitThreeFailures(d, protocol.WebhookFailing)
			}
			Contains(t, <-taken, `"reduced":true`, string(task.ID))
			Contains(t, <-taken, "the next")
			Equal(t, "the inbox", inboxTitles(d), nil)
		})
	}
}

func TestWhatAPersonSetUp_NoQuestionBlocksTheirChannel(t *testing.T) {
	t.Parallel()
	d := Start(t)
	url, taken := choosyReceiver(t, http.StatusInternalServerError)
	addChannel(d.Operator, protocol.WebhookChannel, url)
	worker := d.Worker("worker")
	ask(worker, worker.NewTask("poison"), "poison?")
	ask(worker, worker.NewTask("deploy"), "Now?")
	outwaitThreeFailures(d, protocol.ChannelFailing)
	Contains(t, <-taken, "The question is on the page.", "/answer/")
	Contains(t, <-taken, "Now?")
}
