package protocol_test

import (
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"delta/protocol"
)

func FuzzRuleText(f *testing.F) {
	for _, line := range []string{
		"label has needs review", `label has "12"`, "priority lte 2", "project_id is_null", "run.ok eq true", `run.id neq ""`,
		"assign api-1", "delegate api-1 Check {{task.content}}", "require_review", `{"type":"create_task","content":"x","priority":1}`,
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		readsBack(t, line, protocol.ParseCondition)
		readsBack(t, line, protocol.ParseFilter)
		readsBack(t, line, protocol.ParseAction)
	})
}

func readsBack[T interface{ String() string }](t *testing.T, line string, parse func(string) (T, error)) {
	t.Helper()
	first, err := parse(line)
	if err != nil {
		return
	}
	second, err := parse(first.String())
	a, _ := protocol.Marshal(first)
	b, _ := protocol.Marshal(second)
	if err != nil || string(a) != string(b) {
		t.Fatalf("%q is printed as %q, which reads as %s (%v)", line, first.String(), b, err)
	}
}

func FuzzReservedPattern(f *testing.F) {
	for _, seed := range []string{"store/", `./a\b//*.go`, "**/*.sql", "a/../..", "C:/x", "./ a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		if (protocol.ReservedPaths{Patterns: []string{pattern}}).Validate() != nil {
			return
		}
		clean := protocol.CleanPattern(pattern)
		// A reservation is given up by the spelling that the list shows.
		if again := protocol.CleanPattern(clean); again != clean || !fs.ValidPath(clean) {
			t.Fatalf("%q is kept as %q, which reads as %q", pattern, clean, again)
		}
	})
}

func FuzzQuestion(f *testing.F) {
	f.Add("QUESTION: Which region? / OPTIONS: eu / us")
	f.Add(" QUESTION:/ OPTIONS://")
	f.Fuzz(func(t *testing.T, detail string) {
		q, ok := protocol.ParseQuestion(detail)
		for _, part := range append(q.Options, q.Question) {
			if ok && (part == "" || part != strings.TrimSpace(part) || !strings.Contains(detail, part)) {
				t.Fatalf("%q is read as %+v", detail, q)
			}
		}
	})
}

func FuzzWeekday(f *testing.F) {
	for _, seed := range []string{"mon", "SUNDAY", "6", "7", "s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		day, err := protocol.ParseWeekday(text)
		if err == nil && text != strconv.Itoa(day) && !strings.HasPrefix(strings.ToLower(time.Weekday(day).String()), strings.ToLower(text)) {
			t.Fatalf("%q is read as %s", text, time.Weekday(day))
		}
	})
}

// A query that the daemon reads must be one that the client would write for the same input.
func FuzzQuery(f *testing.F) {
	for _, seed := range []string{"limit=5&completed=TRUE", "labels=a&labels=b%20c&priority=2", "since=2026-06-10&until=2026-06-10+12:00:00", "limit=1e9;"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, query string) {
		queryReadsBack(t, protocol.TasksList, query)
		queryReadsBack(t, protocol.CommitsSearch, query)
	})
}

func queryReadsBack[In, Out any](t *testing.T, op protocol.Op[In, Out], query string) {
	t.Helper()
	var first, second In
	if err := op.ReadURL(&http.Request{URL: &url.URL{RawQuery: query}}, &first); err != nil {
		if protocol.CodeOf(err) != protocol.Invalid {
			t.Fatalf("%q is refused with %v", query, err)
		}
		return
	}
	written, err := op.URL(&first)
	if _, again, _ := strings.Cut(written, "?"); err == nil {
		err = op.ReadURL(&http.Request{URL: &url.URL{RawQuery: again}}, &second)
	}
	a, _ := protocol.Marshal(first)
	b, _ := protocol.Marshal(second)
	if err != nil || string(a) != string(b) {
		t.Fatalf("%q reads as %s, which is written as %q and reads as %s (%v)", query, a, written, b, err)
	}
}
