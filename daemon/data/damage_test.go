package data_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

const pageSize = 2048

func runSQL(t *testing.T, path, script string) {
	t.Helper()
	file, err := sql.Open("sqlite", path)
	Must(t, err)
	_, err = file.Exec(script)
	Must(t, err)
	Must(t, file.Close())
}

// zeroPagesHolding damages every page that holds a text.
func zeroPagesHolding(t *testing.T, path, text string) {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	for page := range slices.Chunk(content, pageSize) {
		if bytes.Contains(page, []byte(text)) {
			clear(page)
		}
	}
	Must(t, os.WriteFile(path, content, 0o600))
}

func TestDamageDeepInALargeFileIsReportedAndTheRestIsSaved(t *testing.T) {
	t.Parallel()
	Binary(t, "deltad")
	d := Start(t, OnSQLite)
	agent, task := populate(d)
	d.Stop()
	database, saved := d.Config.Database(), filepath.Join(t.TempDir(), "saved.db")
	runSQL(t, database, "CREATE TABLE padding AS SELECT zeroblob(33 << 20)") // too large to check at the start
	zeroPagesHolding(t, database, "Item 150.")
	Contains(t, deltad(t, d.Home, false, "doctor"), "is damaged", "deltad salvage")

	d.Resume()
	for deadline := time.Now().Add(Patience); !strings.Contains(d.Log(), "is damaged"); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the daemon did not notice the damage")
		}
	}
	status, _ := d.HTTP("GET", "/ready", "")
	Equal(t, "/ready", status, 503)
	Contains(t, deltad(t, d.Home, false, "doctor"), "is damaged", "deltad salvage")
	Contains(t, deltad(t, d.Home, false, "backup", saved), "deltad salvage")
	Contains(t, deltad(t, d.Home, false, "salvage", saved), "deltad stop")
	d.Stop()

	Contains(t, deltad(t, d.Home, true, "salvage", saved), "Rows were lost from: events, tasks.")
	private(t, saved)
	deltad(t, d.Home, true, "restore", saved)
	Contains(t, deltad(t, d.Home, true, "verify"), "intact")
	Must(t, load(t, daemon.Config{Home: NewHome(t)}, export(t, d.Config, true)))
	d.Resume()
	status, _ = d.HTTP("GET", "/ready", "")
	Equal(t, "/ready afterwards", status, 200)
	lost := 0
	for number := 2; number <= 301; number++ {
		got := d.Operator.Get(protocol.ID(fmt.Sprint(number)))
		if got.Parked && strings.HasPrefix(got.Content, "Lost to damage") {
			lost++
		} else {
			Equal(t, "a title", got.Content, fmt.Sprintf("Item %d.", number-2))
		}
	}
	if lost == 0 || lost > 30 {
		t.Errorf("%d tasks were lost, which is not one page's", lost)
	}
	checkPopulated(d, agent, task)
}

func TestWhateverPagesAreLostTheSalvageIsASoundDatabase(t *testing.T) {
	t.Parallel()
	release := unpack(t, "testdata/0.1.0"+sqliteFile)
	pages := len(release) / pageSize
	allRows := int64(strings.Count(unpack(t, "testdata/0.1.0"+exportFile), "\n") - 1)
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		content := []byte(release)
		// The first pages hold the schema and the tables' roots.
		for range seed * 2 {
			page := content[(pages/2+random.IntN(pages/2))*pageSize:][:pageSize]
			// A page that points to others takes them with it.
			if interior := page[0] == 2 || page[0] == 5; !interior {
				clear(page)
			}
		}
		if seed == 5 {
			content = content[:len(content)-10*pageSize]
		}
		config := daemon.Config{Home: NewHome(t)}
		Must(t, os.WriteFile(config.Database(), content, 0o600))
		saved, err := daemon.Salvage(t.Context(), config, config.Home.Path("saved.db"), func(int64, int64) {})
		Must(t, err)
		if saved.Rows < allRows*8/10 || (saved.Rows < allRows) && len(saved.Damaged) == 0 || seed == 0 && len(saved.Damaged) > 0 {
			t.Errorf("seed %d: saved %d of %d rows, with losses in %v", seed, saved.Rows, allRows, saved.Damaged)
		}
		config.DB = saved.File
		verified, err := daemon.Verify(t.Context(), config, "")
		Must(t, err)
		Equal(t, fmt.Sprint("seed ", seed), []any{verified.Problem, verified.WrongCounts}, []any{protocol.Text(""), 0})
	}
}

func TestDoctorChecksThePermissionsOfTheDatabaseThatIsConfigured(t *testing.T) {
	t.Parallel()
	elsewhere := filepath.Join(t.TempDir(), "work.db")
	d := Start(t, RealClock, OnDatabase(elsewhere))
	Must(t, os.Chmod(elsewhere, 0o644))
	Contains(t, deltad(t, d.Home, false, "doctor"), elsewhere+" is open to other users")
	d.Stop()
	Contains(t, deltadWith(t, []string{"DELTA_HOME=" + string(d.Home), "DELTA_DB=" + elsewhere}, false, "doctor"), elsewhere+" is open to other users")
}

func TestVerifyFindsWrongCountsAndRepairsThem(t *testing.T) {
	t.Parallel()
	Binary(t, "deltad")
	d := Start(t, OnSQLite, RealClock)
	agent, _ := populate(d)
	totals := func() []int {
		return []int{Call(d.Operator, protocol.FiguresStats, protocol.None{}).Total, Call(agent, protocol.FiguresStats, protocol.None{}).Total}
	}
	right := totals()
	Lacks(t, deltad(t, d.Home, true, "verify"), "disagree")
	for damage, whileRunning := range map[string]bool{
		"DELETE FROM tally_changes; UPDATE tallies SET total = total + 5": true,
		"INSERT INTO tally_changes VALUES (40000, x'ff')":                 false,
	} {
		d.Stop()
		runSQL(t, d.Config.Database(), damage)
		if whileRunning {
			d.Resume()
		}
		Contains(t, deltad(t, d.Home, false, "verify"), "The history is intact", "verify --repair")
		Contains(t, deltad(t, d.Home, true, "verify", "--repair"), "corrected")
		deltad(t, d.Home, true, "verify")
		d.Restart()
		Equal(t, "the totals", totals(), right)
	}
}

func TestATaskNeverGetsTheIDOfOneThatAnOlderCopyLacks(t *testing.T) {
	t.Parallel()
	eachStore(t, "on", func(t *testing.T, location func() string) {
		d := Start(t, OnDatabase(location()))
		kept := d.Operator.NewTask("kept")
		older := export(t, daemon.Config{Home: NewHome(t), DB: d.Config.DB}, true)
		dropped := []protocol.ID{d.Operator.NewTask("dropped").ID}
		for range 2 {
			d.Stop()
			d.Config.DB = location()
			Must(t, load(t, d.Config, older))
			d.Resume()
			next := d.Operator.NewTask("next")
			for _, id := range dropped {
				Refused(d.Operator, protocol.TasksGet, protocol.ByID{ID: id}, protocol.NotFound)
			}
			d.Restart()
			Equal(t, "the ids after a restart", []protocol.ID{d.Operator.Get("1").ID, d.Operator.Get("2").ID}, []protocol.ID{kept.ID, next.ID})
			dropped = append(dropped, next.ID)
		}
	})
}
