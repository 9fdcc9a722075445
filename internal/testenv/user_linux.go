package testenv

import (
	"os"
	"os/exec"
	"syscall"
)

// nobody runs the servers when the tests run as root, which PostgreSQL and
// PgBouncer refuse.
const nobody = 65534

func disown(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}

func unprivileged(dir string, command ...string) *exec.Cmd {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	// A test that panics or times out must not leave its servers running.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}
