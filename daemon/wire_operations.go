package daemon

import (
	"delta/daemon/monitor"
	"delta/daemon/openapi"
)

func init() { features = append(features, wireOperations) }

func wireOperations(d *Daemon) error {
	monitor.Bind(d.api)
	openapi.Bind(d.api)
	return nil
}
