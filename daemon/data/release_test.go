package data_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/store/pgcluster"
)

// testdata holds the same data in three forms for each release.
const (
	sqliteFile   = ".db.gz"
	exportFile   = ".jsonl.gz"
	postgresDump = ".sql.gz"

	dumpSchema = "released_schema" // stands for the schema's name in a dump
)

var keep = flag.Bool("keep", false, "add this version's data to testdata; needs PostgreSQL")

func pack(t *testing.T, path, content string) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := io.WriteString(packer, content)
	Must(t, err)
	Must(t, packer.Close())
	Must(t, os.WriteFile(path, packed.Bytes(), 0o644))
}

func unpack(t *testing.T, path string) string {
	packed, err := os.ReadFile(path)
	Must(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	Must(t, err)
	content, err := io.ReadAll(unpacker)
	Must(t, err)
	return string(content)
}

func schemaOf(t *testing.T, location string) string {
	parsed, err := url.Parse(location)
	Must(t, err)
	return parsed.Query().Get("search_path")
}

func releasedSQLite(t *testing.T, release string) daemon.Config {
	config := daemon.Config{Home: NewHome(t)}
	config.DB = config.Home.Path("delta.db")
	Must(t, os.WriteFile(config.DB, []byte(unpack(t, release+sqliteFile)), 0o600))
	return config
}

func releasedPostgres(t *testing.T, release string) daemon.Config {
	location := Postgres(t)
	script := strings.ReplaceAll(unpack(t, release+postgresDump), dumpSchema, schemaOf(t, location))
	Must(t, Script(location, script))
	return daemon.Config{Home: NewHome(t), DB: location}
}

func keepRelease(t *testing.T) {
	release := filepath.Join("testdata", protocol.Version)
	if _, err := os.Stat(release + sqliteFile); err != nil {
		d := Start(t, OnSQLite)
		populate(d)
		d.Stop()
		database, err := os.ReadFile(d.Config.Database())
		Must(t, err)
		pack(t, release+sqliteFile, string(database))
	}
	exported := export(t, releasedSQLite(t, release), true)
	pack(t, release+exportFile, exported)

	location := Postgres(t)
	Must(t, load(t, daemon.Config{Home: NewHome(t), DB: location}, exported))
	programs, err := pgcluster.Programs()
	Must(t, err)
	schema := schemaOf(t, location)
	dump, err := exec.Command(filepath.Join(programs, "pg_dump"), "--rows-per-insert=500", "--no-owner", "--schema="+schema,
		os.Getenv(pgcluster.Variable)).Output()
	Must(t, err)
	// The test makes the schema, and runs the dump without psql, on a server of any version.
	preamble := regexp.MustCompile(`(?m)^(--|\\(un)?restrict |SET \w+ = |CREATE SCHEMA ).*\n`)
	pack(t, release+postgresDump, strings.ReplaceAll(preamble.ReplaceAllString(string(dump), ""), schema, dumpSchema))
}

func rowsByTable(export string) map[string]int {
	rows := map[string]int{}
	for _, match := range regexp.MustCompile(`(?m)^\{"table":"(\w+)"`).FindAllStringSubmatch(export, -1) {
		rows[match[1]]++
	}
	return rows
}

func TestTheDataOfEachReleaseOpensWhole(t *testing.T) {
	t.Parallel()
	if *keep {
		keepRelease(t)
	}
	databases, err := filepath.Glob("testdata/*" + sqliteFile)
	Must(t, err)
	if len(databases) == 0 {
		t.Fatal("testdata holds no database")
	}
	for _, database := range databases {
		release := strings.TrimSuffix(database, sqliteFile)
		name := filepath.Base(release)
		exported := unpack(t, release+exportFile)
		migrated := export(t, releasedSQLite(t, release), true)
		kept := rowsByTable(migrated)
		for table, rows := range rowsByTable(exported) {
			if kept[table] < rows {
				t.Errorf("%s had %d rows of %s, and the migrations left %d", name, rows, table, kept[table])
			}
		}

		t.Run(name+" SQLite database", func(t *testing.T) {
			t.Parallel()
			checkRelease(t, releasedSQLite(t, release), migrated)
		})
		t.Run(name+" PostgreSQL database", func(t *testing.T) {
			t.Parallel()
			checkRelease(t, releasedPostgres(t, release), migrated)
		})
		eachStore(t, name+" export into", func(t *testing.T, location func() string) {
			config := daemon.Config{Home: NewHome(t), DB: location()}
			Must(t, load(t, config, exported))
			checkRelease(t, config, migrated)
		})
	}
}

// checkRelease expects every form of a release's data to migrate to the same rows, on which a daemon goes on working.
func checkRelease(t *testing.T, config daemon.Config, migrated string) {
	Equal(t, "the migrated rows", export(t, config, true), migrated)

	d := Start(t, OnSQLite)
	d.Stop()
	d.Config.DB = config.DB
	d.Resume()
	defer d.Stop()
	d.Operator = d.SignIn(OperatorName, Passphrase)
	agent := d.Connect(Call(d.Operator, protocol.AgentsRotateKey, protocol.ByID{ID: "agent"}).APIKey)

	task := d.Operator.Get("1")
	Equal(t, "the task", []any{task.Status, task.ProjectName, task.Labels, len(task.Decisions)},
		[]any{protocol.Claimed, protocol.Text("api"), []string{"b", "B", "_a", "é"}, 1})
	Equal(t, "tasks in all, and the agent's", []int{
		Call(d.Operator, protocol.FiguresStats, protocol.None{}).Total, Call(agent, protocol.FiguresStats, protocol.None{}).Total,
	}, []int{301, 1})
	checkPopulated(d, agent, task.Task)
}

func TestAnExportIsReadWithTheTablesOfItsOwnFormat(t *testing.T) {
	t.Parallel()
	// Format 9 added one table, imports.
	_, rows, _ := strings.Cut(unpack(t, "testdata/0.1.0"+exportFile), "\n")
	earlier := regexp.MustCompile(`(?m)^\{"table":"imports".*\n`).ReplaceAllString(rows, "")
	file := func(format int, rows string) string {
		return fmt.Sprintf(`{"delta_export":%d,"rows":%d,"with_secrets":true}`+"\n%s", format, strings.Count(rows, "\n"), rows)
	}
	eachStore(t, "into", func(t *testing.T, location func() string) {
		from8 := daemon.Config{Home: NewHome(t), DB: location()}
		Contains(t, fmt.Sprint(load(t, from8, file(8, rows))), `there is no table "imports"`)
		Must(t, load(t, from8, file(8, earlier)))

		from9 := daemon.Config{Home: NewHome(t), DB: location()}
		Must(t, load(t, from9, file(9, earlier)))
		Equal(t, "the rows", export(t, from8, true), export(t, from9, true))
	})
}
