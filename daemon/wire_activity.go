package daemon

import "delta/daemon/activity"

func init() { features = append(features, wireActivity) }

func wireActivity(d *Daemon) error {
	activity.Bind(d.api)
	return nil
}
