package daemon

import "delta/daemon/leasewatch"

func init() { features = append(features, wireEngine) }

func wireEngine(d *Daemon) error {
	leasewatch.Bind(d.api)
	return nil
}
