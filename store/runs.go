package store

import (
	"math"

	"delta/protocol"
	"delta/task"
)

// Run is one attempt at a task.
type Run struct {
	Task         int64
	Number       int
	Generation   int64
	Agent        ActorNumber
	Harness      string
	Outcome      protocol.Outcome
	Detail       string
	Summary      string
	Conversation string
	Usage
	StartedAt protocol.Time
	EndedAt   protocol.Time
	LogPieces int
	LogBytes  int64
	Uploads   int // how many pieces of a change have been stored, replaced ones too
	HandIn    *protocol.HandInRequest

	Runner     protocol.ID
	StoppedAs  protocol.Outcome // the outcome that a person or a budget has decided
	Interrupts int
	Doing      string
	DoingSince protocol.Time
	Size       *protocol.ChangeSize
}

// Usage is what a harness reported. Cost is in millionths of a dollar, so that sums are exact.
type Usage struct {
	InputTokens  int64
	OutputTokens int64
	Microdollars int64
}

const (
	notReported         = -1
	microdollarsPerUnit = 1e6
)

func microdollars(dollars float64) int64 { return int64(math.Round(dollars * microdollarsPerUnit)) }

// Dollars converts a stored cost.
func Dollars(microdollars int64) float64 { return float64(microdollars) / microdollarsPerUnit }

// UsageOf returns the stored form.
func UsageOf(wire protocol.RunUsage) Usage {
	u := Usage{InputTokens: notReported, OutputTokens: notReported, Microdollars: notReported}
	if wire.InputTokens != nil {
		u.InputTokens = *wire.InputTokens
	}
	if wire.OutputTokens != nil {
		u.OutputTokens = *wire.OutputTokens
	}
	if wire.CostUSD != nil {
		u.Microdollars = microdollars(*wire.CostUSD)
	}
	return u
}

// Wire returns the wire form.
func (u Usage) Wire() protocol.RunUsage {
	var wire protocol.RunUsage
	if u.InputTokens != notReported {
		wire.InputTokens = &u.InputTokens
	}
	if u.OutputTokens != notReported {
		wire.OutputTokens = &u.OutputTokens
	}
	if u.Microdollars != notReported {
		wire.CostUSD = new(Dollars(u.Microdollars))
	}
	return wire
}

const runColumns = `task, number, generation, agent, harness, outcome, detail, summary, conversation, input_tokens, output_tokens,
	microdollars, started_at, ended_at, log_pieces, log_bytes, uploads, hand_in, runner, stopped_as, interrupts, doing, doing_since, size`

func (r *Run) fields() []any {
	return []any{
		&r.Task, &r.Number, &r.Generation, &r.Agent, &r.Harness, &r.Outcome, &r.Detail, &r.Summary, &r.Conversation, &r.InputTokens,
		&r.OutputTokens, &r.Microdollars, &r.StartedAt, &r.EndedAt, &r.LogPieces, &r.LogBytes, &r.Uploads, optionalJSON(&r.HandIn),
		&r.Runner, &r.StoppedAs, &r.Interrupts, &r.Doing, &r.DoingSince, optionalJSON(&r.Size),
	}
}

// Runs lists a task's runs, oldest first.
func (r *Reader) Runs(task int64) ([]Run, error) {
	return all(r, (*Run).fields, "SELECT "+runColumns+" FROM runs WHERE task = ? ORDER BY number", task)
}

// Run returns one of a task's runs, or nil. The number 0 means the latest.
func (r *Reader) Run(task int64, number int) (*Run, error) {
	if number == 0 {
		return first(r, (*Run).fields, "SELECT "+runColumns+" FROM runs WHERE task = ? ORDER BY number DESC LIMIT 1", task)
	}
	return first(r, (*Run).fields, "SELECT "+runColumns+" FROM runs WHERE task = ? AND number = CAST(? AS BIGINT)", task, number)
}

// LiveRuns lists the runs whose claims are live.
func (r *Reader) LiveRuns() ([]Run, error) {
	return all(r, (*Run).fields, "SELECT "+runColumns+` FROM runs WHERE outcome = 'running'
		AND EXISTS (SELECT 1 FROM tasks t WHERE t.number = runs.task AND t.generation = runs.generation AND t.stage = ?) ORDER BY task, generation`, task.Leased)
}

// SaveRun stores a new or changed run.
func (tx *Tx) SaveRun(run *Run) error {
	return tx.upsert("runs", runColumns, "task, number", run.fields())
}

// Outage says that an agent's runs fail for a reason that is not their tasks'.
type Outage struct {
	Agent ActorNumber
	Task  int64 // whose run met it last
	Cause string
	Since protocol.Time
}

func (o *Outage) fields() []any { return []any{&o.Agent, &o.Task, &o.Cause, &o.Since} }

// Outages lists those that go on, oldest first.
func (r *Reader) Outages() ([]Outage, error) {
	return all(r, (*Outage).fields, "SELECT agent, task, cause, since FROM outages ORDER BY since LIMIT ?", protocol.MaxInboxItems)
}

// SaveOutage records an outage. One that goes on keeps its start.
func (tx *Tx) SaveOutage(o Outage) error {
	return tx.exec(`INSERT INTO outages (agent, task, cause, since) VALUES (?, ?, ?, ?)
		ON CONFLICT (agent) DO UPDATE SET task = excluded.task, cause = excluded.cause`, o.fields()...)
}

// EndOutage forgets an agent's outage, if it has one.
func (tx *Tx) EndOutage(agent ActorNumber) error {
	return tx.exec("DELETE FROM outages WHERE agent = ?", agent)
}
