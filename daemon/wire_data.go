package daemon

import (
	"time"

	"delta/daemon/beads"
	"delta/daemon/data"
	"delta/store"
)

func init() { features = append(features, wireData) }

func wireData(d *Daemon) error {
	data.Bind(d.api)
	beads.Bind(d.api, string(d.config.Home))
	d.lead(data.Retention{Log: store.Replies, Keep: data.KeepReplies})
	for _, log := range store.ActivityLogs {
		d.lead(data.Retention{Log: log, Keep: time.Duration(d.config.KeepLogsDays) * 24 * time.Hour})
	}
	return nil
}
