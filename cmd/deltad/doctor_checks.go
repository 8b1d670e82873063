package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"delta/agent/connect"
	"delta/daemon"
	"delta/protocol"
	"delta/protocol/client"
	"delta/store"
)

const (
	// Senders' signatures and the countdowns of leases both rest on clocks that roughly agree.
	tolerableSkew     = 5 * time.Second
	certificateNotice = 14 * 24 * time.Hour
)

func checkDaemon(ctx context.Context, a *app) []finding {
	status, err := a.status(ctx, a.newClient(""), isRemote())
	if err != nil {
		return []finding{absence(ctx, a, err)}
	}
	findings := []finding{{"daemon", healthy, fmt.Sprintf("version %s answers at %s", status.Version, status.URL), ""}}
	if status.Version != protocol.Version {
		findings[0].Verdict, findings[0].Fix = suspect, "this deltad is "+protocol.Version+"; run the same on both sides, as with: deltad stop && deltad start"
	}
	if status.NeedsSetup {
		findings = append(findings, finding{"operator", suspect, "there is none yet", "open deltatui, or run: deltad operator setup NAME"})
	}
	asked := time.Now()
	ready, err := protocol.ReadyCheck.Call(ctx, a, protocol.None{})
	if err != nil {
		return append(findings, finding{"database", broken, err.Error(), "see the daemon's log; on PostgreSQL, check that the server runs"})
	}
	clock := finding{"clock", healthy, "it agrees with the daemon's", ""}
	if skew := ready.Timestamp.Time().Sub(asked).Abs(); skew > tolerableSkew+time.Since(asked) {
		clock = finding{"clock", suspect, fmt.Sprintf("it is %s away from the daemon's", skew.Round(time.Second)),
			"turn on time synchronization here, on the daemon's machine and on the database's"}
	}
	return append(findings, finding{"database", healthy, "the daemon can read it", ""}, clock)
}

func absence(ctx context.Context, a *app, cause error) finding {
	if isRemote() || errors.Is(cause, os.ErrPermission) {
		return finding{"daemon", broken, cause.Error(), "set DELTA_URL to the address that \"deltad status\" prints for the daemon's own user"}
	}
	if process, err := daemon.Running(context.WithoutCancel(ctx), a.home()); err == nil {
		return finding{"daemon", broken, fmt.Sprintf("process %d holds the socket, but does not answer", process.PID), "deltad stop && deltad start"}
	}
	if _, err := os.Stat(a.home().Socket()); err == nil {
		return finding{"daemon", broken, "none runs, and its socket was left behind, so it did not stop cleanly", "deltad start"}
	}
	return finding{"daemon", broken, fmt.Sprint("none runs in ", a.home()), "deltad start"}
}

func checkLocalFiles(ctx context.Context, a *app) []finding {
	if isRemote() {
		return checkPermissions(a.home(), a.home().Path("delta.db"))
	}
	config, err := a.settings(nil)
	database := config.Database()
	if process, absent := daemon.Running(ctx, a.home()); absent == nil {
		database = process.Database // it may have been given by a flag
	}
	findings := checkPermissions(a.home(), database)
	if crashes, err := os.Stat(a.home().Path(daemon.CrashLog)); err == nil && crashes.Size() > 0 {
		findings = append(findings, finding{"crashes", suspect, "the daemon last crashed " + cell(protocol.At(crashes.ModTime())),
			"read " + a.home().Path(daemon.CrashLog) + ", and then delete it"})
	}
	if err == nil {
		_, err = config.ListenAddress()
	}
	if err != nil {
		return append(findings, finding{"settings", broken, err.Error(), "correct that in " + a.home().Path(daemon.ConfigFile) + ", or in the environment"})
	}
	findings = append(findings, finding{"settings", healthy, "they are valid", ""})
	if config.TLSCert != "" {
		findings = append(findings, checkCertificate(config))
	}
	if !store.IsPostgres(database) {
		findings = append(findings, checkDatabaseFile(database))
	}
	return findings
}

func checkPermissions(home client.Home, database string) []finding {
	if runtime.GOOS == "windows" {
		return nil // its files have no such modes
	}
	paths := []string{string(home), home.Socket(), database, database + "-wal", database + "-shm", home.Path("keys")}
	keys, _ := os.ReadDir(home.Path("keys")) // there may be none
	for _, key := range keys {
		paths = append(paths, home.Path("keys", key.Name()))
	}
	var findings []finding
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 {
			f := finding{"permissions", broken, fmt.Sprintf("%s is open to other users (%#o)", path, info.Mode().Perm()), "chmod go= " + connect.ShellWord(path)}
			if info.IsDir() && info.Mode().Perm()&0o022 == 0 {
				f.Verdict = suspect // what is in it has modes of its own
			}
			findings = append(findings, f)
		}
	}
	if findings == nil {
		return []finding{{"permissions", healthy, "the home folder, socket, database and keys are private", ""}}
	}
	return findings
}

func checkCertificate(config daemon.Config) finding {
	pair, err := tls.LoadX509KeyPair(config.TLSCert, config.TLSKey)
	if err != nil {
		return finding{"tls", broken, err.Error(), "point tls_cert and tls_key at a certificate and its key, both in PEM"}
	}
	f := finding{"tls", healthy, "the certificate ends on " + pair.Leaf.NotAfter.Format(time.DateOnly), ""}
	if left := time.Until(pair.Leaf.NotAfter); left < certificateNotice {
		if f.Verdict, f.Fix = suspect, "renew it; the daemon takes up the new files by itself"; left <= 0 {
			f.Verdict = broken
		}
	}
	return f
}

func checkDatabaseFile(path string) finding {
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return finding{"database", healthy, "there is none yet; the first start makes " + path, ""}
	}
	if err := store.Inspect(path); err != nil {
		return finding{"database", broken, err.Error(), "do as that says; a backup comes back with: deltad restore FILE"}
	}
	return finding{"database", healthy, filepath.Base(path) + " is sound", ""}
}

func checkAgentKey(ctx context.Context, a *app) []finding {
	options, err := a.home().FromEnv()
	if err != nil {
		return []finding{{"key", broken, err.Error(), "add that agent, or correct DELTA_AGENT"}}
	}
	if options.Key == "" {
		return nil
	}
	me, err := protocol.AgentsMe.Call(ctx, a.newClient(options.Key), protocol.None{})
	switch {
	case protocol.CodeOf(err) == protocol.Unauthenticated:
		return []finding{{"key", broken, err.Error(), "have an operator run deltad agent restore NAME, or deltad agent rotate NAME"}}
	case err != nil:
		return nil // the daemon's check has the cause
	}
	return []finding{{"key", healthy, fmt.Sprintf("it is that of the %s %s", me.Agent.Role, me.Agent.Name), ""}}
}
