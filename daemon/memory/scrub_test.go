package memory_test

import (
	"database/sql"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestATextThatIsForgottenDuringABackupLeavesTheFilesAfterIt(t *testing.T) {
	t.Parallel()
	d := Start(t, OnSQLite)
	author := newWorker(d, "author", "deploy")
	memory := author.remember("The vault opens with xyzzyplugh")
	backup, err := sql.Open("sqlite", "file:"+d.Home.Path("delta.db")+"?mode=ro")
	Must(t, err)
	snapshot, err := backup.Begin()
	Must(t, err)
	Must(t, snapshot.QueryRow("SELECT count(*) FROM memories").Scan(new(int)))

	_, err = protocol.MemoriesForget.Call(t.Context(), author, protocol.ByID{ID: memory.ID})
	Equal(t, "the code", protocol.CodeOf(err), protocol.Conflict)
	Contains(t, err.Error(), "it is forgotten", "a backup")
	Equal(t, "recall", author.recall("vault"), nil)

	Must(t, snapshot.Rollback())
	Must(t, backup.Close())
	author.remember("Something else")
	nowhere(t, d, "xyzzyplugh")
}
