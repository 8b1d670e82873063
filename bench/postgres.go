package main

import (
	"fmt"
	"os/exec"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"delta/store/pgcluster"
)

func init() { suites = append(suites, suite{"postgres", measurePostgres}) }

func measurePostgres(r *run) {
	sides := alternate(r.rounds, func() throughput { return r.baseline(64) }, r.onPostgres(1), r.onPostgres(3))
	r.compareRates("64 agents, one daemon on PostgreSQL, against PostgreSQL", sides[1], sides[0], 0.5)
	one, three := medianThroughput(sides[1]).perSecond, medianThroughput(sides[2]).perSecond
	r.report("  three daemons, against one", three/one, "×", fmt.Sprintf("%.0f against %.0f cycles/s", three, one), "none", true)
	r.atMost("taking over from a frozen daemon", r.takeover().Seconds(), 5, " s", "")
}

// takeover is the slowest kind: the leader's connections stay open, and fall silent.
func (r *run) takeover() time.Duration {
	cluster := must(pgcluster.Start())
	r.cleanup(func() { _ = cluster.Stop() })
	conn := must(pgx.Connect(r.ctx, cluster.URL))
	r.cleanup(func() { _ = conn.Close(r.ctx) })
	leaderAfter := func(old int) (pid int) {
		for pid == 0 || pid == old {
			time.Sleep(10 * time.Millisecond)
			check(conn.QueryRow(r.ctx, "SELECT coalesce(max(pid), 0) FROM pg_locks WHERE locktype = 'advisory' AND classid = 2 AND granted").Scan(&pid))
		}
		return pid
	}
	first := r.serve(r.newHome(), "--db", cluster.URL)
	leader := leaderAfter(0)
	r.serve(r.newHome(), "--db", cluster.URL)
	send := func(signal string) error { return exec.Command("kill", signal, strconv.Itoa(first.pid)).Run() }
	check(send("-STOP"))
	r.cleanup(func() { _ = send("-CONT") })
	return timed(func() { leaderAfter(leader) })
}

// onPostgres returns a side that spreads 64 agents over daemons on a new cluster, which has the baseline's settings.
func (r *run) onPostgres(daemons int) func() throughput {
	return func() throughput {
		cluster := must(pgcluster.Start())
		defer func() { _ = cluster.Stop() }()
		first := r.serve(r.newHome(), "--db", cluster.URL)
		defer first.stop()
		fleet := first.fleet(64, false)
		for place := 1; place < daemons; place++ {
			d := r.serve(r.newHome(), "--db", cluster.URL)
			defer d.stop()
			for i := place; i < len(fleet); i += daemons {
				fleet[i] = d.connect(must(first.home.Key(fmt.Sprint("agent-", i))), false)
			}
		}
		return r.cycles(fleet)
	}
}
