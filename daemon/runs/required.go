package runs

import (
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// requiredWork lists what a task waited for. A change holds the work that its own task built on, so the search goes on
// only through tasks that have none, such as a step that a person ticked off.
func requiredWork(r *store.Reader, by *store.Actor, in protocol.Fence) ([]protocol.RequiredWork, error) {
	held, err := work.Held(r, by, in)
	if err != nil {
		return nil, err
	}
	var required []protocol.RequiredWork
	seen := map[int64]bool{held.Number: true}
	for queue := []*store.Task{held}; len(queue) > 0; queue = queue[1:] {
		earlier, err := work.Prerequisites(r, queue[0])
		if err != nil {
			return nil, err
		}
		for _, t := range earlier {
			if seen[t.Number] || t.Deleted || t.Status != protocol.Completed {
				continue
			}
			seen[t.Number] = true
			found, err := workOf(r, t)
			if err != nil {
				return nil, err
			}
			required = append(required, found)
			if found.Change == nil {
				queue = append(queue, t)
			}
		}
	}
	return required, nil
}

func workOf(r *store.Reader, t *store.Task) (protocol.RequiredWork, error) {
	found := protocol.RequiredWork{TaskID: r.TaskID(t.Number), TaskNumber: t.Number, ProjectID: t.Project}
	change, err := r.HandedInChange(t)
	if err != nil {
		return found, err
	}
	if change != nil {
		found.Change = new(viewChange(r, t, change))
		return found, nil
	}
	for _, item := range t.Evidence {
		if item.Kind == protocol.EvidenceCommit && protocol.CheckHash("", item.Ref) == nil {
			found.Cited = append(found.Cited, item.Ref)
		}
	}
	return found, nil
}
