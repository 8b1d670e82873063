package history_test

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"testing"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestAcknowledgedMeansKept_VerifyNamesTheFirstBrokenEvent(t *testing.T) {
	t.Parallel()
	d := Start(t, OnSQLite)
	for i := range 6 {
		d.Operator.NewTask(fmt.Sprint("task number ", i))
	}
	Call(d.Operator, protocol.HistoryErase, protocol.Erasure{Text: "number 4"})
	sound := Call(d.Operator, protocol.HistoryVerify, protocol.VerifyHistory{})
	Equal(t, "the sound history", []any{sound.Intact, sound.Events, sound.Erased}, []any{true, int64(10), 1})
	Refused(d.Operator, protocol.HistoryVerify, protocol.VerifyHistory{Anchor: "yesterday"}, protocol.Invalid, "SEQ:HASH")
	Equal(t, "against another history's head", Call(d.Operator, protocol.HistoryVerify, protocol.VerifyHistory{Anchor: "3:abcd"}).BrokenAt, 3)
	fifth := sha256.Sum256(Call(d.Operator, protocol.EventsList, protocol.EventFilter{After: 4})[0].Data)
	d.Stop()

	file, err := sql.Open("sqlite", d.Home.Path("delta.db"))
	Must(t, err)
	defer func() { Must(t, file.Close()) }()
	run := func(statement string) {
		_, err := file.Exec(statement)
		Must(t, err)
	}
	run("CREATE TABLE sound AS SELECT * FROM events")
	for tampering, want := range map[string]string{
		"UPDATE events SET data = data":                       "",
		"UPDATE events SET data = '{}' WHERE seq IN (4, 6)":   "event 4 has been changed: it does not match its hash",
		"UPDATE events SET actor = 0 WHERE seq = 5":           "event 5 has been changed: it does not match its hash",
		"UPDATE events SET at = 'noon' WHERE seq = 5":         "event 5 cannot be read",
		"DELETE FROM events WHERE seq = 1":                    "event 1 is missing",
		"DELETE FROM events WHERE seq = 10":                   "event 10 is missing: the history ends before the anchor",
		"UPDATE events SET data = '{}' WHERE data_hash <> ''": "event 7 has been changed, and no erasure accounts for that",

		fmt.Sprintf("UPDATE events SET data = '{}', data_hash = x'%x' WHERE seq = 5", fifth): "event 5 has been changed, and no erasure accounts for that",
	} {
		run("DELETE FROM events; INSERT INTO events SELECT * FROM sound; " + tampering)
		result, err := daemon.Verify(t.Context(), d.Config, string(sound.Head))
		Must(t, err)
		Equal(t, tampering, []any{result.Intact, string(result.Problem)}, []any{want == "", want})
	}
}
