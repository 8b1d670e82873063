package store

// declarations say, for every table that a migration makes, whether it is exported and what each of its text and bytes
// columns holds. Export, import and erasing work from these alone. TestEveryTableAndColumnIsDeclared fails for one that
// is missing. Keep them in the order of their names.
var declarations = map[string]declaration{
	"actors": {export: always, columns: columns{
		"id": keyword, "name": signInName, "role": keyword, "display_name": plainText, "description": plainText, "secret_hash": keyword,
	}},
	"answer_links":  {export: always, columns: columns{"token_hash": keyword, "decision": keyword, "channel": keyword}},
	"budgets":       {export: always, columns: columns{"project": keyword}},
	"bundle_pieces": {export: always, columns: columns{"part": keyword, "data": opaque}},
	"changes": {export: always, afterErase: dropBundle, columns: columns{
		"git_dir": plainText, "remotes": ownJSON, "branch": keyword, "base": keyword, "head": keyword, "commits": ownJSON,
		"kept": ownJSON, "ignored": ownJSON, "diff_digest": keyword, "credentials": keyword,
		"touches_checks": ownJSON, "check_result": ownJSON, "forecast": ownJSON, "paths": ownJSON,
	}},
	"comments": {export: always, columns: columns{"id": keyword, "kind": keyword, "author": plainText, "content": plainText, "lines": ownJSON}},

	"commit_words":         {export: never},
	"commit_words_waiting": {export: never},

	"commits": {export: always, columns: columns{
		"id": keyword, "workflow": plainText, "checkpoint": plainText, "notes": plainText, "project": keyword, "setback": keyword,
	}},
	"contradictions": {export: always},
	"conversations":  {export: always, columns: columns{"key": plainText}},
	"cursors":        {export: always, columns: columns{"name": keyword}},
	"decisions": {export: always, columns: columns{
		"id": keyword, "status": keyword, "question": plainText, "options": ownJSON, "answer": plainText,
	}},
	"deliveries": {export: withSecrets, columns: columns{
		"id": keyword, "destination": keyword, "event": keyword, "error": plainText, "payload": callersJSON,
	}},
	"dependencies": {export: always},
	// A webhook or channel is nothing without its address, which is a secret too.
	"destinations": {export: withSecrets, columns: columns{
		"id": keyword, "kind": keyword, "name": plainText, "url": secret, "secret": secret, "events": keyword, "projects": keyword,
		"last_error": plainText,
	}},
	"diff_pieces": {export: always, pieces: true, afterErase: dropBundle, columns: columns{"part": keyword, "data": gzipText}},

	"done_owners":         {export: always},
	"done_owners_waiting": {export: always},

	"events": {export: always, columns: columns{
		"type": keyword, "cause": keyword, "data": ownJSON, "hash": keyword, "data_hash": keyword,
	}},
	"evidence_checks": {export: always},
	"evidence_hosts":  {export: always, columns: columns{"host": plainText}},

	"fact_words":         {export: never},
	"fact_words_waiting": {export: never},

	"facts": {export: always, columns: columns{
		"id": keyword, "source": keyword, "superseded_by": keyword, "dispute_reason": plainText, "key": plainText, "value": callersJSON,
	}},
	"follow_ups":       {export: always, columns: columns{"kind": keyword, "subject": keyword}},
	"former_holders":   {export: always},
	"goose_db_version": {export: never},
	"imports":          {export: always, columns: columns{"source": keyword, "ref": plainText}},
	"ingress_deliveries": {export: always, columns: columns{
		"id": keyword, "source": keyword, "status": keyword, "detail": plainText, "body_sha256": keyword,
	}},
	"ingress_keys": {export: always, columns: columns{"source": keyword, "key": keyword}},
	"ingress_sources": {export: always, columns: columns{
		"id": keyword, "name": plainText, "folded_name": derived, "settings": ownJSON, "secret": secret,
	}},
	"landing_leases": {export: never},
	"landings": {export: always, columns: columns{
		"project": keyword, "status": keyword, "reason": plainText, "log": plainText, "git_commit": keyword, "pull_request": plainText,
	}},
	"links":      {export: always, columns: columns{"id": keyword, "kind": keyword, "ref": plainText, "repo": plainText, "url": plainText}},
	"log_pieces": {export: always, pieces: true, pieceKey: []string{"task", "run", "piece"}, columns: columns{"data": gzipText}},
	"memories": {export: always, columns: columns{
		"id": keyword, "kind": plainText, "text": plainText, "about": plainText, "project": keyword, "setback": keyword, "replaced_by": keyword,
	}},
	"notes":   {export: always, columns: columns{"id": keyword, "project": keyword, "text": plainText}},
	"outages": {export: always, columns: columns{"cause": plainText}},
	"project_settings": {export: always, columns: columns{
		"project": keyword, "git_dir": plainText, "remotes": ownJSON, "base": plainText, "setup_command": plainText, "check_command": plainText,
		"land": keyword, "allow_read": ownJSON, "allow_write": ownJSON, "allow_env": ownJSON, "runners": keyword,
	}},
	"projects": {export: always, columns: columns{"id": keyword, "name": plainText, "emoji": plainText, "color": plainText}},

	"reads":            {export: always, columns: columns{"items": keyword}},
	"recurrence_tasks": {export: always, columns: columns{"recurrence": keyword}},
	"recurrences": {export: always, columns: columns{
		"id": keyword, "name": plainText, "folded_name": derived, "task": ownJSON, "schedule": keyword, "source_ingress": keyword,
	}},
	"refusals": {export: always, columns: columns{"operation": keyword}},
	"replies":  {export: always, columns: columns{"key": plainText, "operation": keyword, "body": cachedJSON}},
	"repositories": {export: always, columns: columns{
		"project": keyword, "path": plainText, "github": plainText, "remotes": plainText, "git_dir": plainText, "object_format": keyword,
	}},
	"reservations": {export: always, columns: columns{"pattern": plainText}},
	"restarts":     {export: always},
	"reverts":      {export: always, columns: columns{"git_commit": keyword}},
	"rule_runs": {export: always, columns: columns{
		"id": keyword, "rule": keyword, "event": keyword, "status": keyword, "actions": ownJSON,
	}},
	"rules":   {export: always, columns: columns{"id": keyword, "name": plainText, "folded_name": derived, "logic": ownJSON}},
	"runners": {export: never, columns: columns{"id": keyword, "machine": plainText, "folder": plainText, "harness": plainText}},
	"runs": {export: always, columns: columns{
		"harness": plainText, "outcome": keyword, "detail": plainText, "summary": plainText, "conversation": plainText, "hand_in": ownJSON,
		"runner": keyword, "stopped_as": keyword, "doing": plainText, "size": ownJSON,
	}},

	"sessions":     {export: always, columns: columns{"token_hash": keyword}},
	"settings":     {export: always, columns: columns{"name": keyword, "value": keyword}},
	"spending":     {export: always, columns: columns{"project": keyword}},
	"staged_tasks": {export: always, columns: columns{"owner": keyword}},

	"tallies":       {export: always, columns: columns{"project": keyword}},
	"tally_changes": {export: always, columns: columns{"changes": keyword}},
	"task_labels":   {export: always, columns: columns{"label": derived}},
	"task_search":   {export: never},
	"task_spending": {export: always},
	"tasks": {export: always, columns: columns{
		"status": keyword, "project": keyword, "due_date": keyword, "state": keyword, "handoff_state": keyword,
		"source_ingress": keyword, "source_recurrence": keyword, "landing": keyword,
		"state_detail": plainText, "handoff_note": plainText, "content": plainText, "description": plainText,
		"labels": ownJSON, "evidence": ownJSON, "context": callersJSON,
	}},

	"unheard":       {export: always, columns: columns{"id": keyword}},
	"workflow_runs": {export: always, columns: columns{"workflow": plainText, "input": callersJSON, "checkpoints": ownJSON}},
}
