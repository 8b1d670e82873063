package daemon

import (
	"delta/daemon/automation"
	"delta/daemon/ingress"
	"delta/daemon/recurrence"
)

func init() { features = append(features, wireAutomation) }

func wireAutomation(d *Daemon) error {
	ingress.Bind(d.api, d.PublicURL)
	automation.Bind(d.api)
	d.inbox.Add(automation.Inbox)
	recurrence.Bind(d.api)
	d.lead(recurrence.Spawner(d.db))
	return nil
}
