package store

// taskCache keeps the tasks that were written last, because a task that was just created or claimed is the likeliest
// to be written next. It has two generations, and drops the older when the newer is full.
type taskCache struct {
	newer, older map[int64]*Task
}

const (
	cachedTasks     = 2048
	cachedTaskBytes = 2048
)

func (c *taskCache) get(number int64) *Task {
	if t := c.newer[number]; t != nil {
		return t
	}
	return c.older[number]
}

func (c *taskCache) put(t *Task) {
	delete(c.older, t.Number)
	if t.Done() || len(t.Content)+len(t.Description)+len(t.Context) > cachedTaskBytes {
		delete(c.newer, t.Number)
		return
	}
	if c.newer == nil || len(c.newer) >= cachedTasks {
		c.older = c.newer
		c.newer = map[int64]*Task{}
	}
	c.newer[t.Number] = t
}
