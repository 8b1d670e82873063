package daemon

import (
	"delta/daemon/beads"
	"delta/daemon/data"
	"delta/store"
)

func init() { features = append(features, wireData) }

func wireData(d *Daemon) error {
	data.Bind(d.api)
	beads.Bind(d.api, string(d.config.Home))
	d.lead(data.Retention{Log: store.Replies, Keep: data.KeepReplies})
	return nil
}
