//go:build !windows

package filestore

import (
	"errors"
	"os"
	"syscall"
)

func openDir(dir string) (*os.File, error) { return os.Open(dir) }

// inUse is for Windows: elsewhere an open file can be replaced.
func inUse(error) bool { return false }

// cannotSyncDirs recognises a file system that has no fsync for directories.
func cannotSyncDirs(err error) bool {
	return errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported)
}
