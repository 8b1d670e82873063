package daemon

import "delta/daemon/monitor"

func init() { features = append(features, wireOperations) }

func wireOperations(d *Daemon) error {
	monitor.Bind(d.api)
	return nil
}
