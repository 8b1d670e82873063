package facts

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

func patch(tx *store.Tx, by *store.Actor, in protocol.ContextPatch) (protocol.TaskContext, error) {
	source := cmp.Or(in.Source, protocol.AgentInferred)
	if by.IsPerson() {
		source = cmp.Or(in.Source, protocol.HumanStated)
	}
	if err := checkSource(by, source); err != nil {
		return protocol.TaskContext{}, err
	}
	t, err := work.Writable(&tx.Reader, by, in.Fence)
	if err != nil {
		return protocol.TaskContext{}, err
	}
	if in.ExpectedVersion != nil && *in.ExpectedVersion != t.ContextVersion {
		return protocol.TaskContext{}, staleVersion(&tx.Reader, t, *in.ExpectedVersion)
	}
	if _, err := Write(tx, by, t, source, in.Context); err != nil {
		return protocol.TaskContext{}, err
	}
	return read(&tx.Reader, t, protocol.ContextQuery{})
}

// staleVersion returns the refusal that carries the current context, for the writer to merge with.
func staleVersion(r *store.Reader, t *store.Task, expected int64) error {
	current, err := read(r, t, protocol.ContextQuery{})
	if err != nil {
		return err
	}
	stale := protocol.StaleVersion.Errorf("the context of task %d is at version %d, not %d; merge your change with it and write again",
		t.Number, t.ContextVersion, expected)
	stale.Context = r.WireTask(t).Context
	stale.Version = new(t.ContextVersion)
	stale.Flags = current.Flags
	return stale
}

func checkSource(by *store.Actor, source protocol.FactSource) error {
	switch {
	case source == protocol.HumanStated && !by.IsPerson():
		return personOnlyError{protocol.Forbidden.Errorf("only a signed-in operator can write %s, and no agent's key will do; "+
			"write it as %s, or ask a person with POST /tasks/:id/decisions", source, protocol.AgentObserved)}
	case source == protocol.Imported && !by.Role.AtLeast(protocol.Admin):
		return protocol.Forbidden.Errorf("only an admin or an operator can write %s; write it as %s", source, protocol.AgentObserved)
	}
	return nil
}

// Write sets keys of a task's context, and returns the whole context. The caller has checked that the actor may
// change the task, and that the values pass [protocol.ContextPatch.Validate].
func Write(tx *store.Tx, by *store.Actor, t *store.Task, source protocol.FactSource, values protocol.ContextValues) (protocol.ContextValues, error) {
	if err := checkSource(by, source); err != nil {
		return nil, err
	}
	taint, err := work.Taint(tx, by, t)
	if err != nil {
		return nil, err
	}
	e, err := beginEdit(tx, by, t, source, taint != "")
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if err := e.propose(key, values[key]); err != nil {
			return nil, err
		}
	}
	if err := e.makeRoom(); err != nil {
		return nil, err
	}
	if err := e.apply(); err != nil {
		return nil, err
	}
	return e.context, nil
}

// RecordAnswer writes a person's answer under the decision's own key, however full the context is. The fact is
// untrusted if the question beside the answer is.
func RecordAnswer(tx *store.Tx, by *store.Actor, t *store.Task, d *store.Decision) error {
	if err := checkSource(by, protocol.HumanStated); err != nil {
		return err
	}
	value, err := protocol.Marshal(protocol.DecisionFact{Answer: d.Answer, Question: d.Question, Options: d.Options, AskedBy: tx.Actor(d.AskedBy).Name})
	if err != nil {
		return err
	}
	e, err := beginEdit(tx, by, t, protocol.HumanStated, d.Untrusted)
	if err != nil {
		return err
	}
	e.set(protocol.DecisionKeyPrefix+strconv.Itoa(d.Ordinal), value, nil)
	return e.apply()
}

// edit is one version of a context in the making. Nothing is written before apply, so a refusal costs no undoing.
type edit struct {
	tx        *store.Tx
	by        *store.Actor
	task      *store.Task
	source    protocol.FactSource
	untrusted bool

	context   protocol.ContextValues
	changes   []change
	dropped   []store.Fact
	confirmed []*store.Fact
}

type change struct {
	key string
	old *store.Fact
}

func beginEdit(tx *store.Tx, by *store.Actor, t *store.Task, source protocol.FactSource, untrusted bool) (*edit, error) {
	e := &edit{tx: tx, by: by, task: t, source: source, untrusted: untrusted}
	if err := json.Unmarshal(tx.WireTask(t).Context, &e.context); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *edit) propose(key string, given jsontext.Value) error {
	// One spelling of each string lets values be compared, and a text be found for erasure.
	value := given.Clone()
	if err := value.Format(); err != nil {
		return protocol.Invalid.Errorf("the value of %q is not JSON: %v", key, err)
	}
	old, err := e.tx.CurrentFact(e.task.Number, key)
	if err != nil {
		return err
	}
	refusal := checkReplace(e.by, old)
	if passesForDecision(key) {
		refusal = personOnlyError{protocol.Forbidden.Errorf("keys that begin %s hold a person's answers, and only the daemon writes them; choose another key than %q",
			protocol.DecisionKeyPrefix, key)}
	}
	switch {
	case refusal == nil && e.addsNothingTo(old, value):
		e.confirm(old)
	case refusal == nil:
		e.set(key, value, old)
	case old == nil || !sameValue(old.Value, string(value)):
		return refusal
	}
	return nil // clients that send the whole context back change nothing by repeating what a person said
}

// addsNothingTo reports whether a new entry would say no more than old does. Clients often send the whole context back.
func (e *edit) addsNothingTo(old *store.Fact, value jsontext.Value) bool {
	if old == nil || old.SupersededAt != 0 || !sameValue(old.Value, string(value)) {
		return false
	}
	if e.by.IsPerson() && (old.Untrusted || old.Dispute.At != 0) {
		return false
	}
	if e.source != old.Source || e.untrusted && !old.Untrusted {
		return false
	}
	return e.source == protocol.AgentInferred || e.by.Number == old.Author
}

// confirm keeps a value from going stale, if it was observed or stated again.
func (e *edit) confirm(old *store.Fact) {
	if e.source != protocol.AgentInferred {
		old.ConfirmedAt = e.tx.Now
		e.confirmed = append(e.confirmed, old)
	}
}

func (e *edit) set(key string, value jsontext.Value, old *store.Fact) {
	e.context[key] = value
	e.changes = append(e.changes, change{key, old})
}

func checkReplace(by *store.Actor, old *store.Fact) error {
	if old == nil || old.Source != protocol.HumanStated || old.SupersededAt != 0 || by.IsPerson() {
		return nil
	}
	return personOnlyError{protocol.Forbidden.Errorf("a person stated %q, so only a person may change it; if it is wrong, dispute it and say why", old.Key)}
}

// personOnlyError marks the refusal of an attempt to write what only a person may.
type personOnlyError struct{ error }

func (p personOnlyError) Unwrap() error { return p.error }

func passesForDecision(key string) bool {
	first, _, found := strings.Cut(store.FoldName(key), "_")
	return found && work.LooksLike(first, protocol.DecisionKeyPrefix)
}

func sameValue(a, b string) bool {
	ordered := func(text string) jsontext.Value {
		value := jsontext.Value(text)
		_ = value.Format(jsontext.ReorderRawObjects(true)) // both were formatted before
		return value
	}
	return a == b || len(a) == len(b) && bytes.Equal(ordered(a), ordered(b))
}

// makeRoom keeps the context within its limits, if need be by dropping the values that have been superseded.
func (e *edit) makeRoom() error {
	if checkSize(e.context) == nil {
		return nil
	}
	current, err := e.tx.CurrentFacts(e.task)
	if err != nil {
		return err
	}
	for _, f := range current {
		if f.SupersededAt != 0 && f.Dispute.At == 0 && !slices.ContainsFunc(e.changes, func(c change) bool { return c.key == f.Key }) {
			delete(e.context, f.Key)
			e.dropped = append(e.dropped, f)
		}
	}
	return checkSize(e.context)
}

func checkSize(context protocol.ContextValues) error {
	keys := 0
	size := len("{")
	for key, value := range context {
		if !strings.HasPrefix(key, protocol.DecisionKeyPrefix) {
			keys++
			size += len(key) + len(value) + len(`"":,`)
		}
	}
	if keys <= protocol.MaxContextKeys && size <= protocol.MaxContextBytes {
		return nil
	}
	return protocol.Invalid.Errorf("the context would have %d keys and %d bytes, and its limits are %d and %d; shorten values, or supersede keys to free their room",
		keys, size, protocol.MaxContextKeys, protocol.MaxContextBytes)
}

func (e *edit) apply() error {
	encoded, err := protocol.Marshal(e.context)
	if err != nil {
		return err
	}
	e.task.Context = string(encoded)
	e.task.ContextVersion++
	for _, f := range e.dropped {
		f.InContext = false
		if err := e.tx.SaveFactStanding(&f); err != nil {
			return err
		}
	}
	for _, f := range e.confirmed {
		if err := e.tx.SaveFactStanding(f); err != nil {
			return err
		}
	}
	if len(e.changes)+len(e.dropped) == 0 {
		if e.task.HeldBy(e.by.Number) {
			e.task.ActiveAt = e.tx.Now
		}
		return e.tx.SaveTask(e.task)
	}
	event := protocol.ContextChange{
		Keys: work.Each(e.changes, func(c change) string { return c.key }), Version: e.task.ContextVersion, Source: e.source, Untrusted: e.untrusted,
	}
	if err := work.Record(e.tx, e.by, e.task, protocol.ContextUpdated, event); err != nil {
		return err
	}
	for _, c := range e.changes {
		if err := e.add(c); err != nil {
			return err
		}
	}
	return nil
}

func (e *edit) add(c change) error {
	f := &store.Fact{
		ID: protocol.NewID(), Task: e.task.Number, Key: c.key, Value: string(e.context[c.key]), Version: e.task.ContextVersion,
		Source: e.source, Author: e.by.Number, Untrusted: e.untrusted, CreatedAt: e.tx.Now, ConfirmedAt: e.tx.Now, InContext: true,
	}
	if c.old != nil {
		if err := e.replace(c.old, f); err != nil {
			return err
		}
	}
	return e.tx.AddFact(f, termsOf(f))
}

// replace supersedes old, and hands on to f what outlives an entry: a dispute that no person has ended and,
// where the value is the same, its taint and its age. Clients send the whole context back, and that vouches for nothing.
func (e *edit) replace(old, f *store.Fact) error {
	if !e.by.IsPerson() {
		f.Dispute = old.Dispute
	}
	if sameValue(old.Value, f.Value) {
		e.repeat(old, f)
	} else {
		f.Displaced = old.Number
		if err := e.disputeIfChangedBack(old, f); err != nil {
			return err
		}
	}
	old.InContext = false
	old.Dispute = store.Dispute{}
	old.SupersededBy = f.ID
	if old.SupersededAt == 0 {
		old.SupersededAt = e.tx.Now
	}
	return e.tx.SaveFactStanding(old)
}

// repeat gives f the past of the entry whose value it only repeats.
func (e *edit) repeat(old, f *store.Fact) {
	f.Displaced = old.Displaced
	if old.Untrusted && !e.by.IsPerson() {
		f.Untrusted = true
	}
	if f.Source != protocol.AgentInferred {
		return
	}
	f.ConfirmedAt = old.ConfirmedAt
	if old.SupersededAt != 0 {
		f.ConfirmedAt = 0
	}
}
