package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"delta/protocol"
	"delta/protocol/client"
)

func init() { suites = append(suites, suite{"beads", measureBeadsImport}) }

func measureBeadsImport(r *run) {
	count, path := r.large(100_000), filepath.Join(r.folder, "issues.jsonl")
	writeBacklog(path, count)
	d := r.serve(r.newHome())
	took := timed(func() { d.importBacklog(path, count) })
	r.atMost("importing 100,000 beads issues", took.Seconds(), 20, " s", fmt.Sprintf("a file of %d MiB", must(os.Stat(path)).Size()>>20))
	r.atMost("  the daemon's peak memory", peakMiB(d.pid), 200, " MiB", "")
}

func (d *deltad) importBacklog(path string, count int) {
	command := d.r.command(d.home, "deltad", "import", "--from", "beads", "--json", path)
	command.Env = append(command.Env, client.EnvKey+"="+d.key("importer", protocol.Admin))
	command.Stderr = os.Stderr
	var totals protocol.ImportTotals
	check(json.Unmarshal(must(command.Output()), &totals))
	if totals.Tasks != count {
		check(fmt.Errorf("%d of %d issues were imported", totals.Tasks, count))
	}
}

// writeBacklog follows the shape of beads' own backlog: lines of about 1,000 bytes, two issues in three closed, and one
// link for every two issues.
func writeBacklog(path string, count int) {
	type link struct {
		On   string `json:"depends_on_id"`
		Type string `json:"type"`
	}
	type comment struct {
		Author string `json:"author"`
		Text   string `json:"text"`
	}
	type issue struct {
		ID           string    `json:"id"`
		Title        string    `json:"title"`
		Description  string    `json:"description"`
		Status       string    `json:"status"`
		Priority     int       `json:"priority"`
		Type         string    `json:"issue_type"`
		CreatedBy    string    `json:"created_by"`
		CreatedAt    time.Time `json:"created_at"`
		UpdatedAt    time.Time `json:"updated_at"`
		Labels       []string  `json:"labels,omitzero"`
		Comments     []comment `json:"comments,omitzero"`
		Dependencies []link    `json:"dependencies,omitzero"`
	}
	file := must(os.Create(path))
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	vocabulary := slices.Concat(verbs, parts, kinds, strings.Fields("the a when after before should fails with without because so that it is not"))
	prose := func(bytes int) string {
		var text strings.Builder
		for text.Len() < bytes {
			text.WriteString(pick(vocabulary...) + " ")
			if random.IntN(10) == 0 {
				fmt.Fprintf(&text, "in cmd/%x.go.\n", random.Uint32())
			}
		}
		return text.String()
	}
	id := func(i int) string { return fmt.Sprintf("bd-%x", uint32(i)*2654435761) }
	for i := range count {
		at := time.Date(2025, time.January, 1, 0, i, 0, 0, time.UTC)
		next := issue{
			ID: id(i), Title: prose(45), Description: prose(random.IntN(1400)), Status: pick("open", "closed", "closed"), Priority: random.IntN(5),
			Type: pick("task", "bug", "feature"), CreatedBy: pick(historyAgents...), CreatedAt: at, UpdatedAt: at.Add(time.Hour),
		}
		switch {
		case i%4 == 1:
			next.Dependencies = []link{{id(i - i%20), "parent-child"}}
		case i%4 == 2:
			next.Dependencies = []link{{id(random.IntN(i)), "blocks"}}
		case i%20 == 3:
			next.Labels, next.Comments = []string{pick(parts...)}, []comment{{next.CreatedBy, prose(300)}}
		}
		must(out.Write(append(must(json.Marshal(next)), '\n')))
	}
	check(out.Flush())
	check(file.Close())
}
