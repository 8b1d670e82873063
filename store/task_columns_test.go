package store

import (
	"reflect"
	"slices"
	"testing"
)

// fill gives a field a value that is not its zero.
func fill(t *testing.T, field reflect.Value) {
	switch field.Kind() {
	case reflect.String:
		field.SetString("x")
	case reflect.Int, reflect.Int64:
		field.SetInt(1)
	case reflect.Bool:
		field.SetBool(true)
	case reflect.Slice:
		field.Set(reflect.MakeSlice(field.Type(), 1, 1))
	default:
		t.Fatalf("teach fill, Task.Clone and taskColumns about a field of type %s", field.Type())
	}
}

func TestEveryFieldOfATaskHasAColumnAndIsCloned(t *testing.T) {
	for field := range reflect.TypeFor[Task]().Fields() {
		var filled Task
		value := reflect.ValueOf(&filled).Elem().FieldByIndex(field.Index)
		fill(t, value)

		changed, _ := changedColumns(&filled, &Task{})
		own := slices.DeleteFunc(changed.names(), func(name string) bool { return name == "stage" || name == "done" })
		if len(own) != 1 {
			t.Errorf("Task.%s is stored in the columns %v; give it one line in taskColumns, and a migration", field.Name, own)
		}
		cloned := reflect.ValueOf(filled.Clone()).Elem().FieldByIndex(field.Index)
		if value.Kind() == reflect.Slice && value.Pointer() == cloned.Pointer() {
			t.Errorf("Task.Clone shares %s, so a change to it would not be saved", field.Name)
		}
	}
}
