package sandbox

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// standInUser is who root becomes. Harnesses refuse to work unattended as root.
const standInUser = 1000

// bubblewrap gathers the arguments of bwrap. It uses nothing that version 0.8 lacks.
type bubblewrap struct {
	launcher
	view *view
}

func (p Policy) confined(v *view) (launcher, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return launcher{}, &UnavailableError{
			Cause:  "bubblewrap is not installed",
			Remedy: "Install it: sudo apt install bubblewrap, sudo dnf install bubblewrap, or sudo pacman -S bubblewrap.",
		}
	}
	b := &bubblewrap{view: v}
	b.confines = confinement{On: true, Landlock: landlockVersion(), Writable: []string{"/dev", "/proc"}, Sockets: v.sockets}
	// --die-with-parent would follow one thread of the runner; the lifeline follows the runner.
	b.add(program, "--unshare-user", "--unshare-pid", "--unshare-ipc", "--as-pid-1", "--new-session", "--cap-drop", "ALL")
	err = b.build()
	if err != nil {
		closeFiles(b.files)
		return launcher{}, err
	}
	return b.launcher, nil
}

func (b *bubblewrap) build() error {
	for _, folder := range b.view.foldersToPin() {
		b.view.rules[folder] = writable // a mount point cannot be renamed
	}
	b.view.leaveOutHidden()
	if b.confines.Landlock < landlockSockets {
		b.view.hideListeningSockets()
	}
	b.chooseUser()
	err := b.mountAll()
	if err != nil {
		return err
	}
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	b.add("--", "/proc/self/fd/"+b.inherit(self))
	return nil
}

func (b *bubblewrap) add(args ...string) { b.args = append(b.args, args...) }

// inherit passes a file on, and returns its number.
func (b *bubblewrap) inherit(file *os.File) string {
	b.files = append(b.files, file)
	return strconv.Itoa(firstLauncherFD + len(b.files) - 1)
}

// chooseUser also lists the user in /etc/passwd, as neither the stand-in nor a directory service can be looked up inside.
func (b *bubblewrap) chooseUser() {
	uid, gid := os.Getuid(), os.Getgid()
	root := uid == 0
	if root {
		uid, gid = standInUser, standInUser
		b.add("--uid", strconv.Itoa(uid), "--gid", strconv.Itoa(gid))
	}
	passwd := resolve("/etc/passwd").path
	accounts, err := os.ReadFile(passwd)
	listed := !root && bytes.Contains(accounts, fmt.Appendf(nil, ":x:%d:", uid))
	if err != nil || listed {
		return
	}
	name := "agent"
	account, err := user.Current()
	if err == nil && !root {
		name = account.Username
	}
	b.view.rules[passwd] = hidden
	b.view.scrubbed[passwd] = append(fmt.Appendf(nil, "%s:x:%d:%d::%s:/bin/sh\n", name, uid, gid, homeFolder()), accounts...)
}

func (b *bubblewrap) mountAll() error {
	v := b.view
	b.add("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
	var emptied []string
	for _, path := range v.paths() {
		text, scrubbed := v.scrubbed[path]
		access := v.rules[path]
		switch {
		case scrubbed:
			err := b.mountText(path, text)
			if err != nil {
				return err
			}
		case access == private:
			b.add("--perms", "1777", "--tmpfs", path)
			b.confines.Writable = append(b.confines.Writable, path)
		case access == writable && within(path, "/dev"):
			b.add("--dev-bind", path, path)
		case access == writable:
			b.add("--bind", path, path)
			b.confines.Writable = append(b.confines.Writable, path)
		case access == readable:
			b.add("--ro-bind-try", path, path)
		case v.at(filepath.Dir(path)) == hidden: // left out already
		case isFolder(path):
			b.add("--tmpfs", path)
			emptied = append(emptied, path)
		case exists(path) && !v.inEmptyFolder(path):
			b.add("--ro-bind", os.DevNull, path)
		}
	}
	for _, link := range slices.Sorted(maps.Keys(v.links)) {
		if v.inEmptyFolder(link) {
			b.add("--symlink", v.links[link], link)
		}
	}
	for _, folder := range emptied {
		b.add("--remount-ro", folder)
	}
	return nil
}

func (b *bubblewrap) mountText(path string, text []byte) error {
	fd, err := unix.MemfdCreate("settings", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), path)
	b.add("--ro-bind-data", b.inherit(file), path)
	_, err = file.WriteAt(text, 0)
	return err
}

func remedy(cause string) string {
	restricted, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
	switch {
	case bytes.HasPrefix(restricted, []byte("1")) && os.Getuid() != 0:
		return "AppArmor keeps bubblewrap from making namespaces, as on Ubuntu 24.04. Allow it with:\n" +
			"  echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap\n" +
			"  sudo apparmor_parser -r /etc/apparmor.d/bwrap"
	case strings.Contains(cause, "Unknown option"):
		return "Install bubblewrap 0.8 or later."
	}
	return "Bubblewrap needs user namespaces: see the sysctls user.max_user_namespaces and kernel.unprivileged_userns_clone. " +
		"Docker allows them with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined."
}
