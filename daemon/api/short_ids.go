package api

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"

	"delta/protocol"
	"delta/store"
)

// TaskIDExpander replaces each of the ids that is the start of exactly one task's id, among the tasks that the actor
// may read.
type TaskIDExpander func(r *store.Reader, by *store.Actor, ids []*protocol.ID) error

// taskFieldNames are the input fields that name tasks, beside the id in a task's route and that of a fence.
var taskFieldNames = []string{"task_id", "depends_on", "written_by", "read_by"}

// expandTaskIDs runs before the handler, so that the search holds up no write and handlers see only whole ids.
func (s *Server) expandTaskIDs(ctx context.Context, call *Call) error {
	if call.By == nil {
		return nil
	}
	var short []*protocol.ID
	input := reflect.ValueOf(call.Input).Elem()
	for _, index := range taskFields(call.Op) {
		short = appendShortIDs(short, input.FieldByIndex(index))
	}
	if len(short) == 0 {
		return nil
	}
	return s.DB.Read(ctx, func(r *store.Reader) error { return s.ExpandTaskIDs(r, call.By, short) })
}

var taskFieldsByOp sync.Map // *protocol.Spec to [][]int

func taskFields(op *protocol.Spec) [][]int {
	if known, ok := taskFieldsByOp.Load(op); ok {
		return known.([][]int)
	}
	var fields [][]int
	for _, param := range op.Params() {
		isRoutesTask := param.Name == "id" && strings.HasPrefix(op.Path(), "/tasks/{id}")
		isFence := param.Field.Type == reflect.TypeFor[*protocol.Fence]()
		if isRoutesTask || isFence || slices.Contains(taskFieldNames, param.Name) {
			fields = append(fields, param.Field.Index)
		}
	}
	taskFieldsByOp.Store(op, fields)
	return fields
}

func appendShortIDs(short []*protocol.ID, field reflect.Value) []*protocol.ID {
	add := func(id *protocol.ID) {
		if id.IsPrefix() {
			short = append(short, id)
		}
	}
	addEach := func(ids []protocol.ID) {
		for i := range ids {
			add(&ids[i])
		}
	}
	switch value := field.Addr().Interface().(type) {
	case *protocol.ID:
		add(value)
	case *[]protocol.ID:
		addEach(*value)
	case *protocol.Opt[[]protocol.ID]:
		addEach(value.Value)
	case **protocol.Fence:
		if *value != nil {
			add(&(*value).ID)
		}
	}
	return short
}
