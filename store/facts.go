package store

import (
	"slices"

	"delta/protocol"
	"delta/task"
)

// Fact is one entry in the history of a task's context.
type Fact struct {
	Number      int64
	ID          protocol.ID
	Task        int64
	Key         string
	Value       string // JSON
	Version     int64
	Source      protocol.FactSource
	Author      ActorNumber
	Untrusted   bool
	CreatedAt   protocol.Time
	ConfirmedAt protocol.Time // when the value was new, or last stated or observed; zero if it was superseded since
	Displaced   int64         // the key's last entry that had another value

	InContext    bool // its value is the key's, even if it has been superseded with nothing in its place
	SupersededBy protocol.ID
	SupersededAt protocol.Time
	Dispute      Dispute
}

// Dispute is an objection that no person has settled yet. Its zero value is none.
type Dispute struct {
	By        ActorNumber
	At        protocol.Time
	Untrusted bool
	Reason    string
}

const (
	factWords wordIndex = "fact_words"

	factColumns = "number, id, task, version, source, author, untrusted, created_at, displaced, key, value, " +
		"confirmed_at, in_context, superseded_by, superseded_at, disputed_by, disputed_at, dispute_untrusted, dispute_reason"
	selectFacts = "SELECT " + factColumns + " FROM facts"
)

func (f *Fact) fields() []any {
	return append([]any{&f.Number, &f.ID, &f.Task, &f.Version, &f.Source, &f.Author, &f.Untrusted, &f.CreatedAt, &f.Displaced, &f.Key, &f.Value},
		f.standing()...)
}

// standing lists the fields that may change after the entry was written.
func (f *Fact) standing() []any {
	return []any{&f.ConfirmedAt, &f.InContext, &f.SupersededBy, &f.SupersededAt, &f.Dispute.By, &f.Dispute.At, &f.Dispute.Untrusted, &f.Dispute.Reason}
}

// Fact returns the entry with that number, or nil.
func (r *Reader) Fact(number int64) (*Fact, error) {
	return first(r, (*Fact).fields, selectFacts+" WHERE number = ?", number)
}

// Facts returns the entries with those numbers, in no order.
func (r *Reader) Facts(numbers []int64) ([]Fact, error) {
	return all(r, (*Fact).fields, selectFacts+" WHERE "+r.dialect.among("number"), asJSON(&numbers))
}

// CurrentFact returns the entry whose value a key has, or nil.
func (r *Reader) CurrentFact(task int64, key string) (*Fact, error) {
	return first(r, (*Fact).fields, selectFacts+" WHERE task = ? AND in_context = TRUE AND key = ?", task, key)
}

// CurrentFacts returns the entries whose values make up a task's context, in no order.
func (r *Reader) CurrentFacts(t *Task) ([]Fact, error) {
	if t.ContextVersion == 0 {
		return nil, nil
	}
	return all(r, (*Fact).fields, selectFacts+" WHERE task = ? AND in_context = TRUE", t.Number)
}

// FactStandings returns the current entries of the tasks, with only what [Reader.Provenance] needs for source and flags.
func (r *Reader) FactStandings(tasks []int64) ([]Fact, error) {
	return all(r, func(f *Fact) []any {
		return []any{&f.Task, &f.Key, &f.Source, &f.Untrusted, &f.ConfirmedAt, &f.SupersededAt, &f.Dispute.At}
	}, "SELECT task, key, source, untrusted, confirmed_at, superseded_at, disputed_at FROM facts WHERE in_context = TRUE AND "+
		r.dialect.among("task"), asJSON(&tasks))
}

// Provenance returns an entry's source and its flags as they are now.
func (r *Reader) Provenance(f *Fact) protocol.Provenance {
	return protocol.Provenance{
		Source: f.Source, AuthorAgentID: r.AgentID(f.Author), AuthorName: r.Actor(f.Author).Name, Version: f.Version, CreatedAt: f.CreatedAt,
		Stale:    f.SupersededAt != 0 || f.ConfirmedAt == 0 || r.Now.Sub(f.ConfirmedAt) >= r.staleAfter,
		Disputed: f.Dispute.At != 0, Untrusted: f.Untrusted,
	}
}

// FactHistory returns a task's entries, newest first. key and before may be zero.
func (r *Reader) FactHistory(task int64, key string, before int64, limit int) ([]Fact, error) {
	var c conditions
	c.add("task = ?", task)
	c.addIf(key != "", "key = ?", key)
	c.addIf(before != 0, "number < ?", before)
	return all(r, (*Fact).fields, selectFacts+c.where()+" ORDER BY number DESC LIMIT ?", append(c.args, limit)...)
}

// DisputedFacts returns the oldest disputes on tasks that have not been deleted.
func (r *Reader) DisputedFacts(limit int) ([]Fact, error) {
	return all(r, (*Fact).fields, selectFacts+
		" WHERE disputed_at <> 0 AND NOT (SELECT deleted FROM tasks WHERE tasks.number = facts.task) ORDER BY disputed_at LIMIT ?", limit)
}

// AddFact stores an entry, which gets its number, and indexes it under the terms.
func (tx *Tx) AddFact(f *Fact, terms []string) (err error) {
	f.Number, err = scalar[int64](&tx.Reader, "SELECT coalesce(max(number), 0) + 1 FROM facts")
	if err != nil {
		return err
	}
	fields := f.fields()
	if err := tx.exec("INSERT INTO facts ("+factColumns+") VALUES ("+marks(len(fields))+")", fields...); err != nil {
		return err
	}
	return tx.indexFact(f, terms)
}

// SaveFactStanding stores what may change of an entry: whether it is confirmed, superseded or disputed.
func (tx *Tx) SaveFactStanding(f *Fact) error {
	return tx.exec(`UPDATE facts SET confirmed_at = ?, in_context = ?, superseded_by = ?, superseded_at = ?,
		disputed_by = ?, disputed_at = ?, dispute_untrusted = ?, dispute_reason = ? WHERE number = ?`, append(f.standing(), f.Number)...)
}

// ReindexFact replaces the terms under which an entry is found.
func (tx *Tx) ReindexFact(f *Fact, terms []string) error {
	if err := tx.unindexWords(factWords, f.Number); err != nil {
		return err
	}
	return tx.indexFact(f, terms)
}

// An entry's key and source are terms too, so that the index applies those filters. No word holds a space.
func keyTerm(key string) string                    { return "key " + key }
func sourceTerm(source protocol.FactSource) string { return "source " + string(source) }

func (tx *Tx) indexFact(f *Fact, terms []string) error {
	return tx.indexWords(factWords, f.Number, append([]string{keyTerm(f.Key), sourceTerm(f.Source)}, terms...))
}

// FactScope says which entries a search may find.
type FactScope struct {
	ReadableBy ActorNumber // a worker; zero for every task
	Project    protocol.ID
	Source     protocol.FactSource
	Key        string
	Superseded bool // those too
	// Among, if set, lists every entry in the scope, which spares reading the others.
	Among []int64
}

// conditions are over facts f and tasks t.
func (s FactScope) conditions(staged stagedRange) (c conditions) {
	c.add("t.number = f.task AND NOT t.deleted" + staged.andOutside("t.number"))
	c.addIf(!s.Superseded, "f.superseded_at = 0")
	c.addIf(s.Project != "", "t.project = ?", s.Project)
	c.addIf(s.ReadableBy != Nobody, visibleTo(s.ReadableBy))
	c.addIf(s.Source != "", "f.source = ?", s.Source)
	c.addIf(s.Key != "", "f.key = ?", s.Key)
	return c
}

// FactsHolding returns the numbers of the newest entries that hold every term.
func (r *Reader) FactsHolding(terms []string, scope FactScope, limit int) ([]int64, error) {
	var filters []string
	if scope.Source != "" {
		filters = append(filters, sourceTerm(scope.Source))
	}
	if scope.Key != "" {
		filters = append(filters, keyTerm(scope.Key))
	}
	staged, err := r.stagedTasks()
	if err != nil {
		return nil, err
	}
	c := scope.conditions(staged)
	c.add("f.number = w.number")
	c.addIf(len(scope.Among) > 0, r.dialect.among("w.number + 0"), asJSON(&scope.Among))
	return r.holdingWords(factWords, append(filters, terms...), "facts f CROSS JOIN tasks t", c, limit)
}

// FewFacts returns the numbers of all entries in a scope, if it is a worker's or a project's and has at most that many
// entries, on a fifth as many tasks. The word index knows nothing of either, and would pass over everybody else's matches to find them.
func (r *Reader) FewFacts(scope FactScope, most int) (numbers []int64, few bool, err error) {
	var tasks []int64
	narrow := func(query string, args []any) {
		tasks, err = column[int64](r, query+" LIMIT ?", append(args, most/5+1)...)
		few = err == nil && len(tasks) <= most/5
	}
	if scope.Project != "" {
		narrow("SELECT number FROM tasks WHERE project = ? AND project <> ''", []any{scope.Project})
	}
	if scope.ReadableBy != Nobody && !few && err == nil {
		// Only the free tasks are narrowed to the project: filtering a worker's own would read them all.
		own := TaskQuery{Stages: append(slices.Clip(task.ListedStages), task.Conversation), Involving: scope.ReadableBy}
		free := TaskQuery{Project: scope.Project}
		narrow(union(slices.Concat(
			own.selects(r.dialect, own.ownBranches(), "number"),
			free.selects(r.dialect, free.byStage([]task.Stage{task.Free}, Nobody, ""), "number"),
		), " UNION ALL "))
	}
	if !few {
		return nil, false, err
	}
	staged, err := r.stagedTasks()
	if err != nil {
		return nil, false, err
	}
	c := scope.conditions(staged)
	c.add(r.dialect.among("t.number"), asJSON(&tasks))
	numbers, err = column[int64](r, "SELECT f.number FROM tasks t CROSS JOIN facts f"+c.where()+" LIMIT ?", append(c.args, most+1)...)
	return numbers, len(numbers) <= most, err
}
