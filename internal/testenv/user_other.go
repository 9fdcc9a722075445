//go:build !linux

package testenv

import "os/exec"

func disown(string) error { return nil }

func unprivileged(dir string, command ...string) *exec.Cmd {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	return cmd
}
