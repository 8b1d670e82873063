package monitor

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
	"delta/task"
)

func bindMetrics(s *api.Server) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), newQueue(s.DB))
	s.Observe(timeCalls(registry))
	scrape := promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelError)})
	s.Mount("GET "+metricsPath, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// They count everyone's work, which a worker may not see.
		if _, err := s.Admit(r, protocol.Coordinator); err != nil {
			s.Refuse(w, err)
			return
		}
		scrape.ServeHTTP(w, r)
	}))
}

// timeCalls labels by operation and outcome alone. Both come from fixed lists, so no caller can add a series.
func timeCalls(registry *prometheus.Registry) api.Observer {
	durations := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "delta_call_duration_seconds", Help: "How long calls took, with any wait that they asked for.",
		Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 5, 60},
	}, []string{"operation"})
	failures := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "delta_call_failures_total", Help: "Calls that were refused or failed, by error code.",
	}, []string{"operation", "code"})
	registry.MustRegister(durations, failures)

	// Looking a label up takes a lock and a hash, so it is done once for each operation.
	byOperation := map[*protocol.Spec]func() prometheus.Observer{}
	for _, op := range protocol.Catalogue() {
		byOperation[op] = sync.OnceValue(func() prometheus.Observer { return durations.WithLabelValues(op.Name) })
	}
	return func(call *api.Call, err error, took time.Duration) {
		byOperation[call.Op]().Observe(took.Seconds())
		if err != nil {
			failures.WithLabelValues(call.Op.Name, outcome(err)).Inc()
		}
	}
}

// queue reads the store's running counts at each scrape, so its cost does not grow with the number of tasks.
type queue struct {
	db                        *store.DB
	up, tasks, paused, events *prometheus.Desc
}

func newQueue(db *store.DB) queue {
	return queue{
		db:     db,
		up:     prometheus.NewDesc("delta_database_up", "Whether the database could be read.", nil, nil),
		tasks:  prometheus.NewDesc("delta_tasks", "Tasks, by where they are in the queue.", []string{"stage"}, nil),
		paused: prometheus.NewDesc("delta_claims_paused", "Whether an operator has paused claims.", nil, nil),
		events: prometheus.NewDesc("delta_events_total", "The seq of the latest event.", nil, nil),
	}
}

func (q queue) Describe(to chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{q.up, q.tasks, q.paused, q.events} {
		to <- desc
	}
}

func (q queue) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	var tallies store.Tallies
	var paused bool
	err := q.db.Read(ctx, func(r *store.Reader) error {
		var err error
		tallies, err = r.Tallies()
		if err != nil {
			return err
		}
		paused, err = r.Paused()
		return err
	})
	to <- prometheus.MustNewConstMetric(q.events, prometheus.CounterValue, float64(q.db.Head()))
	to <- flag(q.up, err == nil)
	if err != nil {
		return
	}
	to <- flag(q.paused, paused)
	for name, stages := range map[string][]task.Stage{
		"ready": task.ReadyStages, "waiting": {task.Waiting}, "parked": {task.Parked}, "claimed": {task.Leased},
		"delegated": {task.Delegated}, "in_review": {task.InReview}, "completed": {task.Finished}, "draft": {task.Draft},
	} {
		to <- prometheus.MustNewConstMetric(q.tasks, prometheus.GaugeValue, float64(tallies.InStages("", stages...)), name)
	}
}

func flag(desc *prometheus.Desc, set bool) prometheus.Metric {
	value := 0.0
	if set {
		value = 1
	}
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value)
}
