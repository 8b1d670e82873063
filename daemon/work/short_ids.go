package work

import (
	"slices"
	"strconv"
	"sync"

	"delta/protocol"
	"delta/store"
)

// idIndex finds tasks by the start of their id. An id is an enciphered number, so the database has no index of them;
// this one costs four bytes a task, from the first time that a caller shortens an id.
type idIndex struct {
	mu    sync.Mutex
	heads []uint32 // the first eight digits of the id of task i+1
}

func headOf(id protocol.ID) uint32 {
	head, _ := strconv.ParseUint(string(id[:protocol.MinIDPrefix]), 16, 32) // ids and their prefixes are hex
	return uint32(head)
}

// upTo returns the heads of at least the tasks up to that number. They never change once they have been returned.
func (x *idIndex) upTo(d *store.Directory, last int64) []uint32 {
	x.mu.Lock()
	defer x.mu.Unlock()
	if known := len(x.heads); known > 0 && x.heads[known-1] != headOf(d.TaskID(int64(known))) {
		x.heads = nil // the database has been replaced, and its ids with it
	}
	for number := int64(len(x.heads)) + 1; number <= last; number++ {
		x.heads = append(x.heads, headOf(d.TaskID(number)))
	}
	return x.heads
}

// expand leaves alone a prefix that fits no task that the actor may read. It is then refused in the same words, whether
// or not a hidden task has it.
func (x *idIndex) expand(r *store.Reader, by *store.Actor, prefixes []*protocol.ID) error {
	next, err := r.NextTaskNumber()
	if err != nil {
		return err
	}
	heads := x.upTo(r.Directory, next-1)
	for _, prefix := range prefixes {
		tasks, err := readableTasks(r, by, numbersMeantBy(r.Directory, heads, *prefix))
		if err != nil {
			return err
		}
		if len(tasks) > 1 {
			return protocol.Conflict.Errorf("%s could mean task #%d or #%d; give more digits of its id, or its number", *prefix, tasks[0].Number, tasks[1].Number)
		}
		if len(tasks) == 1 {
			*prefix = r.TaskID(tasks[0].Number)
		}
	}
	return nil
}

// numbersMeantBy returns the tasks whose id starts with the digits, and the task that has them as its number.
func numbersMeantBy(d *store.Directory, heads []uint32, digits protocol.ID) []int64 {
	var numbers []int64
	wanted := headOf(digits)
	for i, head := range heads {
		if head == wanted && d.TaskID(int64(i+1)).HasPrefix(digits) {
			numbers = append(numbers, int64(i+1))
		}
	}
	number := d.TaskNumber(digits)
	if digits[0] != '0' && number != 0 && !slices.Contains(numbers, number) {
		numbers = append(numbers, number)
	}
	return numbers
}

// readableTasks returns a deleted task, whose history can still be read, only where there is no other.
func readableTasks(r *store.Reader, by *store.Actor, numbers []int64) ([]*store.Task, error) {
	var live, deleted []*store.Task
	for _, number := range numbers {
		t, err := r.Task(number)
		if err != nil {
			return nil, err
		}
		switch {
		case t == nil || !CanRead(by, t):
		case t.Deleted:
			deleted = append(deleted, t)
		default:
			live = append(live, t)
		}
	}
	if len(live) == 0 {
		return deleted, nil
	}
	return live, nil
}
