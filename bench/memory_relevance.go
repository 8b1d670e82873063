package main

import (
	"bytes"
	"database/sql"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"delta/protocol"
)

func init() { suites = append(suites, suite{"relevance", measureRelevance}) }

// unrelatedTasks are model-written, for projects that have nothing to do with any backlog.
//
//go:embed testdata/unrelated-tasks.jsonl
var unrelatedTasks []byte

// envBacklogs lists files of beads issues, as PATH lists folders. They are not part of the project.
const envBacklogs = "BENCH_BACKLOGS"

type closedIssue struct {
	Title       string `json:"title"`
	Description string `json:"description"`
	Note        string `json:"close_reason"`
}

func parseIssues(lines []byte) []closedIssue {
	var issues []closedIssue
	for line := range bytes.Lines(lines) {
		if len(bytes.TrimSpace(line)) > 0 {
			var issue closedIssue
			check(json.Unmarshal(line, &issue))
			issues = append(issues, issue)
		}
	}
	return issues
}

func measureRelevance(r *run) {
	paths := filepath.SplitList(os.Getenv(envBacklogs))
	if len(paths) == 0 {
		paths = must(filepath.Glob("../shared/data/beads/issues*.jsonl"))
	}
	if len(paths) == 0 {
		r.rows = append(r.rows, row{"relevance", "set " + envBacklogs + " to files of beads issues", "", "skipped"})
	}
	for _, path := range paths {
		const shortestNote = 60
		issues := slices.DeleteFunc(parseIssues(must(os.ReadFile(path))), func(i closedIssue) bool { return len([]rune(i.Note)) < shortestNote })
		if len(issues) == 0 {
			check(fmt.Errorf("%s has no closing notes of %d characters", path, shortestNote))
		}
		delta := judge(issues, r.briefedNotes(issues))
		plain := judge(issues, r.plainNotes(issues))
		r.atLeast(fmt.Sprintf("own note found, of %d in %s", len(issues), filepath.Base(path)), delta.found, 93, "%", fmt.Sprintf("FTS5 %.1f%%", plain.found))
		r.atLeast("  where no other issue has the same note", delta.foundUnique, 93, "%", fmt.Sprintf("FTS5 %.1f%%", plain.foundUnique))
		r.atMost("  strays for an unrelated task", delta.strays, 2, "", fmt.Sprintf("FTS5 %.1f", plain.strays))
		r.atMost("  bytes of notes in a briefing, against FTS5", delta.bytes/plain.bytes, 1, "×",
			fmt.Sprintf("%.0f against %.0f; unrelated, %.0f against %.0f", delta.bytes, plain.bytes, delta.strayBytes, plain.strayBytes))
	}
}

// verdict holds percentages of issues, and means for a task.
type verdict struct{ found, foundUnique, strays, bytes, strayBytes float64 }

func judge(issues []closedIssue, notesFor func(closedIssue) []string) verdict {
	copies := map[string]int{}
	for _, issue := range issues {
		copies[issue.Note]++
	}
	var v verdict
	var unique float64
	for _, issue := range issues {
		notes := notesFor(issue)
		v.bytes += float64(len(strings.Join(notes, ""))) / float64(len(issues))
		var found float64
		if slices.ContainsFunc(notes, func(note string) bool { return strings.TrimSpace(note) == strings.TrimSpace(issue.Note) }) {
			found = 100
		}
		v.found += found / float64(len(issues))
		if copies[issue.Note] == 1 {
			unique++
			v.foundUnique += found
		}
	}
	v.foundUnique /= max(1, unique)
	unrelated := parseIssues(unrelatedTasks)
	for _, task := range unrelated {
		notes := notesFor(task)
		v.strays += float64(len(notes)) / float64(len(unrelated))
		v.strayBytes += float64(len(strings.Join(notes, ""))) / float64(len(unrelated))
	}
	return v
}

// briefedNotes gives Delta nothing but the words: no task has a project, a dependency or a file.
func (r *run) briefedNotes(issues []closedIssue) func(closedIssue) []string {
	agent := r.serve(r.newHome()).worker("closer")
	newTask := func(title, description string) protocol.ID {
		fields := protocol.TaskFields{Content: title, Description: description}
		return must(protocol.TasksCreate.Call(r.ctx, agent, protocol.NewTask{TaskFields: fields})).ID
	}
	for _, issue := range issues {
		must(protocol.MemoriesCreate.Call(r.ctx, agent, protocol.NewMemory{TaskID: newTask("Earlier work", ""), Text: issue.Note}))
	}
	return func(task closedIssue) []string {
		var notes []string
		request := protocol.BriefingRequest{ID: newTask(task.Title, task.Description)}
		for _, m := range must(protocol.TasksBriefing.Call(r.ctx, agent, request)).Memories {
			notes = append(notes, m.Text)
		}
		return notes
	}
}

// plainNotes takes the top ten of FTS5, with stemming, for any of a task's words.
func (r *run) plainNotes(issues []closedIssue) func(closedIssue) []string {
	db := must(sql.Open("sqlite", filepath.Join(string(r.newHome()), "plain.db")))
	r.cleanup(func() { _ = db.Close() })
	must(db.Exec("CREATE VIRTUAL TABLE notes USING fts5 (text, tokenize = porter)"))
	must(db.Exec("INSERT INTO notes SELECT DISTINCT value ->> 'close_reason' FROM json_each(?)", string(must(json.Marshal(issues)))))
	return func(task closedIssue) []string {
		words := strings.FieldsFunc(strings.ToLower(task.Title+" "+task.Description), func(c rune) bool { return !unicode.In(c, unicode.L, unicode.N) })
		slices.Sort(words)
		match := `"` + strings.Join(slices.Compact(words), `" OR "`) + `"`
		var list []byte
		check(db.QueryRow("SELECT json_group_array(text) FROM (SELECT text FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT 10)", match).Scan(&list))
		var notes []string
		check(json.Unmarshal(list, &notes))
		return notes
	}
}
