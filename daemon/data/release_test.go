package data_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

var keep = flag.Bool("keep", false, "add a database of this version to testdata")

func keepDatabase(t *testing.T) {
	d := Start(t, OnSQLite)
	populate(d)
	d.Stop()
	database, err := os.ReadFile(d.Config.Database())
	Must(t, err)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(database)
	Must(t, errors.Join(err, packer.Close()))
	Must(t, os.WriteFile(filepath.Join("testdata", protocol.Version+".db.gz"), packed.Bytes(), 0o644))
}

func TestADatabaseOfEachReleaseOpensWhole(t *testing.T) {
	if t.Parallel(); *keep {
		keepDatabase(t)
	}
	releases, err := filepath.Glob("testdata/*.db.gz")
	if Must(t, err); len(releases) == 0 {
		t.Fatal("testdata holds no database")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			packed, err := os.ReadFile(release)
			Must(t, err)
			unpacker, err := gzip.NewReader(bytes.NewReader(packed))
			Must(t, err)
			database, err := io.ReadAll(unpacker)
			Must(t, err)

			d := Start(t, OnSQLite)
			d.Stop()
			Must(t, os.WriteFile(d.Config.Database(), database, 0o600))
			d.Resume()
			d.Operator = d.SignIn(OperatorName, Passphrase)
			agent := d.Connect(Call(d.Operator, protocol.AgentsRotateKey, protocol.ByID{ID: "agent"}).APIKey)

			task := d.Operator.Get("1")
			Equal(t, "the task", []any{task.Status, task.ProjectName, task.Labels, len(task.Decisions)},
				[]any{protocol.Claimed, protocol.Text("api"), []string{"b", "B", "_a", "é"}, 1})
			Equal(t, "tasks in all, and the agent's", []int{
				Call(d.Operator, protocol.FiguresStats, protocol.None{}).Total, Call(agent, protocol.FiguresStats, protocol.None{}).Total,
			}, []int{301, 1})
			checkPopulated(d, agent, task.Task)
		})
	}
}
