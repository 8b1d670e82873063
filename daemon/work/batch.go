package work

import (
	"delta/protocol"
	"delta/store"
)

func createMany(tx *store.Tx, by *store.Actor, in protocol.NewTasks) (protocol.CreatedTasks, error) {
	source, err := TaintUnder(tx, by, in.Under)
	if err != nil {
		return protocol.CreatedTasks{}, err
	}
	created := make([]protocol.CreatedTask, len(in.Tasks))
	for i, fields := range in.Tasks {
		t, err := Create(tx, by, fields, Origin{Ingress: source, Draft: in.Draft})
		if err != nil {
			return protocol.CreatedTasks{}, protocol.Locate(err, "tasks[%d]", i)
		}
		created[i] = protocol.CreatedTask{ID: tx.TaskID(t.Number), Number: t.Number}
	}
	return protocol.CreatedTasks{Tasks: created}, touchUnder(tx, by, in.Under)
}

func (w service) completeAndClaim(tx *store.Tx, by *store.Actor, in protocol.CompleteAndClaim) (protocol.Claim, error) {
	if by.IsPerson() {
		return protocol.Claim{}, errPersonClaims
	}
	if _, err := completeOnce(tx, by, in.Completion); err != nil {
		return protocol.Claim{}, err
	}
	return w.tryClaim(tx, by, in.Next, nil)
}
