package daemon

import (
	"delta/daemon/conversation"
	"delta/daemon/evidence"
)

func init() { features = append(features, wireEvidence, wireConversations) }

func wireConversations(d *Daemon) error {
	conversation.Bind(d.api)
	return nil
}

func wireEvidence(d *Daemon) error {
	checker, err := evidence.Bind(d.api, d.config.GitHubAPI, d.config.GitHubToken)
	if err != nil {
		return err
	}
	d.lead(evidence.HandIns())
	d.lead(checker.Loop())
	d.inbox.Add(evidence.Inbox)
	return nil
}
