package daemon_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol/client"
)

func loadSettings(t *testing.T, file string, flags map[string]string) (daemon.Config, error) {
	t.Helper()
	home := client.Home(t.TempDir())
	Must(t, os.WriteFile(home.Path(daemon.ConfigFile), []byte(file), 0o600))
	return daemon.LoadConfig(home, flags)
}

func TestFlagsComeBeforeTheEnvironmentBeforeTheFile(t *testing.T) {
	t.Setenv("DELTA_TIMEZONE", "Asia/Tokyo")
	t.Setenv("DELTA_LISTEN", "127.0.0.1:2")
	t.Setenv("DELTA_COMMIT_CONTEXT_LIMIT", "0")
	config, err := loadSettings(t, `
		listen = "127.0.0.1:1"
		timezone = "UTC"
		behind_proxy = true
		stale_after_days = 7
		db = "other.db"`, map[string]string{"listen": "127.0.0.1:3", "behind_proxy": "false", "tls_cert": "c.pem", "tls_key": "k.pem"})
	Must(t, err)
	here, err := os.Getwd()
	Must(t, err)
	Equal(t, "settings", config, daemon.Config{
		Home: config.Home, Listen: "127.0.0.1:3", Timezone: "Asia/Tokyo", StaleAfterDays: 7, CommitContextLimit: new(0),
		DB: config.Home.Path("other.db"), TLSCert: filepath.Join(here, "c.pem"), TLSKey: filepath.Join(here, "k.pem"),
	})
}

func TestSettingsAsWindowsSavesThem(t *testing.T) {
	t.Parallel()
	const file = "# Größe\r\n\r\nTimezone = \"Europe/Berlin\"\r\nstale_after_days = 7"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	Must(t, err)
	for _, saved := range []string{file, "\ufeff" + file, wide} {
		config, err := loadSettings(t, saved, nil)
		Must(t, err)
		Equal(t, "settings", config, daemon.Config{Home: config.Home, Timezone: "Europe/Berlin", StaleAfterDays: 7})
	}
}

func TestAWrongSettingIsNamedAndNoPasswordIsQuoted(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"\nlistn = 1":                          `line 2: there is no setting "listn"; the settings are listen, db`,
		"[server]\nlisten = 'x'":               `there is no setting "server"`,
		"Home = '/'":                           `there is no setting "Home"`,
		`stale_after_days = "7"`:               "line 1: stale_after_days must be a whole number",
		`listen = 18890`:                       "line 1: listen must be a text in quotes",
		`db = "postgres://u:hunter2@db`:        "line 1, column",
		`keep_logs_days = -1`:                  "keep_logs_days must not be negative",
		`timezone = "Mars/Olympus"`:            `timezone "Mars/Olympus" is unknown`,
		`listen = "18890"`:                     "listen must be a host and a port",
		`tls_cert = "c.pem"`:                   "set both or neither",
		`log_level = "loud"`:                   "log_level must be one of",
		`public_url = "https://u:hunter2@x.y"`: "public_url must be",
		strings.Repeat("#\n", 1<<20):           "larger than the limit",
	} {
		_, err := loadSettings(t, file, nil)
		if err == nil {
			t.Fatalf("%.40q was accepted", file)
		}
		Contains(t, err.Error(), want)
		Lacks(t, err.Error(), "hunter2")
	}
}

func TestAWrongVariableIsNamed(t *testing.T) {
	t.Setenv("DELTA_CALLS_PER_SECOND", "many")
	_, err := loadSettings(t, "", nil)
	Contains(t, err.Error(), `DELTA_CALLS_PER_SECOND must be a whole number, not "many"`)
}

func TestADatabaseIsNamedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	config := daemon.Config{DB: "postgres://u:hunter2@db:5432/delta?password=hunter2"}
	Equal(t, "name", config.DatabaseName(), "postgres://db:5432/delta")
}
