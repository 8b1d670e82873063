package daemon

import (
	"time"

	"delta/daemon/facts"
)

func init() { features = append(features, wireTrust) }

func wireTrust(d *Daemon) error {
	d.facts().Bind(d.api)
	d.inbox.Add(facts.Inbox)
	return nil
}

func (d *Daemon) facts() facts.Book {
	return facts.Book{StaleAfter: time.Duration(d.config.StaleAfterDays) * 24 * time.Hour}
}
