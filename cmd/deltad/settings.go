package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"delta/daemon"
	"delta/protocol/client"
)

// settingFlags are the flags that override the daemon's settings. Each has its setting's name.
type settingFlags struct {
	app   *app
	flags *pflag.FlagSet
}

// databaseFlag adds --db to a command that opens the database itself.
func (a *app) databaseFlag(cmd *cobra.Command) settingFlags {
	s := settingFlags{a, pflag.NewFlagSet("settings", pflag.ContinueOnError)}
	s.flags.String("db", "", "a SQLite file or a postgres:// `URL` (default: delta.db in the home folder)")
	cmd.Flags().AddFlagSet(s.flags)
	return s
}

// daemonFlags adds the flags of a command that runs the daemon.
func (a *app) daemonFlags(cmd *cobra.Command) settingFlags {
	s := a.databaseFlag(cmd)
	s.flags.String("listen", "", "the TCP `address` (default: "+daemon.DefaultListen+", or a free port if that is taken)")
	s.flags.String("timezone", "", "the time `zone` of briefings and of \"today\", such as Europe/Berlin (default: the system's)")
	s.flags.String("public-url", "", "the `URL` in answer links (default: the listen address)")
	s.flags.String("tls-cert", "", "serve TLS with the certificate in this PEM `file`")
	s.flags.String("tls-key", "", "the PEM `file` with the certificate's private key")
	s.flags.Bool("behind-proxy", false, "a proxy ends TLS, so listening beyond loopback without it is safe")
	cmd.Flags().AddFlagSet(s.flags)
	return s
}

// given maps the name of each setting on the command line to its value.
func (s settingFlags) given() map[string]string {
	values := map[string]string{}
	s.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			values[strings.ReplaceAll(flag.Name, "-", "_")] = flag.Value.String()
		}
	})
	return values
}

// load reads the settings: flags, then the environment, then config.toml.
func (s settingFlags) load() (daemon.Config, error) { return s.app.settings(s.given()) }

func (a *app) settings(flags map[string]string) (daemon.Config, error) {
	home, err := filepath.Abs(string(a.home()))
	if err != nil {
		return daemon.Config{}, err
	}
	return daemon.LoadConfig(client.Home(home), flags)
}
