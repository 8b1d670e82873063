package daemon

import (
	"delta/daemon/leasewatch"
	"delta/daemon/output"
	"delta/daemon/reservation"
	"delta/daemon/workflow"
)

func init() { features = append(features, wireEngine) }

func wireEngine(d *Daemon) error {
	leasewatch.Bind(d.api)
	reservation.Bind(d.api)
	workflow.Bind(d.api)
	d.everywhere = append(d.everywhere, output.Bind(d.api).Run)
	return nil
}
