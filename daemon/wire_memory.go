package daemon

import (
	"cmp"

	"delta/daemon/memory"
	"delta/protocol"
)

func init() { features = append(features, wireMemory) }

func wireMemory(d *Daemon) error {
	zone, err := protocol.LoadZone(cmp.Or(d.config.Timezone, "Local"))
	memory.Bind(d.api, memory.Settings{Zone: zone, CommitLimit: *d.config.CommitContextLimit})
	return err
}
