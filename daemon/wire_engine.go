package daemon

import (
	"delta/daemon/leasewatch"
	"delta/daemon/reservation"
)

func init() { features = append(features, wireEngine) }

func wireEngine(d *Daemon) error {
	leasewatch.Bind(d.api)
	reservation.Bind(d.api)
	return nil
}
