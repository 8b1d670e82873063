package store

// Each agent's done tasks end on a page of their own, so an index of them would cost a commit two pages for every task
// that it finishes: half of all that it writes. They wait on a few shared pages instead, and are filed a block at a time.
const doneBlock = 512

// doneEntry is what done_owners says of a task. It is zero for one that is not done.
type doneEntry struct {
	task            int64
	creator, holder ActorNumber
	priority        int
}

func doneEntryOf(t *Task) doneEntry {
	if t == nil || !t.Done() {
		return doneEntry{}
	}
	return doneEntry{task: t.Number, creator: t.CreatedBy, holder: t.Holder, priority: t.Priority}
}

// indexDone follows the change of a task. Either version may be nil.
func (tx *Tx) indexDone(t, old *Task) error {
	entry, former := doneEntryOf(t), doneEntryOf(old)
	if entry == former {
		return nil
	}
	if former.task != 0 {
		if err := tx.removeDoneEntry(former); err != nil {
			return err
		}
	}
	if entry.task == 0 {
		return nil
	}
	return tx.addDoneEntry(entry)
}

func (tx *Tx) addDoneEntry(e doneEntry) error {
	waiting, err := tx.cache.doneWaiting.get(func() (int, error) {
		return scalar[int](&tx.Reader, "SELECT count(*) FROM done_owners_waiting")
	})
	if err != nil {
		return err
	}
	err = tx.exec("INSERT INTO done_owners_waiting (task, creator, last_holder, at_priority) VALUES (?, ?, ?, ?)",
		e.task, int64(e.creator), int64(e.holder), int64(e.priority))
	if err != nil {
		return err
	}
	tx.cache.doneWaiting.set(waiting + 1)
	if waiting+1 < doneBlock {
		return nil
	}
	return tx.fileDoneEntries()
}

func (tx *Tx) removeDoneEntry(e doneEntry) error {
	const filed = "DELETE FROM done_owners WHERE agent = ? AND held = ? AND at_priority = ? AND task = ?"
	if err := tx.exec(filed, e.creator, false, e.priority, e.task); err != nil {
		return err
	}
	if err := tx.exec(filed, e.holder, true, e.priority, e.task); err != nil {
		return err
	}
	return tx.exec("DELETE FROM done_owners_waiting WHERE task = ?", e.task)
}

func (tx *Tx) fileDoneEntries() error {
	err := tx.exec(`INSERT INTO done_owners (agent, held, at_priority, task)
		SELECT creator, FALSE, at_priority, task FROM done_owners_waiting UNION ALL
		SELECT last_holder, TRUE, at_priority, task FROM done_owners_waiting WHERE last_holder <> 0`)
	if err != nil {
		return err
	}
	tx.cache.doneWaiting.set(0)
	return tx.exec("DELETE FROM done_owners_waiting")
}

// reindexDone makes every entry anew from the tasks.
func (tx *Tx) reindexDone() error {
	for _, statement := range []string{
		"DELETE FROM done_owners",
		"DELETE FROM done_owners_waiting",
		"INSERT INTO done_owners_waiting (task, creator, last_holder, at_priority) SELECT number, created_by, holder, priority FROM tasks WHERE done",
	} {
		if err := tx.exec(statement); err != nil {
			return err
		}
	}
	return tx.fileDoneEntries()
}

// ownerRole is one way in which a task is an agent's, as each of the three indexes puts it.
type ownerRole struct{ unfinished, filed, waiting string }

var (
	asCreator = ownerRole{unfinished: "created_by", filed: "held = FALSE", waiting: "creator"}
	asHolder  = ownerRole{unfinished: "holder <> 0 AND holder", filed: "held = TRUE", waiting: "last_holder"}
)

// byOwner reads the tasks that an agent has in a role, and that also meet a condition.
func (q *TaskQuery) byOwner(role ownerRole, owner ActorNumber, also string) []branch {
	agent := itoa(owner)
	var branches []branch
	if q.wantsUnfinished() {
		branches = append(branches, branch{term: "done = FALSE AND " + role.unfinished + " = " + agent + " AND " + also})
	}
	if q.wantsDone() {
		branches = append(branches,
			branch{through: "done_owners", term: "agent = " + agent + " AND " + role.filed + " AND " + also},
			branch{through: "done_owners_waiting", term: role.waiting + " = " + agent + " AND " + also})
	}
	return branches
}
