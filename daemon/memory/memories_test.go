package memory_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestMemoryIsPrivateAndTraceable_NoOtherAgentReachesIt(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		author := newWorker(d, "api-1", "Tune the pelican queue")
		memory, commit := author.remember("The pelican queue drains at midnight"), author.commit("tune", "Drained the pelican queue")
		for _, role := range []protocol.Role{protocol.Worker, protocol.Coordinator, protocol.Admin} {
			c := d.Agent("other-"+string(role), role)
			other := worker{c, c.NewTask("Look at the pelican queue")}
			Equal(t, "recalled", other.recall("pelican"), nil)
			Equal(t, "listed", texts(Call(c, protocol.MemoriesList, protocol.MemoryFilter{Reading: other.reading(), WrittenBy: author.task.ID})), nil)
			Equal(t, "commits", append(other.commits(protocol.CommitFilter{}), other.commits(protocol.CommitFilter{Query: "pelican"})...), nil)
			Lacks(t, other.brief(protocol.BriefingRequest{}).Text, "midnight", "Drained")

			Refused(c, protocol.MemoriesRecall, protocol.Recall{Reading: protocol.Reading{TaskID: other.task.ID, AgentID: author.ID}, Query: "pelican"}, protocol.Forbidden)
			Refused(c, protocol.TasksBriefing, protocol.BriefingRequest{ID: other.task.ID, AgentID: author.ID}, protocol.Forbidden)
			Refused(c, protocol.MemoriesRecall, protocol.Recall{Reading: author.reading(), Query: "pelican"}, protocol.ClaimRequired)
			Refused(c, protocol.TasksBriefing, protocol.BriefingRequest{ID: author.task.ID}, protocol.ClaimRequired)
			Refused(c, protocol.MemoriesCreate, protocol.NewMemory{TaskID: author.task.ID, Text: "planted"}, protocol.ClaimRequired)
			Refused(c, protocol.MemoriesReads, protocol.ReadFilter{ID: memory.ID}, protocol.NotFound)
			Refused(c, protocol.CommitsReads, protocol.ReadFilter{ID: commit.ID}, protocol.NotFound)
			Refused(c, protocol.MemoriesForget, protocol.ByID{ID: memory.ID}, protocol.NotFound)
			Equal(t, "its own copy is new", other.remember(memory.Text).Repeated, false)
			for _, e := range Call(c, protocol.EventsList, protocol.EventFilter{}) {
				Lacks(t, string(e.Data), string(memory.ID), string(commit.ID))
			}
		}
	})
}

func TestMemoryIsPrivateAndTraceable_EveryWriteAndReadNamesItsTask(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		author := newWorker(d, "api-1", "Learn")
		memory, commit := author.remember("The pelican queue drains at midnight"), author.commit("tune", "Drained it")
		Equal(t, "the writers", []protocol.ID{memory.TaskID, commit.TaskID}, []protocol.ID{author.task.ID, author.task.ID})
		next := func(title string) worker {
			d.Advance(time.Minute)
			return author.on(author.NewTask(title))
		}
		recalling := next("Recall")
		recalling.recall("pelican")
		recalling.recall("queue")
		listing := next("List")
		Call(author.Caller, protocol.MemoriesList, protocol.MemoryFilter{Reading: listing.reading()})
		listing.commits(protocol.CommitFilter{})
		briefed := next("Empty the pelican queue")
		briefed.brief(protocol.BriefingRequest{})
		next("Miss").recall("walrus")

		reads := Call(author.Caller, protocol.MemoriesReads, protocol.ReadFilter{ID: memory.ID, PerTask: true})
		Equal(t, "the memory's readers", readers(reads), []protocol.ID{briefed.task.ID, listing.task.ID, recalling.task.ID})
		Equal(t, "the first", reads[2], protocol.Read{TaskID: recalling.task.ID, TaskNumber: recalling.task.Number, At: protocol.At(Epoch.Add(time.Minute)), Count: 1})
		Equal(t, "the commit's readers", readers(Call(d.Operator, protocol.CommitsReads, protocol.ReadFilter{ID: commit.ID})), []protocol.ID{briefed.task.ID, listing.task.ID})
		Equal(t, "what a task saw", texts(Call(d.Operator, protocol.MemoriesList, protocol.MemoryFilter{ReadBy: briefed.task.ID})), []string{memory.Text})
		Contains(t, string(author.AwaitEvent(protocol.MemoryRead, OnTask(recalling.task.ID)).Data), string(memory.ID))

		Refused(author.Caller, protocol.MemoriesRecall, protocol.Recall{Query: "pelican"}, protocol.Invalid, "task_id")
		Refused(author.Caller, protocol.MemoriesList, protocol.MemoryFilter{}, protocol.Invalid, "task_id")
		Refused(author.Caller, protocol.CommitsSearch, protocol.CommitFilter{}, protocol.Invalid, "task_id")
		Refused(author.Caller, protocol.MemoriesCreate, protocol.NewMemory{Text: "loose"}, protocol.Invalid, "task_id")
	})
}

func TestAnOperatorSeesAllAndLeavesNoRead(t *testing.T) {
	t.Parallel()
	d := Start(t)
	author, peer := newWorker(d, "api-1", "Empty the pelican queue"), newWorker(d, "api-2", "Other")
	memory := author.remember("The pelican queue drains at midnight")
	author.commit("tune", "Drained it")
	peer.remember("Pelicans are birds")

	for _, whose := range []protocol.Reading{{AgentID: "API-1"}, {TaskID: author.task.ID}} {
		Equal(t, "recalled", texts(Call(d.Operator, protocol.MemoriesRecall, protocol.Recall{Reading: whose, Query: "pelican"})), []string{memory.Text})
		Equal(t, "commits", len(Call(d.Operator, protocol.CommitsSearch, protocol.CommitFilter{Reading: whose, Query: "drain"})), 1)
	}
	Equal(t, "everyone's", len(Call(d.Operator, protocol.MemoriesList, protocol.MemoryFilter{})), 2)
	preview := Call(d.Operator, protocol.TasksBriefing, protocol.BriefingRequest{ID: author.task.ID})
	Equal(t, "reads", Call(d.Operator, protocol.MemoriesReads, protocol.ReadFilter{ID: memory.ID}), nil)
	Equal(t, "the preview", preview, author.brief(protocol.BriefingRequest{}))
	Refused(d.Operator, protocol.MemoriesRecall, protocol.Recall{Query: "pelican"}, protocol.Invalid, "agent_id")
	Refused(d.Operator, protocol.MemoriesCreate, protocol.NewMemory{TaskID: author.task.ID, Text: "planted"}, protocol.Invalid, "agent's own")
}

func TestAnEarlierHolderKeepsItsMemoryButNotTheTask(t *testing.T) {
	t.Parallel()
	d := Start(t)
	task := d.Operator.NewTask("Rotate the certificates")
	first, second := d.Worker("api-1"), d.Worker("api-2")
	author := worker{first, first.Claim(task)}
	Call(first, protocol.TasksRelease, protocol.Release{Fence: author.task.Fence()})
	second.Claim(task)

	author.remember("The old certificates end in May")
	Equal(t, "recalled", len(author.recall("certificate")), 1)
	Refused(first, protocol.MemoriesCreate, protocol.NewMemory{TaskID: task.ID, Generation: &author.task.ClaimGeneration, Text: "late"}, protocol.LeaseLost)
	Refused(first, protocol.CommitsCreate, protocol.NewCommit{TaskID: task.ID, Generation: &author.task.ClaimGeneration, Notes: "late"}, protocol.LeaseLost)
	text := author.brief(protocol.BriefingRequest{}).Text
	Contains(t, text, "no longer hold")
	Lacks(t, text, "Rotate")
}

func TestAHoldersMemoryCallsAreSignsOfLife(t *testing.T) {
	t.Parallel()
	d := Start(t)
	author := newWorker(d, "api-1", "Work")
	author.Claim(author.task)
	for name, call := range map[string]func(){
		"remember": func() { author.remember("a note") }, "recall": func() { author.recall("walrus") }, "commit": func() { author.commit("work", "") },
	} {
		d.Advance(time.Second)
		call()
		Equal(t, name, author.Get(author.task.ID).LastActivityAt, d.Now())
	}
}

func TestARepeatedTextIsStoredOnce(t *testing.T) {
	t.Parallel()
	author := newWorker(Start(t), "api-1", "Learn")
	first := author.remember("Deploys go out\non Tuesdays")
	later := author.on(author.NewTask("Learn again"))
	again := later.remember("\ufeffDeploys go out \r\non Tuesdays\n\n")
	first.Repeated = true
	Equal(t, "the repeat", again, first)
	Equal(t, "recalled", len(author.recall("deploy")), 1)
	Contains(t, string(author.AwaitEvent(protocol.MemoryRepeated, OnTask(later.task.ID)).Data), string(first.ID))
}

func TestAForgottenMemoryIsGoneFromEverywhere(t *testing.T) {
	t.Parallel()
	d := Start(t)
	author := newWorker(d, "api-1", "Feed the zebrafish")
	var doomed []protocol.Memory
	for i := range 60 {
		author.remember(fmt.Sprint("Filler number ", i, strings.Repeat(" padding", i)))
		if i%10 == 0 {
			doomed = append(doomed, author.remember(fmt.Sprint("The zebrafish lives in tank ", i, strings.Repeat(" quixotic", i*20+1))))
		}
	}
	commit := author.commit("feed", "The zebrafish lives in tank 0")
	Equal(t, "before", len(author.recall("zebrafish")), len(doomed))
	Contains(t, author.brief(protocol.BriefingRequest{}).Text, "lives in tank")

	for i, memory := range doomed {
		Call([]*Caller{author.Caller, d.Operator}[i%2], protocol.MemoriesForget, protocol.ByID{ID: memory.ID})
	}
	Refused(author.Caller, protocol.CommitsForget, protocol.ByID{ID: commit.ID}, protocol.Forbidden)
	Call(d.Operator, protocol.CommitsForget, protocol.ByID{ID: commit.ID})
	nowhere(t, d, "lives in tank", "quixotic")
	for range 2 {
		Equal(t, "after", append(author.recall("zebrafish"), author.commits(protocol.CommitFilter{Query: "zebrafish"})...), nil)
		Lacks(t, author.brief(protocol.BriefingRequest{}).Text, "tank")
		d.Restart()
	}
	Refused(author.Caller, protocol.MemoriesForget, protocol.ByID{ID: doomed[0].ID}, protocol.NotFound)
	Equal(t, "remembered anew", author.remember(doomed[0].Text).Repeated, false)
	Equal(t, "recalled anew", author.recall("zebrafish"), []string{doomed[0].Text})
}

func TestARetriedWriteGetsItsFirstAnswerAndNoRetryHidesARead(t *testing.T) {
	t.Parallel()
	d := Start(t)
	author := newWorker(d, "api-1", "Learn")
	send := func(path, fields string) (int, string) {
		return d.HTTP("POST", "/v1/"+path, fmt.Sprintf(`{"task_id":%d,%s}`, author.task.Number, fields), "X-Agent-Key", author.Key, "Idempotency-Key", "once")
	}
	status, first := send("memories", `"text":"The walrus is asleep","occurred_at":"2026-01-02T03:04:05Z"`)
	_, second := send("memories", `"text":"The walrus is asleep","occurred_at":"2026-01-02T03:04:05Z"`)
	Equal(t, "the status", status, 201)
	Equal(t, "the retry", second, first)
	Contains(t, first, `"occurred_at":"2026-01-02T03:04:05Z"`, `"kind":"note"`, `"untrusted":false`)

	var memory protocol.Memory
	Must(t, protocol.Unmarshal([]byte(first), &memory))
	for range 2 {
		d.Advance(time.Second)
		send("memories/recall", `"query":"walrus"`)
	}
	Equal(t, "reads", len(Call(author.Caller, protocol.MemoriesReads, protocol.ReadFilter{ID: memory.ID})), 1)
	Call(author.Caller, protocol.MemoriesForget, protocol.ByID{ID: memory.ID})
	status, _ = send("memories", `"text":"The walrus is asleep","occurred_at":"2026-01-02T03:04:05Z"`)
	Equal(t, "a retry after forgetting", status, 410)
	nowhere(t, d, "is asleep")
}

func TestSecretsStayOutOfModelOutput_CredentialsAreMaskedBeforeStorage(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		const hash, keyBody = "3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376", "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
		author, cloud := newWorker(d, "api-1", "Deploy"), "AKIA"+"Q7EXAMPLE2MADEUP"
		text := fmt.Sprintf("Deploy %s with %s and %s\n-----BEGIN RSA PRIVATE KEY-----\n%s\n-----END RSA PRIVATE KEY-----\nthen rest", hash, author.Key, cloud, keyBody)
		want := "Deploy " + hash + " with [masked Delta key] and [masked AWS key]\n[masked private key]\nthen rest"
		memory, commit := author.remember(text), author.commit("deploy", text)
		Equal(t, "stored", []string{memory.Text, string(commit.Notes)}, []string{want, want})
		Equal(t, "the caller is told", memory.Masked, []string{"AWS key", "Delta key", "private key"})
		Equal(t, "of the commit too", commit.Masked, memory.Masked)
		Equal(t, "by its hash", author.recall(hash), []string{want})
		Equal(t, "by a secret", author.recall(cloud+" "+keyBody), nil)
		nowhere(t, d, author.Key, cloud, keyBody)
	})
}

func TestBadInputIsRefusedByName(t *testing.T) {
	t.Parallel()
	author := newWorker(Start(t), "api-1", "Learn")
	c, id := author.Caller, author.task.ID
	Refused(c, protocol.MemoriesCreate, protocol.NewMemory{TaskID: id, Text: " \n"}, protocol.Invalid, "text")
	Refused(c, protocol.MemoriesCreate, protocol.NewMemory{TaskID: id, Text: strings.Repeat("x", protocol.MaxMemory+1)}, protocol.Invalid, "shorten")
	Refused(c, protocol.MemoriesCreate, protocol.NewMemory{TaskID: id, Text: "x", Kind: "a\nb"}, protocol.Invalid, "kind")
	Refused(c, protocol.MemoriesCreate, protocol.NewMemory{TaskID: "999", Text: "x"}, protocol.NotFound, "999")
	Refused(c, protocol.MemoriesRecall, protocol.Recall{Reading: author.reading(), Query: "x", Limit: -1}, protocol.Invalid, "limit")
	Refused(c, protocol.MemoriesList, protocol.MemoryFilter{Reading: author.reading(), ReadBy: "soon"}, protocol.Invalid, "soon")
	Refused(c, protocol.CommitsCreate, protocol.NewCommit{TaskID: id}, protocol.Invalid, "workflow")
	Refused(c, protocol.CommitsSearch, protocol.CommitFilter{Reading: author.reading(), Since: 2, Until: 1}, protocol.Invalid, "since")
	Refused(c, protocol.TasksBriefing, protocol.BriefingRequest{ID: id, Timezone: "Mars/Olympus"}, protocol.Invalid, "Mars/Olympus")
	Refused(c, protocol.TasksBriefing, protocol.BriefingRequest{ID: id, MaxBytes: 10}, protocol.Invalid, "max_bytes")
}

func TestCommitsAreFoundByWordWorkflowAndTime(t *testing.T) {
	t.Parallel()
	d := Start(t)
	author := newWorker(d, "api-1", "Handle orders")
	author.Claim(author.task)
	notes := []string{"Refunded order 1042", "Shipped order 1043 (OPS-214)", "修复redis缓存失效 for refunds"}
	for i, workflow := range []string{"refund", "ship", "repair"} {
		author.commit(workflow, notes[i])
		d.Advance(time.Minute)
	}
	minute := protocol.At(Epoch.Add(time.Minute))
	for _, test := range []struct {
		filter protocol.CommitFilter
		want   []string
	}{
		{protocol.CommitFilter{}, []string{notes[2], notes[1], notes[0]}},
		{protocol.CommitFilter{Query: "REFUNDING"}, []string{notes[2], notes[0]}},
		{protocol.CommitFilter{Query: "refund", Paging: protocol.Paging{Limit: 1, Offset: 1}}, notes[:1]},
		{protocol.CommitFilter{Query: "the refund of an order"}, notes[:1]},
		{protocol.CommitFilter{Query: "OPS-214"}, notes[1:2]},
		{protocol.CommitFilter{Query: "缓存"}, notes[2:]},
		{protocol.CommitFilter{Query: `" * NOT`}, nil},
		{protocol.CommitFilter{Query: `*`}, nil},
		{protocol.CommitFilter{Workflow: "ship"}, notes[1:2]},
		{protocol.CommitFilter{Query: "order", Workflow: "refund"}, notes[:1]},
		{protocol.CommitFilter{Since: minute, Until: minute}, notes[1:2]},
		{protocol.CommitFilter{Query: "refund", Since: minute}, notes[2:]},
	} {
		Equal(t, fmt.Sprintf("%+v", test.filter), author.commits(test.filter), test.want)
	}
	Equal(t, "the task goes on", author.Get(author.task.ID).Status, protocol.Claimed)
}

func TestAnErasedTextLeavesRecallAndCommitSearch(t *testing.T) {
	t.Parallel()
	d := Start(t)
	author := newWorker(d, "api-1", "Learn")
	author.remember("The vault opens to marzipan")
	author.commit("open", "Said marzipan at the vault")
	Equal(t, "before", len(author.recall("marzipan")), 1)
	Call(d.Operator, protocol.HistoryErase, protocol.Erasure{Text: "marzipan"})
	Equal(t, "after", append(author.recall("marzipan"), author.commits(protocol.CommitFilter{Query: "marzipan"})...), nil)
	Equal(t, "the rest", author.recall("vault"), []string{"The vault opens to " + protocol.ErasedMark})
}
