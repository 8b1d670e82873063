package facts

import (
	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
	"delta/store"
)

// Origin is the one fact that an imported task starts with. Splitting it into terms is slow, and needs no transaction.
type Origin struct {
	fact  store.Fact
	terms []string
}

// NewOrigin makes a value the context of a task that has not been saved yet. The value has passed
// [protocol.ContextPatch.Validate], and is within the size of a context.
func NewOrigin(t *store.Task, key string, value jsontext.Value) (*Origin, error) {
	if err := value.Format(); err != nil {
		return nil, err
	}
	context, err := protocol.Marshal(protocol.ContextValues{key: value})
	if err != nil {
		return nil, err
	}
	t.Context = string(context)
	t.ContextVersion = 1
	o := &Origin{fact: store.Fact{ID: protocol.NewID(), Key: key, Value: string(value), Version: 1, Source: protocol.Imported, InContext: true}}
	o.terms = termsOf(&o.fact)
	return o, nil
}

// Add stores the fact, once its task has been saved.
func (o *Origin) Add(tx *store.Tx, by *store.Actor, t *store.Task) error {
	if err := checkSource(by, o.fact.Source); err != nil {
		return err
	}
	o.fact.Task = t.Number
	o.fact.Author = by.Number
	o.fact.CreatedAt = tx.Now
	o.fact.ConfirmedAt = tx.Now
	return tx.AddFact(&o.fact, o.terms)
}
