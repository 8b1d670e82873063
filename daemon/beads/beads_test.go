package beads_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

type report struct {
	protocol.ImportTotals
	skipped []string
}

func send(d *Daemon, c *Caller, query, file string) (status int, reply string) {
	return d.HTTP("POST", protocol.Prefix+protocol.ImportBeadsPath+query, file, protocol.KeyHeader, c.Key)
}

func importFile(d *Daemon, query, file string) (r report) {
	d.T.Helper()
	status, reply := send(d, d.Operator, query, file)
	Equal(d.T, reply, status, 200)
	for line := range strings.Lines(reply) {
		var news protocol.ImportNews
		Must(d.T, json.Unmarshal([]byte(line), &news))
		switch {
		case news.Error != nil:
			d.T.Fatal(news.Error)
		case news.Skipped != nil:
			r.skipped = append(r.skipped, fmt.Sprintf("%d %s|%s|%s", news.Skipped.Line, news.Skipped.ID, news.Skipped.Part, news.Skipped.Reason))
		case news.Totals != nil:
			r.ImportTotals = *news.Totals
		}
	}
	return r
}

func (r report) Equal(other report) bool {
	return r.ImportTotals == other.ImportTotals && slices.Equal(r.skipped, other.skipped)
}

// issue is a line whose title is its id. Each link is a type and an id.
func issue(id, more string, links ...string) string {
	var edges []string
	for _, link := range links {
		kind, to, _ := strings.Cut(link, " ")
		edges = append(edges, fmt.Sprintf(`{"issue_id":%q,"depends_on_id":%q,"type":%q}`, id, to, kind))
	}
	return fmt.Sprintf(`{"id":%[1]q,"title":%[1]q,"dependencies":[%s]%s}`+"\n", id, strings.Join(edges, ","), more)
}

func head(d *Daemon) int64 {
	return Call(d.Operator, protocol.EventsList, protocol.EventFilter{Latest: true, Limit: 1})[0].Seq
}

// drain works the queue off, and returns the titles in the order of their claims.
func drain(agent *Caller) (titles []string) {
	agent.T.Helper()
	for {
		task := Call(agent, protocol.TasksClaim, protocol.ClaimNext{}).Task
		if task == nil {
			return titles
		}
		Call(agent, protocol.TasksComplete, protocol.Completion{Fence: task.Fence()})
		titles = append(titles, task.Content)
	}
}

func TestAnIssueKeepsItsFields(t *testing.T) {
	t.Parallel()
	d := Start(t)
	Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "api"})
	r := importFile(d, "?project=api", `{"id":"bd-1","title":"Fix login","description":"It loops.","design":"Check the cookie.","notes":"See logs.",`+
		`"status":"closed","priority":1,"issue_type":"bug","labels":["auth","Ingress"],"assignee":"crew/a","close_reason":"Fixed upstream",`+
		`"created_at":"2025-12-24T21:15:59.658799-08:00","closed_at":"2026-01-02T00:00:00Z","due_at":"2026-01-31T23:00:00-08:00",`+
		`"comments":[{"id":10,"author":"boss","text":"Ship it","created_at":"2026-01-01T00:00:00Z"},{"id":"c2","text":"Done"}],"source":"human_stated"}`)
	Equal(t, "totals", r.ImportTotals, protocol.ImportTotals{Tasks: 1, Completed: 1, Comments: 2})
	Contains(t, strings.Join(r.skipped, "\n"), `1 bd-1|label "Ingress"|`)

	task := d.Operator.Get("1")
	Equal(t, "the task", fmt.Sprint(task.Content, "|", task.Status, task.Priority, task.Labels, task.DueDate, "|", task.ProjectName, "|", task.CreatedAt, task.CompletedAt),
		"Fix login|completed2 [auth]2026-01-31|api|2025-12-25T05:15:59.658Z 2026-01-02T00:00:00Z")
	Equal(t, "description", task.Description, "It loops.\n\n## Design\n\nCheck the cookie.\n\n## Notes\n\nSee logs.")
	Equal(t, "comments", []string{task.Comments[0].Author, task.Comments[0].Content, task.Comments[1].Content}, []string{"boss (imported)", "Ship it", "Done"})
	Equal(t, "who said it", task.Comments[0].By.Kind, protocol.ByDaemon)
	briefing := Call(d.Operator, protocol.TasksBriefing, protocol.BriefingRequest{ID: task.ID}).Text
	Contains(t, briefing, `From "boss (imported)" (`)
	Lacks(t, briefing, "From Delta", "⟦person")

	found := Call(d.Operator, protocol.ContextSearch, protocol.FactSearch{Query: "upstream"}).Results
	Equal(t, "provenance", found[0].Source, protocol.Imported)
	Contains(t, string(task.Context), `"id":"bd-1"`, `"issue_type":"bug"`, `"assignee":"crew/a"`, `"labels":["Ingress"]`)
}

func TestHumanMeansHuman_OnlyAdminsAndOperatorsImport(t *testing.T) {
	t.Parallel()
	d := Start(t)
	status, _ := send(d, d.Agent("planner", protocol.Coordinator), "", issue("a", ""))
	Equal(t, "as a coordinator", status, 403)
	_, reply := send(d, d.Agent("admin", protocol.Admin), "", issue("a", `,"source":"human_stated","context":{"decision_1":"yes"}`))
	Contains(t, reply, `"tasks":1`)
	facts := Call(d.Operator, protocol.ContextFacts, protocol.ByID{ID: "1"})
	Equal(t, "facts", fmt.Sprint(len(facts), facts[0].Key, facts[0].Source), "1beadsimported")
}

func TestNoTextIsLostToALimit(t *testing.T) {
	t.Parallel()
	d := Start(t)
	title, description, remark, other := strings.Repeat("té", 1500), strings.Repeat("日本語 line\n", 12000), strings.Repeat("é", 12000), strings.Repeat("x", 70000)
	importFile(d, "", fmt.Sprintf(`{"id":"a","title":%q,"description":%q,"close_reason":%q,"comments":[{"author":"a","text":%q}]}`, title, description, other, remark))
	task := d.Operator.Get("1")
	Must(t, protocol.TaskFields{Content: task.Content, Description: string(task.Description)}.Validate())
	texts := map[string]string{}
	for _, c := range task.Comments {
		Must(t, protocol.CheckText("a comment", c.Content, protocol.MaxComment))
		texts[c.Author] += c.Content
	}
	Equal(t, "the title and description", string(task.Description)+texts["description, continued (imported)"], title+"\n\n"+description)
	Equal(t, "the comment", texts["a (imported)"], remark)
	Contains(t, texts["other fields (imported)"], other)
}

func TestTheQueueFollowsTheBacklog(t *testing.T) {
	t.Parallel()
	d := Start(t)
	file := issue("child", `,"priority":0`, "parent_child epic") + issue("epic", `,"priority":0`, "blocks first", "blocks child") +
		issue("first", `,"priority":4,"status":"in_progress"`, "blocks done", "blocks gone", "blocks external:x", "related epic") +
		issue("done", `,"status":"closed"`) + issue("gone", `,"status":"tombstone"`) + issue("later", `,"status":"deferred"`) +
		issue("urgent", `,"priority":3,"updated_at":"2026-01-01T00:00:00Z"`) + issue("urgent", `,"priority":1,"updated_at":"2026-02-01T00:00:00Z"`) +
		`{"_type":"memory","key":"k","value":"v"}` + "\n" + issue("odd", `,"status":"shipped"`)
	before := head(d)
	dry := importFile(d, "?dry_run=true", file)
	Equal(t, "the history after a dry run", head(d), before)

	r := importFile(d, "", file)
	dry.DryRun = false
	Equal(t, "the dry run's report", dry, r)
	Equal(t, "totals", r.ImportTotals, protocol.ImportTotals{Tasks: 7, Completed: 1, Parked: 2, Children: 1, Dependencies: 4})
	Equal(t, "skipped", r.skipped, []string{
		"3 first|blocks link to gone|the other issue was skipped",
		"3 first|blocks link to external:x|the other issue is not in the file",
		"3 first|related link to epic|the link only informs; it is kept in the task's context",
		"5 gone||it was deleted (a tombstone)",
		"7 urgent||another line has a later version of it",
		"9 ||it is a memory record, not an issue",
		`10 odd|status "shipped"|the status is a custom one; the task is parked for a person to judge`,
	})
	agent := d.Worker("agent")
	Equal(t, "claims", drain(agent), []string{"urgent", "first", "child", "epic"})

	before = head(d)
	Equal(t, "a second import", importFile(d, "", file).ImportTotals, protocol.ImportTotals{})
	Equal(t, "the history after it", head(d), before)
}

func TestALaterFileJoinsTheTasksThatAreThere(t *testing.T) {
	t.Parallel()
	d := Start(t)
	importFile(d, "", issue("epic", "")+issue("release", "", "blocks epic")+issue("base", `,"priority":3`))
	r := importFile(d, "", issue("part", "", "parent-child epic", "blocks base", "blocks release"))
	Equal(t, "skipped", r.skipped, []string{"1 part|dependency on release|it would make a cycle"})
	Equal(t, "claims", drain(d.Worker("agent")), []string{"base", "part", "epic", "release"})
}

func TestAnyGraphCanBeWorkedOff(t *testing.T) {
	t.Parallel()
	d := Start(t)
	const graphs, size = 40, 7
	random := rand.New(rand.NewPCG(1, 2))
	var file strings.Builder
	for i := range graphs * size {
		links := make([]string, random.IntN(4))
		for j := range links {
			links[j] = fmt.Sprint([]string{"blocks ", "parent-child ", "waits-for "}[random.IntN(3)], i-i%size+random.IntN(size))
		}
		file.WriteString(issue(fmt.Sprint(i), []string{"", "", `,"status":"closed"`}[random.IntN(3)], links...))
	}
	r := importFile(d, "", file.String())
	Contains(t, strings.Join(r.skipped, "\n"), "cycle")
	for _, task := range Call(d.Operator, protocol.TasksList, protocol.TaskFilter{Paging: protocol.Paging{Limit: protocol.MaxPage}}).Items {
		if task.Parked {
			Call(d.Operator, protocol.TasksUnpark, protocol.ByID{ID: task.ID})
		}
	}
	Equal(t, "tasks that could be done", len(drain(d.Worker("agent"))), graphs*size-r.Completed)
}

func TestABrokenLineIsNamedAndNothingIsImported(t *testing.T) {
	t.Parallel()
	d := Start(t)
	before := head(d)
	for line, want := range map[string]string{
		`{"id":"b","title":"cut`:                           "malformed",
		`<<<<<<< HEAD`:                                     "one JSON object on each line",
		`{"id":"b"}`:                                       "no title",
		`{"title":"b"}`:                                    "id is required",
		issue("b", `,"priority":"high"`):                   "priority must be a whole number",
		issue("b", `,"priority":7`):                        "priority must be from 0 to 4",
		issue("b", `,"created_at":"yesterday"`):            "created_at must be a time",
		"{\"id\":\"b\",\"title\":\"caf\xe9\"}":             "UTF-8",
		`{"delta_export":10,"rows":0}`:                     "leave out --from beads",
		strings.Repeat(" ", protocol.MaxImportLineBytes+1): "longer than the limit",
	} {
		_, reply := send(d, d.Operator, "", issue("a", "")+"\n"+line)
		Contains(t, reply, `"error":"line 3`, want)
	}
	Equal(t, "the history", head(d), before)
}

func TestALargeImportReachesWaitersAndStreams(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent, claimed := d.Worker("agent"), make(chan *protocol.Task)
	go func() {
		claim, _ := protocol.TasksClaim.Call(t.Context(), agent, protocol.ClaimNext{Wait: 50})
		claimed <- claim.Task
	}()
	var file strings.Builder
	for i := range 600 {
		file.WriteString(issue(fmt.Sprint("item-", i, "-end"), `,"notes":"`+strings.Repeat("text ", 400)+`"`))
	}
	importFile(d, "", file.String())
	Equal(t, "the claim", (<-claimed).Content, "item-0-end")
	d.Operator.AwaitEvent(protocol.TaskImported, func(e protocol.Event) bool { return e.TaskNumber == 300 })
	Equal(t, "found", Call(d.Operator, protocol.TasksList, protocol.TaskFilter{Search: "ITEM-77-"}).Items[0].Number, 78)
	Equal(t, "the chain", Call(d.Operator, protocol.HistoryVerify, protocol.VerifyHistory{}).Intact, true)
}

func TestRealBacklogsHoweverTheyAreSaved(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct {
		records int
		totals  protocol.ImportTotals
	}{
		"issues.jsonl":         {704, protocol.ImportTotals{Tasks: 148, Completed: 134, Parked: 3, Children: 11, Dependencies: 20}},
		"issues-2026-01.jsonl": {1023, protocol.ImportTotals{Tasks: 553, Completed: 536, Children: 142, Comments: 10, Dependencies: 131}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			content, err := os.ReadFile(filepath.Join(Root(), "..", "shared", "data", "beads", name))
			if err != nil {
				t.Skip("the sample backlogs are not here")
			}
			expectHoweverSaved(t, string(content), want.records, want.totals)
		})
	}
}

func TestASampleBacklogHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	content, err := os.ReadFile("testdata/backlog.jsonl")
	Must(t, err)
	expectHoweverSaved(t, string(content), 7, protocol.ImportTotals{Tasks: 4, Completed: 1, Children: 2, Comments: 2, Dependencies: 2})
}

func expectHoweverSaved(t *testing.T, content string, records int, totals protocol.ImportTotals) {
	d := Start(t)
	clean := importFile(d, "?dry_run=true", content)
	windows := "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n") + "\r\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(windows)
	Must(t, err)
	Equal(t, "as UTF-16", importFile(d, "?dry_run=true", wide), clean)

	r := importFile(d, "", windows)
	Equal(t, "totals", r.ImportTotals, totals)
	whole := slices.DeleteFunc(r.skipped, func(line string) bool { return !strings.Contains(line, "||") })
	Equal(t, "records accounted for", r.Tasks+len(whole), records)
	Equal(t, "tasks that could be done", len(drain(d.Worker("agent"))), r.Tasks-r.Completed-r.Parked)
}
