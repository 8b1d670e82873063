package ingress_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func signed(d *Daemon, source protocol.Source, body string) string {
	d.T.Helper()
	status, _ := d.Deliver(source, body)
	return fmt.Sprint(status, " ", latest(d, source).Status)
}

func titles(d *Daemon) (all []string) {
	d.T.Helper()
	for _, task := range Call(d.Operator, protocol.TasksList, protocol.TaskFilter{}).Items {
		all = append(all, task.Content)
	}
	return all
}

func filtered(t *testing.T, lines ...string) func(*protocol.NewSource) {
	return func(s *protocol.NewSource) {
		for _, line := range lines {
			filter, err := protocol.ParseFilter(line)
			Must(t, err)
			s.Filters = append(s.Filters, filter)
		}
	}
}

func TestTheSourceRoutesAndThePayloadOnlySpeaks(t *testing.T) {
	t.Parallel()
	d := Start(t)
	fixer := d.Worker("fixer")
	d.Worker("other")
	project := Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "Shop"})
	source := d.Operator.NewSource("ci", func(s *protocol.NewSource) {
		s.Project, s.Assignee = "shop", "fixer"
		s.Template = protocol.TaskTemplate{
			Content: "{{jobs.1.name}} {{id}} {{ok}} [{{jobs}}{{none}}{{missing}}{{jobs.#}}{{id.0}}]", Description: "{{log}}", Priority: new(2), Labels: []string{"ci"},
		}
	})
	const payload = `{"jobs":[{},{"name":"two\nlines {{id}}"}],"id":12345678901234567891,"ok":false,"none":null,"log":"a\u0000b\ud800",
		"priority":1,"labels":["x"],"assigned_to_agent_id":"other","project_id":null,"source_ingress_id":null}`
	preview := Call(d.Operator, protocol.SourcesTest, protocol.SourceTest{ID: "ci", Payload: payload})
	Equal(t, "tasks after a test", titles(d), nil)
	task := d.Ingest(source, payload)
	Equal(t, "the task", []any{task.Content, task.Description, task.Priority, task.Labels, task.ProjectID, task.AssignedTo, task.SourceIngress},
		[]any{"two lines {{id}} 12345678901234567891 false []", protocol.Text("a\ufffdb\ufffd"), 2, []string{"ci", "ingress"}, project.ID, fixer.ID, source.ID})
	Equal(t, "the test's task", preview.Tasks, []protocol.TaskFields{{
		Content: task.Content, Description: string(task.Description), Priority: new(2), Labels: task.Labels, ProjectID: "Shop", AssignedTo: "fixer",
	}})

	Call(d.Operator, protocol.TasksDelete, protocol.Fence{ID: task.ID})
	Call(d.Operator, protocol.AgentsDelete, protocol.ByID{ID: fixer.ID})
	Call(d.Operator, protocol.ProjectsDelete, protocol.ByID{ID: project.ID})
	d.Worker("fixer")
	task = d.Ingest(source, `{"id":2}`)
	Equal(t, "the route once its ends are gone", []protocol.ID{task.ProjectID, task.AssignedTo}, []protocol.ID{"", ""})
}

func TestFiltersAreStrictAboutType(t *testing.T) {
	t.Parallel()
	d := Start(t)
	const payload = `{"n":1.0,"s":"1","yes":true,"none":null,"list":[],"id":9007199254740993}`
	for line, passes := range map[string]bool{
		"n eq 1": true, `n eq "1"`: false, `s eq "1"`: true, "s eq 1": false, "s neq 1": true, "yes eq true": true, `yes eq "true"`: false,
		"id eq 9007199254740992": false, "missing neq x": true, `missing eq ""`: false,
		"list exists": true, "none exists": false, "missing not_exists": true, "n not_exists": false,
	} {
		source := d.Operator.NewSource(line, with("", ""), filtered(t, line))
		preview := Call(d.Operator, protocol.SourcesTest, protocol.SourceTest{ID: source.ID, Payload: payload})
		Equal(t, line, len(preview.Tasks) == 1, passes)
		if !passes {
			Contains(t, string(preview.Detail), line)
		}
	}
}

func TestASourceCannotTakeAnothersName(t *testing.T) {
	t.Parallel()
	d := Start(t)
	ci := d.Operator.NewSource("ci")
	other := d.Operator.NewSource("other")
	Refused(d.Operator, protocol.SourcesCreate, protocol.NewSource{SourceSettings: ci.SourceSettings}, protocol.NameTaken, "already a source")
	Refused(d.Operator, protocol.SourcesUpdate, protocol.SourceEdit{ID: other.ID, Name: protocol.Set("CI")}, protocol.NameTaken)
}

func TestOneEventMakesOneTask(t *testing.T) {
	t.Parallel()
	d := Start(t)
	source := d.Operator.NewSource("ci", func(s *protocol.NewSource) { s.Template.DedupeKey = "run-{{run}}" })
	statuses := make([]int, 16)
	var racing sync.WaitGroup
	for i := range statuses {
		racing.Go(func() { statuses[i], _ = d.Deliver(source, fmt.Sprintf(`{"title":"raced","run":1,"copy":%d}`, i%2)) })
	}
	racing.Wait()
	Equal(t, "creations and duplicates", []int{strings.Count(fmt.Sprint(statuses), "201"), strings.Count(fmt.Sprint(statuses), "200")}, []int{1, 15})

	d.Ingest(source, `{"title":"no key"}`)
	d.Ingest(source, `{"title":"no key either"}`)
	d.Stop()
	d.Clock.Advance(400 * 24 * time.Hour)
	d.Resume()
	d.Advance(time.Second)
	status, reply := d.Deliver(source, `{"title":"a year later","run":1}`)
	Equal(t, "a repeated key", fmt.Sprint(status, reply), fmt.Sprintf(`200{"status":"duplicate","task_id":"%s"}`, d.Operator.Get("1").ID))
	Equal(t, "a repeated body", signed(d, source, `{"title":"no key"}`), "200 duplicate")
	d.Ingest(d.Operator.NewSource("another"), `{"title":"no key"}`)
	Equal(t, "tasks", titles(d), []string{"raced", "no key", "no key either", "no key"})
}

func TestGitHubReplaysAndForms(t *testing.T) {
	t.Parallel()
	d := Start(t)
	source := d.Operator.NewSource("github", func(s *protocol.NewSource) { s.Scheme = protocol.SchemeGitHub })
	send := func(id, body string) string {
		return post(d, source, body, "X-GitHub-Delivery", id, "X-Hub-Signature-256", "sha256="+hexMAC(source.Secret, body))
	}
	Equal(t, "the first", send("a", `{"title":"json"}`), "201 created")
	Equal(t, "a replay under a new id", send("b", `{"title":"json"}`), "200 duplicate")
	Equal(t, "a redelivery", send("a", `{ "title": "json" }`), "200 duplicate")
	Equal(t, "a form", send("b", "payload="+url.QueryEscape(`{"title":"a & b"}`)), "201 created")
	Equal(t, "tasks", titles(d), []string{"json", "a & b"})
}

func TestLongFieldsAreCutAndMarked(t *testing.T) {
	t.Parallel()
	d := Start(t)
	source := d.Operator.NewSource("ci", func(s *protocol.NewSource) { s.Template.Description = "{{body}}\nSee {{url}}" })
	long := strings.Repeat("語", 700_000)
	task := d.Ingest(source, fmt.Sprintf("\ufeff"+`{"title":%q,"body":%[1]q,"url":"https://ci.example.com/1"}`, long))
	Equal(t, "the title", task.Content, long[:3*(protocol.MaxContent-1)]+"…")
	Equal(t, "the description's length", utf8.RuneCountInString(string(task.Description)), protocol.MaxIngressDescription)
	Contains(t, string(task.Description), "語…\nSee https://ci.example.com/1")
}

func TestEachRefusalHasItsOwnRow(t *testing.T) {
	t.Parallel()
	d := Start(t)
	source := d.Operator.NewSource("ci")
	nested := func(depth int) string {
		return `{"title":"deep","a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	for body, want := range map[string]string{
		"": "400 bad_json", `{"title":"hunter2"`: "400 bad_json", `{"title":"a"} hunter2`: "400 bad_json", `{"title":hunter2}`: "400 bad_json",
		`{"title":" \n"}`: "400 blank_title", `["hunter2"]`: "400 blank_title",
		nested(protocol.MaxPayloadDepth + 1): "400 too_deep", strings.Repeat("[", 1<<20): "400 too_deep", nested(protocol.MaxPayloadDepth): "201 created",
	} {
		Equal(t, protocol.Shorten(body, 40), signed(d, source, body), want)
		row := latest(d, source)
		Equal(t, "the size", row.BodyBytes, int64(len(body)))
		Lacks(t, string(row.Detail), "hunter2")
	}
	// Expect spares the client sending a body that the daemon will not read.
	Equal(t, "a large body", post(d, source, strings.Repeat(" ", protocol.MaxPayloadBytes+1), "Expect", "100-continue"), "413 too_large")

	list := d.Operator.NewSource("list", func(s *protocol.NewSource) { s.Template.Each = "items" })
	Equal(t, "a long list", signed(d, list, `{"items":[`+strings.Repeat("{},", protocol.MaxPayloadItems)+"{}]}"), "413 too_many_items")

	Call(d.Operator, protocol.SourcesUpdate, protocol.SourceEdit{ID: source.ID, Active: new(false)})
	Call(d.Operator, protocol.SourcesDelete, protocol.ByID{ID: list.ID})
	for _, gone := range []protocol.Source{source, list, {IngestPath: "/v1/ingress/ci"}, {IngestPath: "/api/ingress/%00"}} {
		status, _ := d.Deliver(gone, `{"title":"late"}`)
		Equal(t, gone.IngestPath, status, http.StatusNotFound)
	}
	Equal(t, "tasks", titles(d), []string{"deep"})
}

func TestAnUnsignedFloodNeitherFillsTheLogNorBlocksTheSender(t *testing.T) {
	t.Parallel()
	d := Start(t)
	source := d.Operator.NewSource("ci")
	d.Ingest(source, `{"title":"before"}`)
	events := len(Call(d.Operator, protocol.EventsList, protocol.EventFilter{}))
	rows := func() []protocol.IngressDelivery {
		return Call(d.Operator, protocol.SourcesDeliveries, protocol.LogPage{ID: source.ID, Paging: protocol.Paging{Limit: protocol.MaxPage}})
	}
	flood := func(requests int) {
		for range requests {
			status, _ := d.HTTP(http.MethodPost, source.IngestPath, `{"title":"junk"}`, protocol.IngressSignatureHeader, "t=1,v1=00")
			Equal(t, "a forged request", status, http.StatusUnauthorized)
		}
	}
	flood(1100)
	Equal(t, "rows after a burst", len(rows()), 1+20)
	Equal(t, "events", len(Call(d.Operator, protocol.EventsList, protocol.EventFilter{})), events)
	d.Ingest(source, `{"title":"during"}`)
	for range 10 {
		d.Advance(2 * time.Minute)
		flood(21)
	}
	all := rows()
	Equal(t, "rows after a long flood", len(all), 2+200)
	Equal(t, "the oldest row", all[len(all)-1].Status, protocol.IngressCreated)
}

func TestSignedRequestsAreLimited(t *testing.T) {
	for scheme, want := range map[protocol.Scheme]string{protocol.SchemeHMAC: "429 rate_limited", protocol.SchemeAlertmanager: "503 rate_limited"} {
		t.Run(string(scheme), func(t *testing.T) {
			t.Parallel()
			d := Start(t)
			source := d.Operator.NewSource("busy", with(scheme, ""))
			headers := []string{"Authorization", "Bearer " + source.Secret, protocol.IngressSignatureHeader, protocol.SignIngress(source.Secret, d.Now(), []byte("{}"))}
			var senders sync.WaitGroup
			for range 50 {
				senders.Go(func() {
					for range 20 {
						d.HTTP(http.MethodPost, source.IngestPath, "{}", headers...)
					}
				})
			}
			senders.Wait()
			Equal(t, "past the burst", post(d, source, "{}", headers...), want)
			Equal(t, "deliveries", Call(d.Operator, protocol.SourcesGet, protocol.ByID{ID: source.ID}).DeliveryCount, 1000)
			d.Advance(10 * time.Millisecond)
			Equal(t, "a moment later", post(d, source, "{}", headers...), "200 duplicate")
		})
	}
}

func TestBadSourcesAreRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	d := Start(t)
	const template = `"name":"a","template":{"content":"x"}`
	for body, cause := range map[string]string{
		`{"name":"a"}`:                                                         "template.content",
		`{"template":{"content":"x"}}`:                                         "name",
		`{"name":"a","preset":"gitlab"}`:                                       "github-ci-failure",
		`{"name":"a","template":{"content":"x","priority":9}}`:                 "template.priority",
		`{` + template + `,"scheme":"md5"}`:                                    "scheme",
		`{` + template + `,"default_assignee_agent_id":"nobody"}`:              "no agent",
		`{` + template + `,"signature_header":"X-Sig"}`:                        "grafana",
		`{` + template + `,"filters":[{"path":"a","op":"matches","value":1}]}`: "filters.0: op",
		`{` + template + `,"filters":[{"path":"a..b","op":"exists"}]}`:         "single dots",
		`{` + template + `,"filters":[{"path":"a","op":"eq"}]}`:                "needs a value",
		`{` + template + `,"filters":[{"path":"a","op":"eq","value":[]}]}`:     "filters.0.value must be",
	} {
		status, reply := d.HTTP(http.MethodPost, "/v1/ingress-sources", body, "X-Agent-Key", d.Operator.Key)
		Equal(t, body, status, http.StatusBadRequest)
		Contains(t, reply, cause)
	}
}
