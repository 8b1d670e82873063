package doctor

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

const certificateNotice = 14 * 24 * time.Hour

func (in Installation) checkLocalFiles(ctx context.Context) []Finding {
	if in.isRemote() {
		return checkPermissions(in.Home, in.Home.Path("delta.db"))
	}
	config, err := daemon.LoadConfig(in.Home, nil)
	database := config.Database()
	if process, absent := daemon.Running(ctx, in.Home); absent == nil {
		database = process.Database // it may have been given by a flag
	}
	findings := checkPermissions(in.Home, database)
	if crashes, err := os.Stat(in.Home.Path(daemon.CrashLog)); err == nil && crashes.Size() > 0 {
		findings = append(findings, Finding{"crashes", Warning, "the daemon last crashed " + ago(protocol.At(crashes.ModTime())),
			"read " + in.Home.Path(daemon.CrashLog) + ", and then delete it"})
	}
	if err != nil {
		return append(findings, in.badSettings(err))
	}
	if _, err := config.ListenAddress(); err != nil {
		return append(findings, in.badSettings(err))
	}
	findings = append(findings, Finding{"settings", Healthy, "they are valid", ""})
	if config.TLSCert != "" {
		findings = append(findings, checkCertificate(config))
	}
	if !store.IsPostgres(database) {
		findings = append(findings, checkDatabaseFile(database))
	}
	return findings
}

func (in Installation) badSettings(cause error) Finding {
	return Finding{"settings", Problem, cause.Error(), "correct that in " + in.Home.Path(daemon.ConfigFile) + ", or in the environment"}
}

func checkPermissions(home client.Home, database string) []Finding {
	if runtime.GOOS == "windows" {
		return nil // its files have no such modes
	}
	paths := []string{string(home), home.Socket(), database, database + "-wal", database + "-shm", home.Path("keys")}
	keys, _ := os.ReadDir(home.Path("keys")) // there may be none
	for _, key := range keys {
		paths = append(paths, home.Path("keys", key.Name()))
	}
	var findings []Finding
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 {
			f := Finding{"permissions", Problem, fmt.Sprintf("%s is open to other users (%#o)", path, info.Mode().Perm()), "chmod go= " + connect.ShellWord(path)}
			if info.IsDir() && info.Mode().Perm()&0o022 == 0 {
				f.Verdict = Warning // what is in it has modes of its own
			}
			findings = append(findings, f)
		}
	}
	if findings == nil {
		return []Finding{{"permissions", Healthy, "the home folder, socket, database and keys are private", ""}}
	}
	return findings
}

func checkCertificate(config daemon.Config) Finding {
	pair, err := tls.LoadX509KeyPair(config.TLSCert, config.TLSKey)
	if err != nil {
		return Finding{"tls", Problem, err.Error(), "point tls_cert and tls_key at a certificate and its key, both in PEM"}
	}
	f := Finding{"tls", Healthy, "the certificate ends on " + pair.Leaf.NotAfter.Format(time.DateOnly), ""}
	if left := time.Until(pair.Leaf.NotAfter); left < certificateNotice {
		f.Verdict = Warning
		f.Fix = "renew it; the daemon takes up the new files by itself"
		if left <= 0 {
			f.Verdict = Problem
		}
	}
	return f
}

func checkDatabaseFile(path string) Finding {
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return Finding{"database", Healthy, "there is none yet; the first start makes " + path, ""}
	}
	if err := store.Inspect(path); err != nil {
		return Finding{"database", Problem, err.Error(), "do as that says; a backup comes back with: deltad restore FILE"}
	}
	return Finding{"database", Healthy, filepath.Base(path) + " is sound", ""}
}
