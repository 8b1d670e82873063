package daemon

import (
	"cmp"
	"log/slog"
	"path/filepath"

	"delta/protocol/client"
	"delta/store"
	"delta/store/clock"
)

// DefaultListen is tried first when no address is set; if it is taken, any free loopback port serves.
const DefaultListen = "127.0.0.1:18890"

// Config holds the daemon's settings. A zero value means the default.
type Config struct {
	Home client.Home `toml:"-"`

	Listen    string `toml:"listen"`
	DB        string `toml:"db"`         // a SQLite file or a postgres:// URL; by default delta.db in Home
	PublicURL string `toml:"public_url"` // where people's phones reach the daemon; by default the listen address
	Timezone  string `toml:"timezone"`   // of briefings and "today"; by default the system's

	TLSCert     string `toml:"tls_cert"`
	TLSKey      string `toml:"tls_key"`
	BehindProxy bool   `toml:"behind_proxy"` // a proxy ends TLS, so listening beyond loopback without it is safe

	StaleAfterDays     int  `toml:"stale_after_days"`
	CommitContextLimit *int `toml:"commit_context_limit"`
	KeepLogsDays       int  `toml:"keep_logs_days"` // of runs, deliveries and rules
	CallsPerSecond     int  `toml:"calls_per_second"`
	ConnectionsPerKey  int  `toml:"connections_per_key"`

	LogLevel string `toml:"log_level"` // debug also logs every call

	GitHubAPI   string `toml:"github_api"`
	GitHubToken string `toml:"github_token"`

	Clock clock.Clock  `toml:"-"`
	Log   *slog.Logger `toml:"-"`
}

// Database is where the database is. It may hold a password, so show [Config.DatabaseName] instead.
func (c Config) Database() string { return cmp.Or(c.DB, c.Home.Path("delta.db")) }

// privatePaths lists what no agent's command may read.
func (c Config) privatePaths() []string {
	given := []string{string(c.Home), c.TLSKey}
	if !store.IsPostgres(c.DB) {
		given = append(given, c.DB, c.DB+"-wal", c.DB+"-shm")
	}
	var paths []string
	for _, path := range given {
		absolute, err := filepath.Abs(path)
		if err == nil && path != "" {
			paths = append(paths, absolute)
		}
	}
	return paths
}

func (c Config) withDefaults() Config {
	c.DB = c.Database()
	c.StaleAfterDays = cmp.Or(c.StaleAfterDays, 30)
	c.CommitContextLimit = cmp.Or(c.CommitContextLimit, new(10))
	c.KeepLogsDays = cmp.Or(c.KeepLogsDays, 30)
	c.CallsPerSecond = cmp.Or(c.CallsPerSecond, 30000)
	c.ConnectionsPerKey = cmp.Or(c.ConnectionsPerKey, 2048)
	c.GitHubAPI = cmp.Or(c.GitHubAPI, "https://api.github.com")
	c.Log = cmp.Or(c.Log, slog.Default())
	if c.Clock == nil {
		c.Clock = &clock.System{}
	}
	return c
}
