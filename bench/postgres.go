package main

import (
	"fmt"

	"delta/store/pgcluster"
)

func init() { suites = append(suites, suite{"postgres", measurePostgres}) }

func measurePostgres(r *run) {
	sides := alternate(r.rounds, func() throughput { return r.baseline(64) }, r.onPostgres(1), r.onPostgres(3))
	r.compareRates("64 agents, one daemon on PostgreSQL, against PostgreSQL", sides[1], sides[0], 0.5)
	r.compareRates("  three daemons, against one", sides[2], sides[1], 0.5)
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
