package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"delta/store/pgcluster"
)

var (
	//go:embed baseline/schema.sql
	baselineSchema string
	//go:embed baseline/cycle.sql
	baselineCycle string
)

// baseline runs one round of the hand-built PostgreSQL queue, on a new cluster, driven by pgbench.
func (r *run) baseline(agents int) throughput { return r.pgbench(agents, baselineCycle) }

// pgbench counts the runs of a script.
func (r *run) pgbench(agents int, script string) throughput {
	cluster := must(pgcluster.Start(fmt.Sprint("max_connections=", agents+10)))
	defer func() { _ = cluster.Stop() }()
	folder := must(os.MkdirTemp(r.folder, "baseline"))
	tool := func(name, input string, args ...string) string {
		command := exec.CommandContext(r.ctx, filepath.Join(cluster.Bin, name), append(args, cluster.URL)...)
		command.Dir, command.Stdin = folder, strings.NewReader(input)
		output, err := command.CombinedOutput()
		if err != nil {
			check(fmt.Errorf("%s: %w: %s", name, err, output))
		}
		return string(output)
	}
	tool("psql", baselineSchema, "-q", "-v", "ON_ERROR_STOP=1")
	check(os.WriteFile(filepath.Join(folder, "cycle.sql"), []byte(script), 0o600))
	report := tool("pgbench", "", "-n", "-M", "prepared", "-c", strconv.Itoa(agents), "-j", "1", "-l", "-D", "claimed=0",
		"-T", strconv.Itoa(max(int(r.length.Seconds()), 1)), "-f", "cycle.sql")

	var result throughput
	_, rate, _ := strings.Cut(report, "\ntps = ")
	must(fmt.Sscan(rate, &result.perSecond))
	var took []time.Duration
	for _, log := range must(filepath.Glob(filepath.Join(folder, "pgbench_log.*"))) {
		for line := range bytes.Lines(must(os.ReadFile(log))) {
			var client, number, microseconds int64
			must(fmt.Sscan(string(line), &client, &number, &microseconds))
			took = append(took, time.Duration(microseconds)*time.Microsecond)
		}
	}
	result.p99 = percentile(took, 0.99)
	return result
}
