package sandbox

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
)

// seatbeltBase denies all that it does not name. So there is no way to launchd, Apple events, the pasteboard or the
// Keychain, each of which would act for the command outside the sandbox.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow user-preference-read ipc-posix-sem ipc-posix-shm system-socket)
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.PowerManagement.control")
  (global-name "com.apple.FSEvents")
  (global-name "com.apple.trustd")
  (global-name "com.apple.trustd.agent")
  (global-name "com.apple.ocspd")
  (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow file-read*)
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(deny file-read-data (regex #"^/dev/tty"))
(allow pseudo-tty)
(allow file-read-data file-write* file-ioctl (literal "/dev/ptmx")
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
`

// seatbeltArgs are the arguments of sandbox-exec for a view. The last rule that matches decides, so folders come before
// what is in them. Paths are parameters, and never part of the profile's text.
func seatbeltArgs(v *view) []string {
	var args []string
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	rule := func(text, path string) {
		name := fmt.Sprint("P", len(args)/2)
		args = append(args, "-D", name+"="+path)
		profile.WriteString(strings.ReplaceAll(text, "PATH", `(param "`+name+`")`) + "\n")
	}

	const sockets = "network-bind network-outbound"
	for _, path := range v.paths() {
		switch v.rules[path] {
		case writable:
			rule("(allow file-read-data file-read-xattr file-write* "+sockets+" (subpath PATH))", path)
		case readable:
			rule("(allow file-read-data file-read-xattr (subpath PATH))\n(deny file-write* "+sockets+" (subpath PATH))", path)
		case hidden, private:
			// Metadata stays readable, or no path through the folder could be resolved.
			rule("(deny file-read-data file-read-xattr file-write* "+sockets+" (subpath PATH))", path)
		}
	}
	for _, folder := range v.foldersToPin() {
		rule("(deny file-write-unlink (literal PATH))", folder)
	}
	for _, socket := range append(v.sockets, "/private/var/run/mDNSResponder") {
		rule("(allow network-outbound (literal PATH))", socket)
	}
	return append(args, "-p", profile.String())
}

// darwinTempFolder is short, because sockets are made in it.
func darwinTempFolder(dir string) string {
	sum := sha256.Sum256([]byte(resolve(dir).path))
	return fmt.Sprintf("/private/tmp/delta-%d-%x", os.Getuid(), sum[:6])
}
