package memory_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestOrdinaryTextIsFound(t *testing.T) {
	t.Parallel()
	author := newWorker(Start(t), "api-1", "Learn")
	queriesByText := map[string][]string{
		"OPS-214 is the ticket for the outage":     {"OPS-214", "ops214", "ops 214", "(OPS-214)!"},
		"OPS-215 is another one":                   {"OPS-215"},
		"We can't reach the mirror":                {"can't", "CAN’T"},
		"The bug is in store/lease.go:41":          {"store/lease.go", "lease.go", `store\lease.go`},
		"Its twin is in daemon/work/lease_test.go": {"lease_test.go"},
		"Pinned the driver to v2.1":                {"v2.1", "2.1"},
		"Tried v2.2 of the parser":                 {"v2.2"},
		"Call parseHTTPRequest first":              {"parse_http_request", "parsehttprequest", "http request"},
		"Meet at the Café Münchën":                 {"cafe", "MUNCHEN", "cafe\u0301"},
		"修复redis缓存失效":                              {"缓存", "redis", "ＲＥＤＩＳ", "缓"},
		"東京のサーバーを再起動した":                            {"サーバー", "ｻｰﾊﾞｰ", "再起動", "東京"},
		"데이터베이스를 백업했습니다":                           {"백업", "데이터베이스"},
		"Сервер перезагрузили вчера":               {"сервера"},
		"The children went swimming":               {"child", "swam"},
		"Send 1,000 rows within 500ms":             {"1000", "500"},
	}
	for text := range queriesByText {
		author.remember(text)
	}
	for text, queries := range queriesByText {
		for _, query := range queries {
			if found := author.recall(query); len(found) == 0 || found[0] != text {
				t.Errorf("%q finds %q, and should find %q first", query, found, text)
			}
		}
	}
	for _, query := range []string{`"`, `*`, `NOT`, `a OR (b`, `'; DROP TABLE memories; --`, "what is the", "walrus", "v2.3", "yesterday", "存缓"} {
		Equal(t, query, author.recall(query), nil)
	}
}

func TestAShortExactMatchBeatsALongNoteThatMentionsEverything(t *testing.T) {
	t.Parallel()
	d := Start(t)
	var digest strings.Builder
	for i := range 300 {
		fmt.Fprintf(&digest, "Item %d covers topic%d. ", i, i)
		if i%60 == 0 {
			digest.WriteString("The staging database password rotation came up again. ")
		}
	}
	const exact = "Staging database rotation happens on Mondays"
	for _, others := range []int{0, 5, 60} {
		author := newWorker(d, fmt.Sprint("api-", others), "Learn")
		for i := range others {
			author.remember(fmt.Sprintf("Note %d is about subject%d and little else", i, i))
		}
		author.remember(exact)
		author.remember(digest.String())
		for _, query := range []string{"staging database rotation", "rotation", "When is the staging database rotated?"} {
			Equal(t, query, author.recall(query), []string{exact, digest.String()})
		}
	}
}

func TestRecallWeighsAnswersDatesKindsAndAge(t *testing.T) {
	t.Parallel()
	author := newWorker(Start(t), "api-1", "Learn")
	for i := range 20 {
		author.remember(fmt.Sprint("Filler ", i))
	}
	author.remember("Which region hosts the ledger?")
	author.remember("Frankfurt, since the move")
	author.remember("Lunch is at noon")
	Equal(t, "an answer matches through its question", author.recall("ledger region"), []string{"Which region hosts the ledger?", "Frankfurt, since the move"})

	deploys := []string{"Deployed alpha", "Deployed bravo", "Deployed charlie"}
	for i, at := range []time.Time{Epoch.AddDate(-1, -3, 0), Epoch.AddDate(0, -2, -7), Epoch.AddDate(0, 0, -1)} {
		Call(author.Caller, protocol.MemoriesCreate, protocol.NewMemory{TaskID: author.NewTask("Deploy").ID, Text: deploys[i], Kind: deploys[i][9:], OccurredAt: protocol.At(at)})
	}
	author.on(author.NewTask("Deploy")).remember("Deployed delta")
	Equal(t, "the newest wins a tie", author.recall("deployed")[0], "Deployed delta")
	for when, want := range map[string]int{
		"in 2025": 0, "in March": 0, "March, 2025": 0, "2025-03": 0, "on 3 April 2026": 1, "on April 3rd": 1, "on 2026-04-03": 1, "yesterday": 2,
	} {
		Equal(t, when, author.recall("What was deployed " + when + "?")[0], deploys[want])
	}
	Equal(t, "by kind", texts(Call(author.Caller, protocol.MemoriesRecall, protocol.Recall{Reading: author.reading(), Query: "deploy", Kind: "bravo"})), deploys[1:2])
}

func TestRecallSeesEachWriteAmidOthers(t *testing.T) {
	t.Parallel()
	author := newWorker(Start(t), "api-1", "Learn")
	var group errgroup.Group
	for terminal := range 4 {
		group.Go(func() error {
			for i := range 10 {
				marker := fmt.Sprintf("marker%d0%d", terminal, i)
				memory, err := protocol.MemoriesCreate.Call(t.Context(), author, protocol.NewMemory{TaskID: author.task.ID, Text: "Shared " + marker})
				found, recallErr := protocol.MemoriesRecall.Call(t.Context(), author, protocol.Recall{Reading: author.reading(), Query: marker})
				if err == nil && i%5 == 0 {
					_, err = protocol.MemoriesForget.Call(t.Context(), author, protocol.ByID{ID: memory.ID})
				}
				if err := errors.Join(err, recallErr); err != nil || len(found) != 1 {
					return fmt.Errorf("%s finds %q: %w", marker, texts(found), err)
				}
			}
			return nil
		})
	}
	Must(t, group.Wait())
	Equal(t, "left", len(Call(author.Caller, protocol.MemoriesRecall, protocol.Recall{Reading: author.reading(), Query: "shared", Limit: 100})), 32)
}

// conversation is one of LoCoMo's, which are not part of the project.
type conversation struct {
	ID    string `json:"id"`
	Turns []struct {
		ID      string        `json:"id"`
		Session int           `json:"session"`
		Time    protocol.Time `json:"time"`
		Text    string        `json:"text"`
	} `json:"turns"`
	Questions []struct {
		Text     string   `json:"text"`
		Evidence []string `json:"evidence"`
	} `json:"questions"`
}

// recalled writes the turns, a task for each sitting, and returns the sum over the questions of the share of their
// evidence that is among the first 5 and the first 10.
func (c conversation) recalled(author worker) (at5, at10 float64) {
	written, session := map[string]protocol.ID{}, 0
	for _, turn := range c.Turns {
		if turn.Session != session {
			author, session = author.on(author.NewTask("Talk")), turn.Session
		}
		written[turn.ID] = Call(author.Caller, protocol.MemoriesCreate, protocol.NewMemory{TaskID: author.task.ID, Text: turn.Text, OccurredAt: turn.Time}).ID
	}
	for _, question := range c.Questions {
		found := Call(author.Caller, protocol.MemoriesRecall, protocol.Recall{Reading: author.reading(), Query: question.Text, Limit: 10})
		for _, turn := range question.Evidence {
			place := slices.IndexFunc(found, func(m protocol.Memory) bool { return m.ID == written[turn] })
			if share := 1 / float64(len(question.Evidence)); place >= 5 {
				at10 += share
			} else if place >= 0 {
				at5, at10 = at5+share, at10+share
			}
		}
	}
	return at5, at10
}

func TestRecallOnLongConversations(t *testing.T) {
	t.Parallel()
	content, err := os.ReadFile("../../../shared/data/locomo/dev.json")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the LoCoMo conversations are not here")
	}
	var conversations []conversation
	Must(t, errors.Join(err, protocol.Unmarshal(content, &conversations)))
	d := Start(t)
	var at5, at10, questions float64
	var mu sync.Mutex
	var agents sync.WaitGroup
	for _, c := range conversations {
		agents.Go(func() {
			first, second := c.recalled(newWorker(d, c.ID, "Listen"))
			mu.Lock()
			defer mu.Unlock()
			at5, at10, questions = at5+first, at10+second, questions+float64(len(c.Questions))
		})
	}
	agents.Wait()
	at5, at10 = 100*at5/questions, 100*at10/questions
	t.Logf("recall@5 is %.1f, and recall@10 %.1f", at5, at10)
	if at5 < 70 || at10 < 77 {
		t.Error("they should reach 70 and 77")
	}
}
