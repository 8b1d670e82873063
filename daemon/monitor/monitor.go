// Package monitor lets the daemon be watched: readiness, figures, Prometheus metrics and a log of calls.
package monitor

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
)

const (
	metricsPath  = "/metrics"
	probeTimeout = 2 * time.Second
)

// Bind serves readiness and metrics, and logs every call if the log takes debug lines.
func Bind(s *api.Server) {
	api.Handle(s, protocol.ReadyCheck, ready)
	bindMetrics(s)
	// Probes and scrapers look for these with no prefix.
	for _, path := range []string{protocol.ReadyCheck.Path(), metricsPath} {
		s.MountAtRoot("GET "+path, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.URL.Path = protocol.Prefix + path
			r.URL.RawPath = ""
			s.ServeHTTP(w, r)
		}))
	}
	if s.Log.Enabled(context.Background(), slog.LevelDebug) {
		s.Observe(logCall(s.Log))
	}
}

func ready(ctx context.Context, call *api.Call, _ protocol.None) (protocol.Health, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	db := call.DB()
	if db.Damage() != nil {
		return protocol.Health{}, protocol.Unavailable.Errorf("the daemon's database is damaged; run deltad doctor on its machine")
	}
	if err := probe(ctx, db); err != nil {
		return protocol.Health{}, protocol.Unavailable.Errorf("the daemon cannot read its database")
	}
	return protocol.Health{Status: "ready", Version: protocol.Version, Timestamp: db.Clock.Now()}, nil
}

func probe(ctx context.Context, db *store.DB) error {
	if err := db.Sync(ctx); err != nil {
		return err
	}
	_, err := store.Reading(ctx, db, (*store.Reader).Tallies)
	return err
}

// logCall leaves out inputs and messages, which may hold text that is later erased.
func logCall(log *slog.Logger) api.Observer {
	return func(call *api.Call, err error, took time.Duration) {
		caller := ""
		if call.By != nil {
			caller = call.By.Name
		}
		log.Debug("call", "operation", call.Op.Name, "by", caller, "outcome", outcome(err), "ms", float64(took.Microseconds())/1000)
	}
}

func outcome(err error) string {
	switch code := protocol.CodeOf(err); {
	case err == nil:
		return "ok"
	case code != "":
		return string(code)
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return "cancelled"
	}
	return string(protocol.Internal)
}
